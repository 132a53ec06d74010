"""Builds the reports of `liteseal cores`: of the accelerator study, and of the known-answer tests."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from liteseal.benchmarks.accelerators import study
from liteseal.benchmarks.accelerators.parts import Section, Target
from liteseal.benchmarks.accelerators.vectors import VectorSummary, build_summary_table
from liteseal.support.reports import plots
from liteseal.support.reports.records import flatten_row
from liteseal.support.reports.report import Figure, Report, ReportLayout

VECTOR_LAYOUT = ReportLayout(tables=["vectors"])

_TEMPLATE = Path(__file__).with_name("report.html")
_CORE_TITLES = {"sm2": "SM2", "sm3": "SM3", "sm4": "SM4", "ascon": "Ascon"}
# The cycle keys that the report plots, each against the same key with the suffix `_software`.
_PLOTTED_KEYS = {
    "sm3_block": "SM3",
    "sm4_cbc_block": "SM4-CBC",
    "sm4_ctr_block": "SM4-CTR",
    "sm4_gcm_block": "SM4-GCM",
    "ascon_aead128_4k": "Ascon-AEAD128",
    "ascon_hash256_4k": "Ascon-Hash256",
}


def get_layout(cores: Sequence[str]) -> ReportLayout:
    return ReportLayout(tables=cores, figures=["speed_up"])


def build_report(target: Target, sections: Mapping[str, Sequence[Section]]) -> Report:
    results = study.build_results(target, sections)
    cycles, figures = results.cycles, {}
    if speed_ups := {
        label: cycles[f"{key}_software"] / cycles[key]
        for key, label in _PLOTTED_KEYS.items()
        if key in cycles
    }:
        plot = plots.plot_bars(list(speed_ups), {"Speed-up": list(speed_ups.values())}, "times software")
        figures["speed_up"] = Figure(plot, "Hardware against software, from C, on 4 KiB in the cache")
    content = results.to_json()
    return Report(
        results=results,
        rows=[
            {"metric": metric, "name": name, "value": value}
            for metric in ("cycles", "code_bytes", "area", "fmax_mhz")
            for name, value in flatten_row(content[metric]).items()
        ],
        tables={core: [table for section in sections[core] for table in section.tables] for core in sections},
        figures=figures,
        template=_TEMPLATE,
        context={"titles": _CORE_TITLES},
    )


def build_vector_report(target: Target, summaries: Mapping[str, VectorSummary]) -> Report:
    results = study.build_vector_results(target, summaries)
    return Report(
        results=results,
        rows=[
            {"file": name, **counts.to_json(), "error": results.errors.get(name)}
            for name, counts in results.vectors.items()
        ],
        tables={"vectors": [build_summary_table(summaries)]},
        template=_TEMPLATE,
        context={"titles": {"vectors": "Test vectors"}},
    )
