"""Runs LiteX's builder, and adapts its C library to the installed picolibc.

The last picolibc release on PyPI has its sources under newlib/, while current LiteX expects them one
directory higher. For that combination, the Makefile in libc/ replaces LiteX's, and the header directories
are added to the compiler flags. This also applies to a user's own `Builder`.
"""

import contextlib
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest import mock

LIBC_DIRECTORY = Path(__file__).with_name("libc")
_LEGACY_INCLUDE_DIRECTORIES = ("newlib/libc/tinystdio", "newlib/libc/include")


def find_package_directory(package: str) -> Path:
    """Return the installation directory of `package`, without importing it."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).parent


def get_makefile_path(package: str, variables: str) -> str:
    """Return the Makefile path of `package`, a library or the BIOS. `variables` is LiteX's variables.mak."""
    values = dict(line.split("=", 1) for line in variables.splitlines() if "=" in line)
    return f"{values[f'{package.upper()}_DIRECTORY']}/Makefile"


def _get_picolibc_directory() -> Path:
    return find_package_directory("pythondata_software_picolibc") / "data"


def _is_picolibc_too_old() -> bool:
    litex_rules = (find_package_directory("litex") / "soc/software/common.mak").read_text()
    return (
        _get_picolibc_directory() / _LEGACY_INCLUDE_DIRECTORIES[0]
    ).is_dir() and _LEGACY_INCLUDE_DIRECTORIES[0] not in litex_rules


def get_override_directories() -> list[Path]:
    """Return LiteSeal's directories that are inputs of LiteX's software build, for use in a cache key."""
    return [LIBC_DIRECTORY] if _is_picolibc_too_old() else []


def get_libc_flags() -> list[str]:
    return (
        [f"-I{_get_picolibc_directory() / directory}" for directory in _LEGACY_INCLUDE_DIRECTORIES]
        if _is_picolibc_too_old()
        else []
    )


def select_libc(builder: Any) -> None:
    if _is_picolibc_too_old():
        builder.software_packages[:] = [
            (name, str(LIBC_DIRECTORY) if name == "libc" else directory)
            for name, directory in builder.software_packages
        ]


def write_generated_files(soc: Any, directory: Path) -> None:
    """Finalise `soc`, and write the headers and variables of software/include/generated to `directory`."""
    with _create_builder(soc, generated_dir=directory, include_dir=directory) as builder:
        builder.add_software_package("bios")
        select_libc(builder)
        soc.finalize()
        builder._generate_includes()


def initialize_rom(soc: Any, image: Path) -> None:
    from litex.soc.integration.common import get_mem_data

    soc.init_ram("rom", get_mem_data(str(image), endianness="little"), auto_size=True)
    soc.integrated_rom_initialized = True


def get_dram_init_sources() -> tuple[list[Path], list[Path]]:
    """Return the source files of LiteX's `sdram_init` and their include directories."""
    software = find_package_directory("litex") / "soc" / "software"
    sources = [software / "liblitedram" / name for name in ("sdram.c", "accessors.c")]
    return sources, [software, software / "include"]


def write_gateware(soc: Any, directory: Path, top: str, csr_json: Path) -> Path:
    """Run LiteX's build in `directory` up to the Verilog and constraints, and return their directory."""
    with _create_builder(soc, output_dir=str(directory), csr_json=str(csr_json)) as builder:
        builder.build(build_name=top, run=False)
    return Path(builder.gateware_dir)


@contextlib.contextmanager
def _create_builder(soc: Any, **options: Any) -> Iterator[Any]:
    """Yield a LiteX builder for `soc` that generates files but compiles no software."""
    # LiteX takes seconds to import, and a cached BIOS does not need it.
    from litex.soc.integration import builder

    # Current LiteX rejects paths with spaces because of make. LiteSeal gives make only symlinks without any.
    with mock.patch.object(builder, "_check_makefile_path", str, create=True):
        yield builder.Builder(soc, compile_software=False, **options)
