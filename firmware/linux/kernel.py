"""Builds and caches the Linux kernel from Debian's sources."""

import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from liteseal.firmware.linux import kbuild
from liteseal.firmware.toolchain import debian
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.errors import MissingToolError
from liteseal.support.notices import print_notice

PACKAGE = "linux-source-6.1"
_ARCHIVE = f"usr/src/{PACKAGE}.tar.xz"
_CONFIG_PATH = Path(__file__).with_name("kernel.config")
_EXPECTED_FILE_COUNT = 450


@dataclass(frozen=True)
class Kernel:
    image: Path
    # The kernel's `System.map`.
    symbols: Path
    version: str


@cache
def get_kernel() -> Kernel:
    directory = get_or_build(
        "linux",
        compute_digest(PACKAGE, kbuild.LINUX_GCC.get_version(), kbuild.read_config(_CONFIG_PATH)),
        _build_kernel,
    )
    return Kernel(
        directory / "Image", directory / "System.map", (directory / "kernel.release").read_text().strip()
    )


def _fetch_archive(work_directory: Path) -> Path:
    if (installed := Path("/", _ARCHIVE)).is_file():
        return installed
    print_notice(f"fetching {PACKAGE} with apt-get")
    debian.unpack_package(PACKAGE, work_directory)
    if not (work_directory / _ARCHIVE).is_file():
        raise MissingToolError(
            f"the kernel's sources could not be fetched: get them with `sudo apt-get install {PACKAGE}`, "
            "or pass a custom kernel with --kernel"
        )
    return work_directory / _ARCHIVE


def _build_kernel(output_directory: Path) -> None:
    for tool in kbuild.KERNEL_TOOLS:
        tool.require()
    make = [tools.MAKE.require(), "ARCH=riscv", f"CROSS_COMPILE={kbuild.get_cross_prefix()}"]
    with tools.create_build_directory() as work_directory:
        archive = _fetch_archive(work_directory)
        print_notice("building Linux (first use only): this takes a few minutes")
        tools.run_command(["tar", "-xf", archive, "-C", work_directory])
        source = work_directory / PACKAGE
        tools.run_command([*make, "tinyconfig"], cwd=source, env=kbuild.get_environment())
        kbuild.apply_config(source, kbuild.read_config(_CONFIG_PATH), [*make, "olddefconfig"])
        kbuild.run_build("Linux", source, [*make, "Image"], _EXPECTED_FILE_COUNT)
        for file in ("arch/riscv/boot/Image", "System.map", "include/config/kernel.release", ".config"):
            shutil.copyfile(source / file, output_directory / Path(file).name)
