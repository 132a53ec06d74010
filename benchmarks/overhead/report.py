"""Builds the report of the overhead study."""

from collections.abc import Iterable
from pathlib import Path

from liteseal.benchmarks.overhead import attribution, throughput
from liteseal.benchmarks.overhead import figures as study_figures
from liteseal.benchmarks.overhead import tables as study_tables
from liteseal.benchmarks.overhead.outputs import collect_outputs, list_output_names
from liteseal.benchmarks.overhead.sampling_accuracy import build_accuracy_table
from liteseal.benchmarks.overhead.study import Findings, Study
from liteseal.support.reports.records import Json
from liteseal.support.reports.report import Report, ReportLayout
from liteseal.support.reports.tables import Table


def get_layout(
    study: Study,
    workload_names: Iterable[str] = (),
    *,
    has_seeds: bool = False,
    has_loops: bool = False,
    has_throughput: bool = False,
) -> ReportLayout:
    """Return the layout for `study`. The flags are for several seeds, `--set memory` and `--throughput`."""
    # These are both a table and a figure.
    names = ["overhead", "extra_cycles"]
    names += ["stock"] if study.stock else []
    names += ["working_sets", "working_sets_best"] if has_loops else []
    names += ["throughput"] if has_throughput else []
    tables, figures = [*names, "paper", "load"], list(names)
    tables += ["seeds"] if has_seeds else []
    tables += ["functions", "data"] if study.profile else []
    tables += ["sampling_accuracy"] if study.sampling_trials else []
    if study.swept_axes:
        tables += ["sweep", "sweep_summary"]
        figures += ["sweep", "sweep_onchip", *map(study_figures.get_axis_figure_name, study.swept_axes)]
    return ReportLayout(tables=tables, figures=figures, attachments=list_output_names(workload_names))


def build_tables(findings: Findings) -> dict[str, Table]:
    """Return the tables for which `findings` has data, by name."""
    study, config = findings.study, findings.study.main_config
    tables: dict[str, Table | None] = {}
    if findings.get_metrics(config):
        tables["overhead"] = study_tables.build_overhead_table(findings)
        tables["seeds"] = study_tables.build_seed_table(findings)
        tables["paper"] = study_tables.build_paper_table(findings)
        tables["extra_cycles"] = (
            study_tables.build_extra_cycles_table(findings) if config.protection else None
        )
        tables["stock"] = study_tables.build_stock_table(findings) if study.stock else None
        tables["load"] = study_tables.build_memory_load_table(findings)
        if findings.set == "memory" and config.protection:
            tables["working_sets"] = study_tables.build_working_set_table(findings)
            tables["working_sets_best"] = study_tables.build_working_set_table(findings, best=True)
    if study.swept_axes and findings.get_metrics():
        tables["sweep"] = study_tables.build_sweep_workload_table(findings)
        tables["sweep_summary"] = study_tables.build_sweep_summary_table(findings)
    seed = findings.seeds[0]
    if profiles := [profile for profile in findings.build_profiles(config) if profile.seed == seed]:
        title_suffix = study_tables.format_title_suffix(findings, config, seed)
        tables["functions"] = attribution.build_function_table(profiles, title_suffix)
        tables["data"] = attribution.build_symbol_table(profiles, title_suffix)
    if findings.sampling_accuracy:
        tables["sampling_accuracy"] = build_accuracy_table(findings.sampling_accuracy)
    if findings.throughput:
        (tables["throughput"],) = throughput.build_tables(findings.throughput)
    return {name: table for name, table in tables.items() if table}


def build_report(findings: Findings) -> Report:
    results = findings.build_results()
    common: Json = {"format": results.format, "size": results.size, "tools": results.tools}
    common |= {"window": results.window.to_json()} if results.window else {}
    return Report(
        results=results,
        rows=[
            run.to_json() | common | {"seed": results.seed if run.seed is None else run.seed}
            for run in results.runs
        ],
        tables=build_tables(findings),
        figures=study_figures.build_figures(findings),
        template=Path(__file__).with_name("report.html"),
        context={
            "summary_metrics": study_figures.build_summary_metrics(findings),
            "window": results.window,
            "has_estimates": findings.has_estimates(),
        },
        attachments=collect_outputs(findings),
    )
