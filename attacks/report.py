"""Reports attack results as terminal tables and as a `Report`.

A report contains whichever of scenarios, passive checks and a campaign were run. It also lists the failures
that determine the command's exit status.
"""

import base64
import dataclasses
import io
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from liteseal.attacks.campaign import CampaignInjection, CampaignResult
from liteseal.attacks.lab import Finding
from liteseal.attacks.passive import PassiveResult
from liteseal.attacks.results import AttackResults, CampaignSummary, LatencyStats, ScenarioResult
from liteseal.attacks.scenario import Outcome
from liteseal.soc.config import SoCConfig
from liteseal.support.reports import plots
from liteseal.support.reports.records import Json
from liteseal.support.reports.report import Figure, Report, ReportLayout
from liteseal.support.reports.tables import Column, Table
from liteseal.support.text import escape_unprintable

_TEMPLATE = Path(__file__).with_name("templates") / "report.html"
_COUNT_FORMAT = "{:,}"


@dataclass(frozen=True)
class AttackReport:
    config: SoCConfig
    seed: int
    findings: Sequence[Finding] = ()
    passive: PassiveResult | None = None
    campaign: CampaignResult | None = None

    def list_failures(self) -> list[str]:
        failures = [f"{finding.case.name}: {text}" for finding in self.findings for text in finding.surprises]
        if self.passive:
            failures += [f"{check.name} on the protected SoC" for check in self.passive.leaks]
        if self.campaign and (numbers := self.campaign.escaped_numbers):
            failures.append(
                f"{len(numbers)} injections corrupted the protected SoC, first number {numbers[0]}"
            )
        return failures

    def build_tables(self) -> dict[str, Table]:
        tables = {"scenarios": _build_scenario_table(self.findings)} if self.findings else {}
        if self.passive:
            tables["passive"] = _build_passive_table(self.passive)
        if self.campaign:
            tables["campaign"] = _build_campaign_table(self.campaign)
        return tables

    def to_results(self) -> AttackResults:
        return AttackResults(
            config=self.config,
            seed=self.seed,
            scenarios=[ScenarioResult.from_finding(finding) for finding in self.findings],
            passive=self.passive.checks if self.passive else None,
            campaign=CampaignSummary.from_campaign(self.campaign) if self.campaign else None,
        )

    def build_report(self) -> Report:
        results, tables, figures = self.to_results(), self.build_tables(), {}
        context: dict[str, object] = {"failures": list(map(escape_unprintable, self.list_failures()))}
        if self.passive:
            context["pictures"] = list(
                map(_encode_png, (self.passive.unprotected_picture, self.passive.protected_picture))
            )
        if self.campaign:
            tables |= {
                "campaign_actions": _build_kind_table(self.campaign),
                "campaign_reasons": _build_reason_table(self.campaign),
            }
            if latencies := self.campaign.protected.latencies:
                figures["latency"] = Figure(
                    _plot_latency_histogram(latencies), "Cycles from the bad read to the trap"
                )
        return Report(
            results=results,
            rows=_build_rows(results),
            tables=tables,
            figures=figures,
            template=_TEMPLATE,
            context=context,
        )


def get_layout(*, has_scenarios: bool, has_passive: bool, has_campaign: bool) -> ReportLayout:
    tables = ["scenarios"] if has_scenarios else []
    tables += ["passive"] if has_passive else []
    tables += ["campaign", "campaign_actions", "campaign_reasons"] if has_campaign else []
    return ReportLayout(tables=tables, figures=["latency"] if has_campaign else [])


def _build_rows(results: AttackResults) -> list[Json]:
    """Return one row for each scenario, passive check and injection. `type` distinguishes them."""
    rows: list[Json] = [
        {"type": "scenario"}
        | scenario.model_dump(mode="json", exclude={"description", "runs"})
        | {"why": scenario.runs.protected.why, "latency": scenario.runs.protected.latency}
        for scenario in results.scenarios
    ]
    rows += [{"type": "passive"} | dataclasses.asdict(check) for check in results.passive or ()]
    rows += [
        {"type": "injection"} | injection.model_dump(mode="json", exclude={"steps"})
        for injection in (results.campaign.injections if results.campaign else ())
    ]
    return rows


def _build_scenario_table(findings: Sequence[Finding]) -> Table:
    headings = ("Scenario", "Protected", "", "Unprotected", "", "Expected")
    rows = [
        [
            finding.case.name,
            *(finding.protected.verdict.outcome, finding.protected.verdict.why),
            *(finding.unprotected.verdict.outcome, finding.unprotected.verdict.why),
            "NO" if finding.surprises else "yes",
        ]
        for finding in findings
    ]
    return Table("Tampering with DRAM", [Column(heading) for heading in headings], rows)


def _build_passive_table(passive: PassiveResult) -> Table:
    columns = [
        Column("Found"),
        *(Column(name, _COUNT_FORMAT) for name in ("Examined", "Protected", "Unprotected")),
    ]
    rows = [dataclasses.astuple(check) for check in passive.checks]
    return Table("Passive leak checks", columns, rows, note="Counts are of 16-byte blocks, and of keys.")


def _build_campaign_table(campaign: CampaignResult) -> Table:
    headings = ("Detected", "Harmless", "Corrupted", "Of which hangs", "Clean runs", "False alarms")
    soc_results = (("protected", campaign.protected), ("unprotected", campaign.unprotected))
    rows = [
        [name, *soc_result.counts.values(), soc_result.hang_count, soc_result.clean_runs, 0]
        for name, soc_result in soc_results
    ]
    note = ""
    if latency := LatencyStats.from_latencies(campaign.protected.latencies):
        note = f"From bad read to trap: {latency.min:,} to {latency.max:,} cycles, median {latency.median:,}."
    title = f"{len(campaign.injections):,} random injections into {', '.join(campaign.victim_cycles)}"
    return Table(title, [Column("SoC"), *(Column(name, _COUNT_FORMAT) for name in headings)], rows, note=note)


def _describe_kind(injection: CampaignInjection) -> str:
    step = injection.steps[-1]
    return f"{step.do} {', '.join(step.parts)}"


def _build_kind_table(campaign: CampaignResult) -> Table:
    kinds = [_describe_kind(injection) for injection in campaign.injections]
    protected, unprotected = (
        Counter((kind, verdict.outcome) for kind, verdict in zip(kinds, soc_result.verdicts, strict=True))
        for soc_result in (campaign.protected, campaign.unprotected)
    )
    rows = [
        [kind, *(protected[kind, outcome] for outcome in Outcome), unprotected[kind, Outcome.CORRUPTED]]
        for kind in sorted(set(kinds))
    ]
    headings = ("Detected", "Harmless", "Corrupted", "Corrupted without protection")
    return Table(
        "By action and parts",
        [Column("Injection"), *(Column(name, _COUNT_FORMAT) for name in headings)],
        rows,
    )


def _build_reason_table(campaign: CampaignResult) -> Table:
    protected, unprotected = (
        Counter((verdict.outcome, verdict.why) for verdict in soc_result.verdicts)
        for soc_result in (campaign.protected, campaign.unprotected)
    )
    rows = [[*reason, protected[reason], unprotected[reason]] for reason in sorted(protected | unprotected)]
    columns = [
        Column("Outcome"),
        Column("Why"),
        Column("Protected", _COUNT_FORMAT),
        Column("Unprotected", _COUNT_FORMAT),
    ]
    return Table("By reason", columns, rows)


def _plot_latency_histogram(cycles: Sequence[int]) -> plots.Plot:
    def draw_histogram(axes: Any) -> None:
        # Integer bin edges, eight bins per octave.
        steps = range(int(8 * math.log2(max(cycles[0], 1))), int(8 * math.log2(cycles[-1] + 1)) + 3)
        axes.hist(
            cycles,
            bins=sorted({int(2 ** (step / 8)) for step in steps} | {cycles[-1] + 1}),
            edgecolor="white",
        )
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set(xlabel="cycles from the bad read to the trap", ylabel="injections")

    return plots.create_plot(draw_histogram)


def _encode_png(pixels: bytes) -> str:
    """Returns the square greyscale image `pixels` as a PNG `data:` URL."""
    from matplotlib.image import imsave

    width = math.isqrt(len(pixels))
    rows: Any = [list(pixels[start : start + width]) for start in range(0, len(pixels), width)]
    file = io.BytesIO()
    imsave(file, rows, vmin=0, vmax=255, cmap="gray", format="png", metadata={"Software": "LiteSeal"})
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
