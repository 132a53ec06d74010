"""Measures the FPGA resource usage of a core.

The core is synthesised on its own and its cells are counted. There is no place and route, so this is fast
but gives no clock frequency.
"""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from amaranth.lib import wiring

from liteseal.cores.verilog import generate_verilog_file
from liteseal.soc.fpga.ecp5 import ECP5
from liteseal.soc.fpga.family import YOSYS, Family
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build

SYNTHESIS = ECP5.synthesis


@dataclass(frozen=True)
class Area:
    """LUTs (carry chains and distributed RAM included), flip-flops, block RAMs and multipliers."""

    lut: int
    ff: int
    bram: int
    dsp: int

    @classmethod
    def from_cells(cls, cells: Mapping[str, int], family: Family = ECP5) -> Area:
        return cls(**family.count_resources(cells))


def area(core: wiring.Component, family: Family = ECP5) -> Area:
    """Synthesise `core` on its own for `family`, and return its resource usage. The result is cached."""
    verilog = generate_verilog_file(core, "core")
    script = f"{family.synthesis} -top core; tee -q -o cells.json stat -json"

    def run_synthesis(directory: Path) -> None:
        # Use relative paths, because YoWASP has its own /tmp.
        shutil.copy(verilog, directory)
        tools.run_command([YOSYS.require(), "-q", "-p", script, verilog.name], cwd=directory)
        (directory / verilog.name).unlink()

    entry = get_or_build("area", compute_digest(verilog, script, YOSYS.get_version()), run_synthesis)
    return Area.from_cells(
        json.loads((entry / "cells.json").read_text())["design"]["num_cells_by_type"], family
    )
