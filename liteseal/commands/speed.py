"""`liteseal speed` compares the speed of the Verilator model with stock `litex_sim` or Renode."""

from pathlib import Path

from liteseal.benchmarks import workloads
from liteseal.benchmarks.programs.suites import select_names
from liteseal.benchmarks.sim_speed import report, versus_litex_sim, versus_renode
from liteseal.benchmarks.sim_speed.results import SpeedResults, compute_mean_ratio
from liteseal.cli import CommandParser
from liteseal.options.config import add_config_options, build_config
from liteseal.options.output import add_force_option, build_overwrite_policy, reject_unused_force
from liteseal.support.notices import print_notice, print_stderr
from liteseal.support.reports.report import check_report_directory, write_report


def main(argv: list[str]) -> int:
    parser = CommandParser("speed")
    parser.add_argument("--only", metavar="A,B", help="these workloads (default: all ten)")
    parser.add_argument("--size", choices=workloads.SIZES, default="tiny", help="(default: tiny)")
    parser.add_argument(
        "--repeats", type=int, choices=range(1, 10), default=1, metavar="N", help="take the best of N runs"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write the report here")
    parser.add_argument("--renode", action="store_true", help="compare with Renode, not with litex_sim")
    add_force_option(parser)
    add_config_options(parser)
    arguments = parser.parse_args(argv)
    reject_unused_force(arguments, ["out"])
    config, policy = build_config(arguments), build_overwrite_policy(arguments)
    names = workloads.NAMES if arguments.only is None else select_names(arguments.only, workloads.NAMES)
    if arguments.out:
        check_report_directory(report.LAYOUT, arguments.out, policy)
    selected_workloads = [workloads.build_workload(name, arguments.size) for name in names]

    study = versus_renode if arguments.renode else versus_litex_sim
    comparisons = []
    for number, workload in enumerate(selected_workloads, 1):
        print_notice(f"{workload.name} ({number} of {len(selected_workloads)})")
        comparisons.append(study.compare_speed(config, workload, arguments.repeats))
    table = study.build_table(comparisons)
    table.print()
    if arguments.out:
        results = SpeedResults(
            config=config, size=arguments.size, runs=comparisons, mean_ratio=compute_mean_ratio(comparisons)
        )
        print_stderr(f"report: {write_report(report.build_report(results, table), arguments.out, policy)}")
    return 0
