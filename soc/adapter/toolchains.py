"""Configures each of LiteX's toolchains for a protected SoC.

The toolchains share no options: one that Yosys and nextpnr take is a `TypeError` for Vivado.
"""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

from litex.build.xilinx.vivado import XilinxVivadoToolchain
from litex.build.yosys_nextpnr_toolchain import YosysNextPNRToolchain

from liteseal.soc.fpga import find_family

# LiteX passes this through str.format.
_VIVADO_STRICT_TIMING = (
    'if {{[get_property SLACK [get_timing_paths]] < 0}} {{error "The design misses timing"}}'
)


def prepare_build(platform: Any, clock_hz: float, options: Mapping[str, Any], strict: bool) -> dict[str, Any]:
    """Configure the toolchain of `platform`, and return the keyword arguments for its `build`.

    `nowidelut` and `timingstrict` in `options` are ignored, because LiteX's argument parser passes False for
    both by default.
    """
    toolchain, family = platform.toolchain, find_family(platform.device)
    if not isinstance(toolchain, YosysNextPNRToolchain):
        if strict and isinstance(toolchain, XilinxVivadoToolchain):
            toolchain.bitstream_commands = [_VIVADO_STRICT_TIMING, *toolchain.bitstream_commands]
        return {name: value for name, value in options.items() if name not in ("nowidelut", "timingstrict")}
    options = {**options, "timingstrict": strict}
    if family:
        options["nowidelut"] = True
    # nextpnr rejects duplicate options, and LiteX appends its own without a leading space.
    if "--ignore-loops" in toolchain._pnr_opts:
        options["ignoreloops"] = False
    if family and not family.derives_pll_clocks:
        _set_frequency(toolchain, clock_hz)
    toolchain._pnr_opts += " "
    return options


def _set_frequency(toolchain: Any, clock_hz: float) -> None:
    """Constrain to `clock_hz`. LiteX leaves a PLL output at 12 MHz or, in later versions, at its input's."""
    build_script = toolchain.build_script

    def build_script_with_frequency() -> Any:
        other_options = re.sub(r"--freq \S+", "", toolchain.pnr_opts)
        toolchain._nextpnr._pnr_opts = f"{other_options} --freq {clock_hz / 1e6:g} "
        return build_script()

    toolchain.build_script = build_script_with_frequency


def get_nextpnr_options(platform: Any) -> list[str]:
    """Return LiteX's nextpnr options except --seed and --freq. Call it after the design is written."""
    options = getattr(platform.toolchain, "pnr_opts", "").split()
    for name in {"--seed", "--freq"} & set(options):
        del options[options.index(name) : options.index(name) + 2]
    return list(options)


@contextlib.contextmanager
def stub_openxc7_databases(platform: Any, gateware_directory: Path) -> Iterator[None]:
    """Let LiteX write an openXC7 project whose script resolves the database paths at run time.

    LiteX checks the paths while it writes the script. They are therefore set to shell variable references,
    and empty stubs with those literal names are created in `gateware_directory`.
    """
    toolchain, variables = platform.toolchain, {}
    if getattr(toolchain, "is_openxc7", False) and not os.environ.get("CHIPDB"):
        variables = {name: f"${name}" for name in ("CHIPDB", "PRJXRAY_DB_DIR")}
        for directory in variables.values():
            (gateware_directory / directory).mkdir(parents=True)
        toolchain.platform = platform
        toolchain._check_properties()
        (gateware_directory / variables["CHIPDB"] / f"{toolchain.dbpart}.bin").touch()
    with mock.patch.dict(os.environ, variables):
        yield
