"""Boots Linux once on each SoC, runs the workloads, and compares each with the unprotected baseline.

Unlike a bare-metal program, Linux does not retire the same instructions on both. The timer counts cycles, so
the slower SoC takes more timer interrupts, at different points. The results report the difference.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from liteseal.benchmarks import sweeps
from liteseal.benchmarks.linux import workloads
from liteseal.benchmarks.linux.results import LinuxResults, LinuxRunMetrics, LinuxSummary
from liteseal.benchmarks.overhead.attribution import STALL_CAUSES
from liteseal.benchmarks.programs.snapshots import Snapshot
from liteseal.benchmarks.programs.workload import ExpectedResult, Workload
from liteseal.firmware.linux.kernel import get_kernel
from liteseal.firmware.linux.payload import link_payload
from liteseal.sim.jobs.cluster import compute_source_digest
from liteseal.sim.jobs.runner import Job, Runner
from liteseal.sim.linux.counter_snapshots import run_with_snapshots
from liteseal.sim.runs import Ending, Run
from liteseal.sim.verilator.model import canonicalize_config
from liteseal.soc.config import SoCConfig
from liteseal.support.cache import compute_digest
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.sizes import KIB
from liteseal.support.tools import get_versions

# The counts of one interval of a run: `cycles`, `instructions` and the memory path's counters.
IntervalCounts = dict[str, int]


@dataclass(frozen=True)
class LinuxStudy:
    configs: tuple[SoCConfig, ...]
    names: Sequence[str] = workloads.NAMES
    size: str = "small"
    seed: int = 1
    max_cycles: int | None = None

    def run(self, runner: Runner) -> LinuxResults:
        if not all(config.protection for config in self.configs):
            raise InputError("--linux needs --protection on: it compares a protected SoC with its baseline")
        tasks = {
            name: task
            for name, task in workloads.create_tasks(self.size, self.seed).items()
            if name in self.names
        }
        boot = workloads.create_boot(list(tasks.values()))
        expected = ExpectedResult(0, b"".join(task.expected_stdout for task in tasks.values()))
        jobs = {}
        for config in dict.fromkeys([*self.configs, *map(_get_baseline_config, self.configs)]):
            elf = link_payload(config, boot)
            linux = Workload(
                "linux", elf, "linux", (), Snapshot.from_files({}), expected=expected, seed=self.seed
            )
            key = compute_digest(
                compute_source_digest("sim"), get_versions(), linux.cache_key, config, self.max_cycles
            )
            jobs[config] = Job("linux", measure_intervals, (config, linux, self.max_cycles), key)
        finished = runner.run(list(jobs.values()), "booting Linux")
        intervals = {
            config: dict(zip([workloads.BOOT, *tasks], outcome.get_value(), strict=True))
            for config, outcome in zip(jobs, finished, strict=True)
        }
        runs = [
            _compute_metrics(
                name,
                self._format_label(config),
                config,
                intervals[_get_baseline_config(config)][name],
                intervals[config][name],
            )
            for config in self.configs
            for name in workloads.NAMES
            if name in self.names
        ]
        summaries = [
            _summarize_runs([run for run in runs if run.config == config]) for config in self.configs
        ]
        return LinuxResults(
            config=self.configs[0],
            kernel=get_kernel().version,
            size=self.size,
            seed=self.seed,
            runs=runs,
            summaries=summaries,
        )

    def _format_label(self, config: SoCConfig) -> str:
        swept = {axis for other in self.configs for axis in sweeps.find_differing_axes(config, other)}
        return sweeps.format_label(
            config, [axis for axis in sweeps.AXES if axis in swept or axis == "cache_bytes"]
        )


def _get_baseline_config(config: SoCConfig) -> SoCConfig:
    return canonicalize_config(config.replace(protection=False))


def measure_intervals(config: SoCConfig, linux: Workload, max_cycles: int | None) -> list[IntervalCounts]:
    """Run `linux` on `config`, and return the counts for the boot and then for each workload."""
    with linux.stage_run() as staged:
        request = Run(staged.elf, cwd=staged.cwd, seed=linux.seed, max_cycles=max_cycles)
        result, snapshots = run_with_snapshots(config, request)
    if result.ending is not Ending.EXIT:
        raise LiteSealError(f"Linux ended by a {result.ending} after {result.cycles:,} cycles")
    if mismatch := linux.find_mismatch(result, {}):
        raise LiteSealError(f"under Linux, {mismatch}\n{result.stderr.decode(errors='replace')}".strip())
    totals = [
        Counter(cycles=snapshot.cycles, instructions=snapshot.instructions, **snapshot.counters)
        for snapshot in snapshots
    ]
    return [{name: end[name] - start[name] for name in end} for start, end in pairwise([Counter(), *totals])]


def _compute_percent_increase(on: int, off: int) -> float:
    return 100 * (on - off) / off


def _compute_metrics(
    name: str, label: str, config: SoCConfig, off: IntervalCounts, on: IntervalCounts
) -> LinuxRunMetrics:
    extra = {cause: on[f"stall_{cause}"] - off[f"stall_{cause}"] for cause in STALL_CAUSES}
    return LinuxRunMetrics(
        workload=name,
        configuration=label,
        cache_kib=config.cache_bytes // KIB,
        cycles_off=off["cycles"],
        cycles_on=on["cycles"],
        overhead_percent=_compute_percent_increase(on["cycles"], off["cycles"]),
        instructions_off=off["instructions"],
        instructions_on=on["instructions"],
        instructions_difference_percent=_compute_percent_increase(on["instructions"], off["instructions"]),
        fills=on["fills"],
        writebacks=on["writebacks"],
        extra_cycles=extra | {"other": on["cycles"] - off["cycles"] - sum(extra.values())},
        counters={
            soc: {
                counter: count
                for counter, count in interval.items()
                if counter not in ("cycles", "instructions")
            }
            for soc, interval in (("off", off), ("on", on))
        },
        config=config,
    )


def _summarize_runs(runs: Sequence[LinuxRunMetrics]) -> LinuxSummary:
    return LinuxSummary(
        configuration=runs[0].configuration,
        mean_overhead_percent=fmean(run.overhead_percent for run in runs),
        max_overhead_percent=max(run.overhead_percent for run in runs),
        max_instructions_difference_percent=max(abs(run.instructions_difference_percent) for run in runs),
        config=runs[0].config,
    )
