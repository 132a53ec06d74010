"""Builds a bitstream by running LiteX, Yosys, a router and a packer in sequence.

These tools can exit successfully with a design that would not work. The flow therefore checks after
synthesis that the TRNG's oscillators are intact and that the design fits, and after routing that it meets
timing. A bitstream is written only if all checks pass.
"""

import contextlib
import dataclasses
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from liteseal.boards.catalog import Target
from liteseal.boards.fit import check_fit
from liteseal.boards.flash import OwnerSummary, can_boot_from_flash, get_flash_layout, pack_with_owner
from liteseal.boards.netlist import Netlist
from liteseal.boards.progress import CongestionError, DesignError, run_step
from liteseal.boards.report import BuildReport
from liteseal.boards.timing import TimingReport
from liteseal.firmware.boot.owner import Owner
from liteseal.soc.fpga import FAMILIES
from liteseal.soc.fpga.ecp5 import ECP5
from liteseal.soc.fpga.family import YOSYS, FlowStep
from liteseal.support import tools
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.notices import print_notice
from liteseal.support.outputs.directory import OutputDirectory
from liteseal.support.outputs.policy import DEFAULT_POLICY, OverwritePolicy
from liteseal.support.result_kinds import load_result_file

if TYPE_CHECKING:
    from liteseal.boards.elaborate import Design

_, NEXTPNR, ECPPACK = ECP5.tools

TOP = "liteseal"
BITSTREAM_FILE = f"{TOP}.bit"
ROUTED_FILE = f"gateware/{TOP}.config"
REPORT_FILE = "report.json"
# The script that LiteX writes to gateware/ for an external toolchain.
PROJECT_SCRIPT = f"build_{TOP}.sh"
STEPS = ("verilog", "synthesis", "bitstream")
# Routability and timing of a nearly full device depend on the placement, so several seeds are tried.
SEEDS = (1, 2, 3)
_FAILURE_LOG_FILE = "failed.log"
_INTERMEDIATE_FILES = (ROUTED_FILE, f"gateware/{TOP}.json", "gateware/synthesis.ys", "gateware/timing.json")


def build_target(
    target: Target,
    output_directory: Path,
    *,
    seed: int | None = None,
    until: str | None = None,
    owner: Owner | None = None,
    rom: Path | None = None,
    policy: OverwritePolicy = DEFAULT_POLICY,
) -> BuildReport:
    """Build `target` in `output_directory`, and return the contents of `report.json`.

    `seed` overrides `SEEDS`. `until` is the last step to run, by default the last one that the family's
    tools support (synthesis for a 7-series). A board that can boot from flash is built to do so, and accepts
    any image unless `owner` restricts it. `rom` is a file that replaces the default boot ROM contents.

    Raises `DesignError` if the design does not fit or misses timing. That leaves a report but no bitstream.
    If a tool fails, an earlier build in `output_directory` stays intact.
    """
    if owner or can_boot_from_flash(target.board, target.revision):
        layout = get_flash_layout(target.board, target.revision)
        owner = owner or Owner(layout=layout)
        target = dataclasses.replace(target, config=owner.configure(target.config))
    check_fit(target)
    family = target.device.family
    until = until or ("bitstream" if family.router else "synthesis")
    if until == "bitstream" and not family.router:
        raise InputError(
            f"LiteSeal has no router for the {family.name}: build without --until, "
            f"and run {PROJECT_SCRIPT} in the build's gateware/ where {target.toolchain} is installed"
        )
    required_tools = {"verilog": [], "synthesis": [YOSYS], "bitstream": family.tools}[until]
    for tool in (tools.CROSS_GCC, tools.MAKE, *required_tools):
        tool.require()
    names = [REPORT_FILE, "csr.json", "litex.log", f"gateware/{TOP}.v", _FAILURE_LOG_FILE]
    names += [f"{tool.name}.log" for tool in required_tools]
    names += [f"{TOP}{family.bitstream_suffix}"] if until == "bitstream" else []
    output = OutputDirectory(output_directory, "build", names, policy, _find_legacy_files)
    output.check()
    # Import LiteX only after validation, because that takes seconds. It imports every */core.py below the
    # working directory, so that must not be the user's.
    with tools.create_build_directory() as empty_directory, contextlib.chdir(empty_directory):
        from liteseal.boards.clock import apply_actual_clock

    requested_hz, target = target.config.clock_hz, apply_actual_clock(target)
    if target.config.clock_hz != requested_hz:
        print_notice(f"building for {target.config.clock_hz / 1e6:g} MHz, the nearest PLL frequency")
    return _run_staged_flow(output, target, SEEDS if seed is None else (seed,), owner, until, rom)


def _run_staged_flow(
    output: OutputDirectory,
    target: Target,
    seeds: Sequence[int],
    owner: Owner | None,
    until: str,
    rom: Path | None,
) -> BuildReport:
    with output.stage() as staging:
        flow = _BuildFlow(target, staging.path, seeds, owner)
        design = flow.elaborate(rom)
        # The names of most files in gateware/ are known only now.
        dataclasses.replace(output, names=[*staging.list_files(), *_INTERMEDIATE_FILES]).check()
        try:
            return flow.run_tools(design, until)
        except LiteSealError as error:
            failure = error
        message = str(failure).replace(str(staging.path), str(output.path))
        if not isinstance(failure, DesignError) and (output.path / REPORT_FILE).exists():
            log_path = max(staging.path.glob("*.log"), key=lambda path: path.stat().st_mtime_ns)
            dataclasses.replace(output, kind="failed build").write({_FAILURE_LOG_FILE: log_path.read_bytes()})
            message = message.replace(log_path.name, _FAILURE_LOG_FILE)
            raise type(failure)(f"{message}\nThe earlier build in {output.path} is unchanged.")
    raise type(failure)(message)


def _find_legacy_files(directory: Path) -> list[str]:
    """Return the files of a build that a release without manifests wrote."""
    if load_result_file(directory / REPORT_FILE).get("kind") != "build":
        return []
    return [
        *(REPORT_FILE, "csr.json", "litex.log"),
        *(f"{tool.name}.log" for family in FAMILIES for tool in family.tools),
        *(f"{TOP}{family.bitstream_suffix}" for family in FAMILIES),
        *(f"gateware/{path.name}" for path in directory.glob("gateware/*")),
    ]


class _BuildFlow:
    def __init__(
        self, target: Target, output_directory: Path, seeds: Sequence[int], owner: Owner | None = None
    ) -> None:
        self.target, self.output_directory, self.seeds, self.owner = target, output_directory, seeds, owner
        self.family = target.device.family
        self.gateware_directory = output_directory / "gateware"
        self.report = BuildReport(
            config=target.config,
            board=target.board.name,
            device=target.device.name,
            revision=target.revision,
            seed=seeds[0],
            clock_mhz=target.config.clock_hz / 1e6,
            owner=OwnerSummary.from_owner(owner) if owner else None,
        )

    def elaborate(self, rom: Path | None) -> Design:
        from liteseal.boards.elaborate import elaborate_target

        print("elaborating, and compiling the ROM", file=sys.stderr)
        return elaborate_target(self.target, self.output_directory, TOP, rom=rom)

    def run_tools(self, design: Design, until: str) -> BuildReport:
        try:
            if until != "verilog":
                self._run_synthesis(design.sources)
            if until == "bitstream" and self.family.router and self.family.packer:
                timing = self._find_placement(self.family.router, design.nextpnr_options)
                self._check_timing(self.family.router, timing)
                self._pack_bitstream(self.family.packer)
        finally:
            used_tools = (tools.CROSS_GCC, *self.family.tools)[: STEPS.index(until) + 1]
            self.report.tools = tools.get_versions(*used_tools)
            (self.output_directory / REPORT_FILE).write_text(self.report.format_json())
        return self.report

    def _run_tool(self, title: str, tool: tools.Tool, *arguments: str) -> None:
        # Use relative paths, because YoWASP has its own /tmp.
        run_step(title, [tool.require(), *arguments], self.gateware_directory, self._get_log_path(tool))

    def _get_log_path(self, tool: tools.Tool) -> Path:
        return self.output_directory / f"{tool.name}.log"

    def _run_synthesis(self, sources: list[str]) -> None:
        script = [
            *(f"read_verilog -defer {name}" for name in sources),
            'attrmap -tocase keep -imap keep="true" keep=1 -imap keep="false" keep=0 -remove keep=0',
            *self.family.timing_setup,
            f"{self.family.synthesis} -top {TOP}",
            f"write_json {TOP}.json",
        ]
        (self.gateware_directory / "synthesis.ys").write_text("\n".join(script) + "\n")
        self._run_tool("synthesis", YOSYS, "synthesis.ys")

        netlist = Netlist(self.gateware_directory / f"{TOP}.json", TOP, self.family)
        netlist.prepare_for_router()
        report, area, rings = self.report, netlist.compute_area(), netlist.find_ring_lengths()
        report.lut, report.ff, report.bram, report.dsp = area.lut, area.ff, area.bram, area.dsp
        report.ring_oscillators = len(rings)
        expected = self.family.noise.ring_lengths
        if tuple(rings) != expected:
            raise DesignError(f"synthesis did not preserve the TRNG's {len(expected)} ring oscillators")
        device = self.target.device
        for resource, unit in self.family.units.items():
            if getattr(area, resource) > getattr(device, resource):
                raise DesignError(
                    f"the design does not fit: it takes {getattr(area, resource):,} {unit.name}, "
                    f"and the {device.name} has {getattr(device, resource):,}"
                )

    def _find_placement(self, router: FlowStep, options: list[str]) -> TimingReport:
        *earlier_seeds, last_seed = self.seeds
        for seed in earlier_seeds:
            try:
                timing = self._place_and_route(router, options, seed)
            except CongestionError:
                print_notice(f"the placement of seed {seed} is too congested to route: trying the next seed")
                continue
            if not timing.is_near_miss:
                return timing
            print_notice(f"with seed {seed}, {'; '.join(timing.violations)}: trying the next seed")
        return self._place_and_route(router, options, last_seed)

    def _place_and_route(self, router: FlowStep, options: list[str], seed: int) -> TimingReport:
        self.report.seed = seed
        arguments = [*options, *router.format_arguments(TOP), "--report", "timing.json"]
        arguments += ["--freq", f"{self.report.clock_mhz:g}", "--seed", str(seed)]
        self._run_tool("place and route", router.tool, *arguments)
        return TimingReport(
            json.loads((self.gateware_directory / "timing.json").read_bytes()), self.report.clock_mhz
        )

    def _check_timing(self, router: FlowStep, timing: TimingReport) -> None:
        self.report.fmax_mhz, self.report.timing_met = timing.fmax_mhz, not timing.violations
        self.report.clocks, self.report.critical_path = timing.clocks, timing.critical_path
        if timing.violations:
            raise DesignError(
                f"the design misses timing: {'; '.join(timing.violations)}. No bitstream was written. "
                f"See {self._get_log_path(router.tool)}; try another --seed or a lower --clock-mhz"
            )

    def _pack_bitstream(self, packer: FlowStep) -> None:
        name = f"{TOP}{self.family.bitstream_suffix}"
        if self.owner:
            pack_with_owner(self.owner, self.output_directory / ROUTED_FILE, self.output_directory / name)
        else:
            self._run_tool("bitstream", packer.tool, *packer.format_arguments(TOP))
            (self.gateware_directory / name).replace(self.output_directory / name)
        self.report.bitstream = name
