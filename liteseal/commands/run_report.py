"""Reports how `liteseal run` ended, and writes its statistics and its profile."""

import argparse
import contextlib
import sys
from dataclasses import dataclass

from liteseal.commands.run_outputs import write_stats
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.host.ending import format_crash_report, format_pc_location
from liteseal.sim.runs import Ending, Result
from liteseal.soc.config import SoCConfig
from liteseal.support.notices import print_notice, print_stderr
from liteseal.support.outputs.policy import OverwritePolicy

_FUNCTION_ROW_COUNT, _VARIABLE_ROW_COUNT = 15, 5


@dataclass(frozen=True)
class RunReporter:
    config: SoCConfig
    arguments: argparse.Namespace
    policy: OverwritePolicy
    # None for a flash image without `--symbols`.
    program: Program | None
    # The name of the run in its profile.
    name: str

    def report_interrupt(self, result: Result) -> None:
        print_notice(f"stopped after {result.cycles:,} cycles{self._format_location(result)}")
        self._report_profile(result)

    def report_result(self, result: Result) -> None:
        if result.ending is Ending.LIMIT:
            location = self._format_location(result)
            print_notice(f"stopped at the limit of {self.arguments.max_cycles:,} cycles{location}")
        if result.ending is Ending.KILLED:
            print_notice("killed by the debugger")
        if self.program and (report := format_crash_report(result, self.program)):
            print_stderr(report)
        if result.trap and not self.program:
            print_notice("add --symbols PROGRAM to locate the trap in the source")
        write_stats(self.arguments, self.policy, result, self.config, self.arguments.sim)
        self._report_profile(result)

    def _format_location(self, result: Result) -> str:
        return format_pc_location(result, self.program) if self.program else ""

    def _report_profile(self, result: Result) -> None:
        if result.profile is None:
            return
        from liteseal.sim.verilator.profiler.files import build_report
        from liteseal.sim.verilator.profiler.summary import ProfileFile
        from liteseal.support.reports.report import write_report

        summary = ProfileFile.from_profile(result.profile, self.config)
        report = build_report(result.profile, summary, self.name)
        report_path = write_report(report, self.arguments.profile, self.policy.with_inputs(result.paths))
        # Standard output is reserved for the program.
        with contextlib.redirect_stdout(sys.stderr):
            summary.build_function_table(_FUNCTION_ROW_COUNT).print()
            summary.build_data_table(_VARIABLE_ROW_COUNT).print()
        print_notice(f"the whole profile is in {report_path}")
