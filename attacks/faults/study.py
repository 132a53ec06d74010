"""Generates random bit flips, and runs each trial on each SoC under the injector."""

import dataclasses
import random
from collections.abc import Iterator
from dataclasses import dataclass

from liteseal.attacks.campaign import GoldenRun, record_golden_run
from liteseal.attacks.events import ObservedRun
from liteseal.attacks.faults.results import FaultResults, FaultTrialResult, SoCFaultResult
from liteseal.attacks.outcomes import classify_outcome, compute_timeout_cycles
from liteseal.attacks.plan import InjectorOperation, Plan, Span, Trial
from liteseal.attacks.runs import VictimSetup, run_locally
from liteseal.benchmarks.programs.workload import Workload
from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.sim.jobs.runner import Job, Runner
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError

# The values of (correction, scrub), by SoC name.
SOC_VARIANTS = {"neither": (False, False), "correction": (True, False), "correction and patrol": (True, True)}
MAX_FLIPS = 100_000


@dataclass(frozen=True)
class FaultStudy:
    """`rate` is in flips per million cycles. Every flip targets memory that `victim` writes."""

    config: SoCConfig
    victim: Workload
    rate: float
    trial_count: int
    seed: int
    max_cycles: int

    def run(self, runner: Runner, soc_names: tuple[str, ...] = tuple(SOC_VARIANTS)) -> FaultResults:
        configs = {
            name: self.config.replace(correction=SOC_VARIANTS[name][0], scrub=SOC_VARIANTS[name][1])
            for name in soc_names
        }
        jobs = [
            Job(name, record_golden_run, (VictimSetup(config, self.victim, self.seed, self.max_cycles),))
            for name, config in configs.items()
        ]
        golden_runs = {
            finished_job.job.name: finished_job.get_value()
            for finished_job in run_locally(runner, jobs, "clean runs")
        }

        first_golden_run = next(iter(golden_runs.values()))
        exposed_offsets, timeout_cycles = (
            self._find_exposed_offsets(first_golden_run),
            compute_timeout_cycles(first_golden_run.clean),
        )
        if self.rate * timeout_cycles / 1e6 > MAX_FLIPS:
            raise InputError(
                f"--rate {self.rate:g} is too high for a run of {first_golden_run.clean.cycles:,} cycles: "
                f"the limit is {MAX_FLIPS * 1e6 / timeout_cycles:,.0f}"
            )
        trials = [
            tuple(self._generate_flips(exposed_offsets, timeout_cycles, number))
            for number in range(self.trial_count)
        ]
        trial_jobs = [
            Job(f"{name}, trial {number + 1}", run_fault_trial, (golden_run.setup, golden_run.clean, trial))
            for name, golden_run in golden_runs.items()
            for number, trial in enumerate(trials)
        ]
        trial_results = (
            finished_job.get_value() for finished_job in run_locally(runner, trial_jobs, "trials")
        )
        return FaultResults(
            config=self.config,
            seed=self.seed,
            victim=self.victim.name,
            rate=self.rate,
            exposed_bytes=len(exposed_offsets),
            socs=[
                SoCFaultResult(
                    name=name,
                    clean_cycles=golden_run.clean.cycles,
                    lives=[next(trial_results) for _ in trials],
                )
                for name, golden_run in golden_runs.items()
            ],
        )

    def _find_exposed_offsets(self, golden_run: GoldenRun) -> list[int]:
        """Returns the byte offsets of the lines that `golden_run` wrote, their tags and timestamp blocks."""
        layout, exposed_offsets = self.config.layout, set[int]()
        for offset in (line * LINE_BYTES for line in golden_run.traffic.written_lines):
            tag = layout.get_tag_offset(offset)
            exposed_offsets.update(range(offset, offset + LINE_BYTES), range(tag, tag + layout.tag_bits // 8))
            for block in layout.get_timestamp_path(offset):
                exposed_offsets.update(range(block, block + layout.block_bytes))
        return sorted(exposed_offsets)

    def _generate_flips(
        self, exposed_offsets: list[int], timeout_cycles: int, number: int
    ) -> Iterator[InjectorOperation]:
        rng, cycle = random.Random(f"{self.seed}/{number}"), 0.0
        while (cycle := cycle + rng.expovariate(self.rate / 1e6)) < timeout_cycles:
            flip = Span(rng.choice(exposed_offsets), 1, pattern=bytes([1 << rng.randrange(8)]))
            yield InjectorOperation("cycle", int(cycle), action="spoof", spans=(flip,))


def run_fault_trial(setup: VictimSetup, clean: ObservedRun, trial: Trial) -> FaultTrialResult:
    run = dataclasses.replace(setup, max_cycles=compute_timeout_cycles(clean)).run(Plan(trials=(trial,)))
    end_cycle = next((lock.cycle for lock in run.get_events("lock")), run.cycles)
    return FaultTrialResult(
        outcome=classify_outcome(clean.result, run, trial, protection=True).outcome,
        cycles=end_cycle,
        flips=sum(flip.cycle <= end_cycle for flip in run.get_events("step")),
        corrections=run.result.corrections,
    )
