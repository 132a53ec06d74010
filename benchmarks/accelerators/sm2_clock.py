"""Places and routes an isolated SM2 core on an ECP5 85F, to convert its cycle counts to time.

Cycle counts favour a core with long pipeline stages, so only microseconds are comparable with Hu's results.
The tools and settings are those of a board build, and the core's pins are unconstrained.

The `fast` configuration is only placed, and its frequency is the placer's estimate. Its DSP blocks span the
full width of the device, and routing between them barely converges.
"""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from amaranth.lib import wiring

from liteseal.benchmarks.accelerators.parts import Section, Target
from liteseal.benchmarks.accelerators.sm2_processor import HU_CYCLES, measure_core_cycles
from liteseal.cores.sm2.core import SM2Core
from liteseal.cores.sm2.parameters import CONFIGURATIONS
from liteseal.cores.verilog import generate_verilog_file
from liteseal.soc.area import Area
from liteseal.soc.fpga.ecp5 import ECP5, ROUTER
from liteseal.soc.fpga.family import YOSYS
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.reports.tables import Column, Table

_TOP = "core"
_HU_MHZ = 49.6
# The ULX3S's part and clock.
_DEVICE = ("--85k", "--package", "CABGA381", "--speed", "6", "--freq", "50")


@dataclass(frozen=True)
class RoutingResult:
    area: Area
    fmax_mhz: float


def place_and_route(core: wiring.Component, seed: int, *, place_only: bool = False) -> RoutingResult:
    """Return the area and maximum frequency of `core`. The result is cached, with nextpnr's log."""
    verilog, router = generate_verilog_file(core, _TOP), ROUTER.tool
    synthesis = f"{ECP5.synthesis} -top {_TOP} -json {_TOP}.json"
    script = "; ".join([*ECP5.timing_setup, synthesis, "tee -q -o cells.json stat -json"])
    options = [*ROUTER.format_arguments(_TOP), *_DEVICE, "--seed", str(seed), *["--no-route"] * place_only]
    options += ["--lpf-allow-unconstrained", "--timing-allow-fail", "--quiet", "--log", "nextpnr.log"]

    def run_toolchain(directory: Path) -> None:
        # Relative paths, because YoWASP has a private /tmp.
        shutil.copy(verilog, directory)
        (directory / f"{_TOP}.lpf").touch()
        tools.run_command([YOSYS.require(), "-q", "-p", script, verilog.name], cwd=directory)
        tools.run_command([router.require(), *options], cwd=directory)
        for intermediate_file in directory.glob(f"{_TOP}.*"):
            intermediate_file.unlink()

    entry = get_or_build(
        "routed",
        compute_digest(verilog, script, options, YOSYS.get_version(), router.get_version()),
        run_toolchain,
    )
    cells = json.loads((entry / "cells.json").read_text())["design"]["num_cells_by_type"]
    # The log has the placer's estimate, and then the router's result.
    *_, mhz = re.findall(r"Max frequency for clock .*: ([\d.]+) MHz", (entry / "nextpnr.log").read_text())
    return RoutingResult(Area.from_cells(cells), float(mhz))


def measure_clock(target: Target) -> Section:
    if not target.route:
        return Section()
    rows: list[list[object]] = []
    fmax = {}
    for name, parameters in CONFIGURATIONS.items():
        place_only = name == "fast"
        state = "placed" if place_only else "routed"
        cycles = measure_core_cycles(parameters, target.seed)
        core = place_and_route(SM2Core(parameters), target.seed, place_only=place_only)
        mhz = fmax[f"sm2_{name}_{state}"] = core.fmax_mhz
        rows.append(
            [f"{name}, {state}", core.area.lut, mhz, cycles["mul"] / mhz, cycles["generator_mul"] / mhz]
        )
    rows.append(["Hu, on a Virtex-7", None, _HU_MHZ, HU_CYCLES / _HU_MHZ, None])
    columns = [Column("Core"), Column("LUT4", "{:,}"), Column("MHz", "{:.2f}")]
    columns += [Column("Any point (µs)", "{:,.0f}"), Column("Generator (µs)", "{:,.0f}")]
    table = Table("SM2 point multiplication, with the core alone on an ECP5 85F", columns, rows)
    return Section(fmax_mhz=fmax, tables=[table])
