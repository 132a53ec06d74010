"""Maps each top-level directory into the single package `liteseal`."""

from setuptools import find_packages, setup

LAYERS = ["cores", "soc", "firmware", "boards", "sim", "benchmarks", "attacks"]
PACKAGE_DIRECTORIES = {"liteseal": "liteseal"} | {f"liteseal.{layer}": layer for layer in LAYERS}

setup(
    package_dir=PACKAGE_DIRECTORIES,
    packages=[
        name
        for package, directory in PACKAGE_DIRECTORIES.items()
        for name in [package, *(f"{package}.{child}" for child in find_packages(directory))]
    ],
    package_data={package: ["**/*"] for package in PACKAGE_DIRECTORIES},
    exclude_package_data={"": ["*.pyc"]},
)
