"""Elaborates a target into a directory that contains all inputs of Yosys and nextpnr.

This is the only step of the flow that runs LiteX. It writes the Verilog, with the BIOS in its ROM, and the
constraints. All files are copied into one directory, so later steps need no file outside it.
"""

import contextlib
import logging
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from liteseal.boards.catalog import Target
from liteseal.boards.targets import create_soc
from liteseal.firmware.boot.rom import build_board_rom
from liteseal.firmware.toolchain import bios
from liteseal.soc.adapter import software, toolchains
from liteseal.support import tools


@dataclass(frozen=True)
class Design:
    """The names of the Verilog files, and nextpnr's options for the device."""

    sources: list[str]
    nextpnr_options: list[str]


def elaborate_target(target: Target, output_directory: Path, top: str, *, rom: Path | None = None) -> Design:
    """Write `gateware/`, the register map `csr.json` and `litex.log` into the absolute `output_directory`.

    `rom` is a binary that replaces the board's boot ROM.
    """
    gateware_directory = output_directory / "gateware"
    gateware_directory.mkdir(exist_ok=True)
    with (
        tools.create_build_directory() as scratch_directory,
        # LiteX imports every */core.py below the working directory.
        contextlib.chdir(scratch_directory),
        _redirect_logging(output_directory / "litex.log"),
    ):
        soc = create_soc(target)
        # If the flow routes the design, it checks timing itself, after nextpnr has reported the slow paths.
        soc.strict_timing = not target.device.family.router
        if rom:
            software.initialize_rom(soc, rom)
        else:
            bios.write_headers(soc, scratch_directory / "headers")
            software.initialize_rom(soc, build_board_rom(scratch_directory / "headers", target.config))
        with toolchains.stub_openxc7_databases(soc.platform, scratch_directory / "gateware"):
            generated_directory = software.write_gateware(
                soc, scratch_directory, top, output_directory / "csr.json"
            )
        sources = [generated_directory / source[0] for source in soc.platform.sources]
        for path in (
            *sources,
            *generated_directory.glob("*.init"),
            *generated_directory.glob(f"*{target.device.family.constraints_suffix}"),
        ):
            shutil.copyfile(path, gateware_directory / path.name)
        if not target.device.family.router:
            _copy_project(generated_directory, sources, gateware_directory)
    return Design([path.name for path in sources], toolchains.get_nextpnr_options(soc.platform))


def _copy_project(generated_directory: Path, sources: list[Path], gateware_directory: Path) -> None:
    """Copy LiteX's scripts for an external toolchain, making the paths of `sources` relative."""
    for script in (path for path in generated_directory.iterdir() if path.suffix in (".sh", ".tcl", ".ys")):
        text = script.read_text()
        for source in sources:
            text = text.replace(str(source), source.name)
        (gateware_directory / script.name).write_text(text)


@contextlib.contextmanager
def _redirect_logging(path: Path) -> Iterator[None]:
    """Redirect LiteX's log and stdout to the file `path`."""
    root = logging.getLogger()
    handlers = root.handlers
    with path.open("w") as log, contextlib.redirect_stdout(log):
        root.handlers = [logging.StreamHandler(log)]
        try:
            yield
        finally:
            root.handlers = handlers
