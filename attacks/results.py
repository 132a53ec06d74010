"""The schema of the attack lab's `results.json`: scenarios, passive checks and the campaign.

A `Finding` holds complete runs, including their keys and all output. These records store only what is needed
to check a verdict.
"""

import os
import statistics
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import JsonValue, PlainSerializer

from liteseal.attacks.campaign import CampaignResult, SoCCampaignResult
from liteseal.attacks.lab import Finding, ScenarioRun
from liteseal.attacks.passive import LeakCheck
from liteseal.attacks.scenario import Outcome, Step, dump_table
from liteseal.attacks.timeline import TimelineEntry, build_timeline
from liteseal.sim.runs import Violation
from liteseal.soc.result_file import ResultFile
from liteseal.support.reports.records import Record
from liteseal.support.text import escape_unprintable

_MAX_OUTPUT_BYTES = 2000


class RunOutput(Record):
    """A run's exit status and output. Long output is cut to the part around the first difference."""

    exit: int
    output: str


class ScenarioRunResult(Record):
    """A scenario on one SoC."""

    outcome: Outcome
    why: str
    latency: int | None
    violation: Violation | None
    timeline: list[TimelineEntry]
    clean: RunOutput
    tampered: RunOutput

    @classmethod
    def from_run(cls, finding: Finding, scenario_run: ScenarioRun, protection: bool) -> Self:
        clean, tampered = scenario_run.clean.result, scenario_run.tampered.result
        outputs = [result.stdout + result.stderr for result in (clean, tampered)]
        start = max(len(os.path.commonprefix(outputs)) - _MAX_OUTPUT_BYTES // 2, 0)  # noqa: RUF071
        return cls(
            outcome=scenario_run.verdict.outcome,
            why=scenario_run.verdict.why,
            latency=scenario_run.verdict.latency,
            violation=tampered.violation,
            timeline=build_timeline(finding.case, scenario_run, protection),
            clean=RunOutput(exit=clean.exit, output=_format_excerpt(outputs[0], start)),
            tampered=RunOutput(exit=tampered.exit, output=_format_excerpt(outputs[1], start)),
        )


class ScenarioRunPair(Record):
    protected: ScenarioRunResult
    unprotected: ScenarioRunResult


class ScenarioResult(Record):
    name: str
    protected: Outcome
    unprotected: Outcome
    expect: Outcome
    expect_unprotected: Outcome | None
    passed: bool
    file: str
    description: str
    soc: dict[str, JsonValue]
    seed: int
    trace: str | None
    runs: ScenarioRunPair

    @classmethod
    def from_finding(cls, finding: Finding) -> Self:
        case = finding.case
        return cls(
            name=case.name,
            protected=finding.protected.verdict.outcome,
            unprotected=finding.unprotected.verdict.outcome,
            expect=case.expected,
            expect_unprotected=case.scenario.expect_unprotected,
            passed=not finding.surprises,
            file=str(case.document.path),
            description=case.scenario.description,
            soc=case.scenario.soc,
            seed=finding.seed,
            trace=str(finding.trace) if finding.trace else None,
            runs=ScenarioRunPair(
                protected=ScenarioRunResult.from_run(finding, finding.protected, protection=True),
                unprotected=ScenarioRunResult.from_run(finding, finding.unprotected, protection=False),
            ),
        )


class LatencyStats(Record):
    """The cycles from the bad read to the trap, over the injections that were detected."""

    min: int
    median: int
    max: int

    @classmethod
    def from_latencies(cls, sorted_latencies: Sequence[int]) -> Self | None:
        if not sorted_latencies:
            return None
        return cls(
            min=sorted_latencies[0], median=statistics.median_low(sorted_latencies), max=sorted_latencies[-1]
        )


class OutcomeCounts(Record):
    """The outcome counts of a campaign on one SoC."""

    detected: int
    harmless: int
    corrupted: int
    hangs: int
    clean_runs: int
    # Always 0, because a false alarm aborts the campaign.
    false_alarms: int = 0
    cpu_seconds: float


class InjectionResult(Record):
    number: int
    victim: str
    steps: list[Annotated[Step, PlainSerializer(dump_table)]]
    protected: Outcome
    why: str
    latency: int | None
    unprotected: Outcome


class CampaignSummary(OutcomeCounts):
    """The inherited top-level counts are those of the protected SoC."""

    unprotected: OutcomeCounts
    latency: LatencyStats | None
    victim_cycles: dict[str, int]
    injections: list[InjectionResult]

    @classmethod
    def from_campaign(cls, campaign: CampaignResult) -> Self:
        return cls(
            **dict(_count_outcomes(campaign.protected)),
            unprotected=_count_outcomes(campaign.unprotected),
            latency=LatencyStats.from_latencies(campaign.protected.latencies),
            victim_cycles=campaign.victim_cycles,
            injections=[
                InjectionResult(
                    number=injection.number,
                    victim=injection.victim.name,
                    steps=injection.steps,
                    protected=protected.outcome,
                    why=protected.why,
                    latency=protected.latency,
                    unprotected=unprotected.outcome,
                )
                for injection, protected, unprotected in campaign.iter_rows()
            ],
        )


class AttackResults(ResultFile):
    kind: Literal["attack"] = "attack"
    seed: int
    scenarios: list[ScenarioResult]
    passive: list[LeakCheck] | None
    campaign: CampaignSummary | None


def _count_outcomes(soc_result: SoCCampaignResult) -> OutcomeCounts:
    return OutcomeCounts(
        **soc_result.counts,
        hangs=soc_result.hang_count,
        clean_runs=soc_result.clean_runs,
        cpu_seconds=round(soc_result.cpu_seconds, 1),
    )


def _format_excerpt(output: bytes, start: int) -> str:
    text = escape_unprintable(output[start : start + _MAX_OUTPUT_BYTES].decode(errors="backslashreplace"))
    remaining_bytes = len(output) - start - _MAX_OUTPUT_BYTES
    return (
        f"[{start:,} bytes before]\n" * (start > 0)
        + text
        + f"\n[{remaining_bytes:,} bytes more]" * (remaining_bytes > 0)
    )
