"""Campaigns of random injections, which cover cases that no hand-written scenario does.

Running the victim from reset for each injection would mostly repeat the same clean cycles. A batch therefore
runs it clean once, and each injection resumes from a snapshot taken at its first tampering step. An injection
depends only on the seed and its number, so each one is reproducible.
"""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from liteseal.attacks.events import ObservedRun
from liteseal.attacks.injections import DramTraffic, generate_steps
from liteseal.attacks.outcomes import (
    HANG,
    NOT_IN_DRAM,
    Verdict,
    classify_outcome,
    compute_timeout_cycles,
    describe_difference,
)
from liteseal.attacks.plan import Plan, Trial, translate_steps
from liteseal.attacks.runs import DEFAULT_MAX_CYCLES, VictimSetup, run_locally
from liteseal.attacks.scenario import Outcome, Step
from liteseal.attacks.targets import TargetResolver
from liteseal.attacks.victim import get_program
from liteseal.benchmarks.programs.workload import Workload
from liteseal.sim.jobs.cluster import compute_source_digest
from liteseal.sim.jobs.runner import Job, Runner
from liteseal.sim.runs import Result
from liteseal.soc.config import SoCConfig
from liteseal.support.cache import compute_digest
from liteseal.support.errors import InputError, LiteSealError

MAX_INJECTIONS = 100_000
# Injections per job: enough to amortise loading the program and one clean run.
BATCH_SIZE = 250


@dataclass(frozen=True)
class GoldenRun:
    """A victim's clean run on one SoC, with its recorded DRAM traffic."""

    setup: VictimSetup
    clean: ObservedRun
    traffic: DramTraffic


@dataclass(frozen=True)
class CampaignInjection:
    number: int
    victim: Workload
    steps: list[Step]


@dataclass(frozen=True)
class BatchResult:
    verdicts: list[Verdict]
    cpu_seconds: float


@dataclass(frozen=True)
class SoCCampaignResult:
    """The result of a campaign on one SoC, with `verdicts` in injection order.

    None of the `clean_runs` had a false alarm, because a false alarm aborts the campaign.
    """

    verdicts: list[Verdict]
    clean_runs: int
    cpu_seconds: float

    @property
    def counts(self) -> dict[str, int]:
        outcome_counts = Counter(verdict.outcome for verdict in self.verdicts)
        return {outcome.value: outcome_counts[outcome] for outcome in Outcome}

    @property
    def hang_count(self) -> int:
        return sum(verdict.why == HANG for verdict in self.verdicts)

    @property
    def latencies(self) -> list[int]:
        return sorted(verdict.latency for verdict in self.verdicts if verdict.latency is not None)


@dataclass(frozen=True)
class CampaignResult:
    # Cycle count of each victim's clean run on the protected SoC, by victim name.
    victim_cycles: dict[str, int]
    injections: list[CampaignInjection]
    protected: SoCCampaignResult
    unprotected: SoCCampaignResult

    def iter_rows(self) -> Iterator[tuple[CampaignInjection, Verdict, Verdict]]:
        return zip(self.injections, self.protected.verdicts, self.unprotected.verdicts, strict=True)

    @property
    def escaped_numbers(self) -> list[int]:
        """The numbers of the injections that corrupted the protected SoC."""
        return [
            injection.number
            for injection, verdict, _ in self.iter_rows()
            if verdict.outcome is Outcome.CORRUPTED
        ]


class Campaign:
    """Assigns injections to `victims` round-robin. The constructor runs each victim clean on both SoCs."""

    def __init__(
        self,
        victims: Sequence[Workload],
        config: SoCConfig,
        seed: int,
        runner: Runner,
        max_cycles: int = DEFAULT_MAX_CYCLES,
    ) -> None:
        self.config, self.seed, self._runner = config, seed, runner
        jobs = [
            Job(
                victim.name,
                record_golden_run,
                (VictimSetup(config.replace(protection=protection), victim, seed, max_cycles),),
            )
            for victim in victims
            for protection in (True, False)
        ]
        golden_runs = [job.get_value() for job in run_locally(runner, jobs, "clean runs")]
        self.protected, self.unprotected = golden_runs[::2], golden_runs[1::2]

    def generate_injection(self, number: int) -> CampaignInjection:
        victim_index = number % len(self.protected)
        protected, unprotected = self.protected[victim_index], self.unprotected[victim_index]
        try:
            steps = generate_steps(protected.traffic, unprotected.traffic, self.seed, number)
        except InputError as error:
            raise InputError(f"{protected.setup.victim.name}: {error}") from None
        return CampaignInjection(number, protected.setup.victim, steps)

    def run(self, numbers: Iterable[int]) -> CampaignResult:
        injections = [self.generate_injection(number) for number in numbers]
        groups: list[list[CampaignInjection]] = []
        for victim_index in range(len(self.protected)):
            victim_injections = [
                injection
                for injection in injections
                if injection.number % len(self.protected) == victim_index
            ]
            groups += [
                victim_injections[start : start + BATCH_SIZE]
                for start in range(0, len(victim_injections), BATCH_SIZE)
            ]
        soc_golden_runs = (self.protected, self.unprotected)
        jobs = [
            _create_batch_job(golden_runs[group[0].number % len(golden_runs)], group)
            for golden_runs in soc_golden_runs
            for group in groups
        ]
        batches = [job.get_value() for job in self._runner.run(jobs, "campaign")]
        soc_results = (
            _merge_batches(injections, groups, soc_batches)
            for soc_batches in (batches[: len(groups)], batches[len(groups) :])
        )
        victim_cycles = {
            golden_run.setup.victim.name: golden_run.clean.result.cycles for golden_run in self.protected
        }
        return CampaignResult(victim_cycles, injections, *soc_results)


def record_golden_run(setup: VictimSetup) -> GoldenRun:
    setup, clean, transfers = setup.run_clean(Plan(record_bus=True))
    # A run under the injector keeps only a digest of the files that it wrote.
    expected = dataclasses.replace(setup.victim.expected, files={})
    if mismatch := expected.find_mismatch(clean.result.exit, clean.result.stdout, {}):
        raise LiteSealError(f"{setup.victim.name}, with no tampering: {mismatch}")
    return GoldenRun(setup, clean, DramTraffic(transfers, setup.config.layout, clean.result.cycles))


def _create_batch_job(golden_run: GoldenRun, group: Sequence[CampaignInjection]) -> Job[BatchResult]:
    setup = dataclasses.replace(golden_run.setup, max_cycles=compute_timeout_cycles(golden_run.clean))
    steps = [injection.steps for injection in group]
    key = compute_digest(compute_source_digest(), setup.config, setup.seed, setup.victim.cache_key, steps)
    name = f"{setup.victim.name} from {group[0].number}"
    return Job(
        name, run_batch, (setup, golden_run.clean.result, steps), key, len(group) * golden_run.clean.cycles
    )


def run_batch(setup: VictimSetup, clean: Result, injections: Sequence[Sequence[Step]]) -> BatchResult:
    resolver = TargetResolver(get_program(setup.victim), setup.config.layout.data_bytes, {})
    trials: list[Trial] = [
        translate_steps(resolver.resolve_steps(steps), setup.config) for steps in injections
    ]
    # Skip injections into parts that this SoC does not store in DRAM.
    runnable_trials = {index: trial for index, trial in enumerate(trials) if trial[-1].spans}
    clean_run, snapshots = setup.run_snapshots(list(runnable_trials.values()))
    if difference_text := describe_difference(clean, clean_run.result):
        raise LiteSealError(f"{setup.victim.name}: two clean runs with one seed differ: {difference_text}")
    verdicts = [Verdict(Outcome.HARMLESS, NOT_IN_DRAM)] * len(trials)
    for (index, trial), run in zip(runnable_trials.items(), snapshots, strict=True):
        verdicts[index] = classify_outcome(clean, run, trial, setup.config.protection)
    return BatchResult(verdicts, sum(run.result.sim_seconds for run in (clean_run, *snapshots)))


def _merge_batches(
    injections: Sequence[CampaignInjection], groups: list[list[CampaignInjection]], batches: list[BatchResult]
) -> SoCCampaignResult:
    verdicts_by_number = {
        injection.number: verdict
        for group, batch in zip(groups, batches, strict=True)
        for injection, verdict in zip(group, batch.verdicts, strict=True)
    }
    return SoCCampaignResult(
        [verdicts_by_number[injection.number] for injection in injections],
        clean_runs=len(batches) + len({group[0].victim.cache_key for group in groups}),
        cpu_seconds=sum(batch.cpu_seconds for batch in batches),
    )
