"""Builds the boot ROM of a SoC with flash, and installs it in that SoC.

The ROM is linked from rom/, the runtime library, and LiteX's DRAM initialisation for the SoC. It contains no
key, so it can be cached. A development board keeps the LiteX BIOS, with the same flash boot code linked in.
"""

import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.toolchain import bios
from liteseal.firmware.toolchain.library import (
    FIRMWARE_DIRECTORY,
    build_headers,
    build_library,
    find_cross_tool,
)
from liteseal.firmware.toolchain.newlib import TARGET_FLAGS, get_newlib
from liteseal.soc.adapter import software as litex_software
from liteseal.soc.config import SoCConfig
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.errors import InputError
from liteseal.support.host_compiler import WARNING_FLAGS

_SOURCE_DIRECTORY = FIRMWARE_DIRECTORY / "rom"
_COMMON_SOURCES = ("entry.S", "machine.c", "slots.c")
_SIGNED_SOURCES = ("signed.c", "identity.c", "certificate.c")
_FLAGS = (*TARGET_FLAGS, "-std=gnu17", "-Os", "-ffunction-sections", "-fdata-sections")
_LINK_FLAGS = ("-nostdlib", "-Wl,--gc-sections")
_BIOS_ENTRY = "__wrap_flashboot"


def build_boot_rom(soc_headers: Path, *, signed: bool) -> Path:
    """Return the path of the ROM binary. `soc_headers` is the output directory of `bios.write_headers`."""

    def build(output_directory: Path) -> None:
        script, elf = output_directory / "boot.ld", output_directory / "rom.elf"
        _run_gcc("-E", "-P", "-x", "assembler-with-cpp", "boot.ld", "-o", script)
        sources = (*_COMMON_SOURCES, "main.c", "serial.c", *(_SIGNED_SOURCES if signed else ["open.c"]))
        libraries: tools.Command = ["-L", get_newlib().lib, "-Wl,--start-group", "-lliteseal", "-lc", "-lgcc"]
        with tempfile.TemporaryDirectory() as work_directory:
            objects = _compile_dram_objects(soc_headers, Path(work_directory))
            link_options: tools.Command = [
                *_LINK_FLAGS,
                "-T",
                script,
                "-L",
                build_library(),
                *libraries,
                "-Wl,--end-group",
            ]
            _run_gcc(*WARNING_FLAGS, *sources, *objects, *link_options, "-o", elf)
        tools.run_command([find_cross_tool("objcopy"), "-O", "binary", elf, output_directory / "rom.bin"])

    key = compute_digest(_compute_source_key(), soc_headers, metadata.version("litex"), signed)
    return get_or_build("boot-rom", key, build) / "rom.bin"


def build_bios_with_flash_boot(soc_headers: Path) -> Path:
    """Return the path of a LiteX BIOS binary whose `flashboot` function is replaced by LiteSeal's."""

    def build(output_directory: Path) -> None:
        link_options: tools.Command = [
            *_LINK_FLAGS,
            "-r",
            "-e",
            _BIOS_ENTRY,
            "-L",
            build_library(),
            "-lliteseal",
        ]
        _run_gcc(
            *WARNING_FLAGS,
            *_COMMON_SOURCES,
            "bios.c",
            "open.c",
            *link_options,
            "-o",
            output_directory / "flashboot.o",
        )
        # Localise all other symbols: the BIOS defines some of the same names as libliteseal.
        tools.run_command(
            [
                find_cross_tool("objcopy"),
                f"--keep-global-symbol={_BIOS_ENTRY}",
                output_directory / "flashboot.o",
            ]
        )

    return bios.build_bios_image(
        soc_headers, flashboot=get_or_build("flashboot", _compute_source_key(), build) / "flashboot.o"
    )


def build_board_rom(soc_headers: Path, config: SoCConfig) -> Path:
    """Return the path of the ROM binary for a board with `config`."""
    if config.signed_boot:
        return build_boot_rom(soc_headers, signed=True)
    return build_bios_with_flash_boot(soc_headers) if config.flash else bios.build_bios_image(soc_headers)


def install(soc: Any, owner: Owner | None = None) -> None:
    """Initialise the ROM and the owner record of a custom `soc`. Call it before LiteX's `Builder`."""
    owner, config = owner or Owner(), soc.seal_config
    if not config.flash or config.signed_boot != bool(owner.public_key):
        raise InputError(
            "the SoC needs flash=True, and signed_boot=True if and only if the owner has a public key"
        )
    with tools.create_build_directory() as work_directory:
        bios.write_headers(soc, work_directory / "headers")
        litex_software.initialize_rom(soc, build_board_rom(work_directory / "headers", config))
    soc.boot.record.set_contents(owner.pack_record_words())


def _compute_source_key() -> str:
    return compute_digest(_SOURCE_DIRECTORY, Path(__file__), build_library().name)


def _run_gcc(*arguments: str | Path) -> None:
    includes: tools.Command = ["-isystem", build_headers(), "-isystem", get_newlib().include]
    tools.run_command([tools.CROSS_GCC.require(), *_FLAGS, *includes, *arguments], cwd=_SOURCE_DIRECTORY)


def _compile_dram_objects(soc_headers: Path, work_directory: Path) -> list[Path]:
    """Compile LiteX's `sdram_init` without its messages and its memtest, which the engine makes redundant."""
    (work_directory / "generated").symlink_to(soc_headers.absolute())
    sources, include_directories = litex_software.get_dram_init_sources()
    includes = [
        f"-I{directory}"
        for directory in (
            work_directory,
            litex_software.find_package_directory("liteseal.soc.cpu"),
            *include_directories,
        )
    ]
    objects = [work_directory / f"{source.stem}.o" for source in sources]
    for source, target in zip(sources, objects, strict=True):
        _run_gcc("-w", "-DSDRAM_TEST_DISABLE", "-include", "silent.h", *includes, "-c", source, "-o", target)
    return objects
