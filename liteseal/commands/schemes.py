"""`liteseal schemes` measures and attacks each protection scheme."""

from collections.abc import Sequence
from pathlib import Path

from liteseal.attacks.schemes import report
from liteseal.attacks.schemes.study import SchemeStudy, list_row_names
from liteseal.benchmarks import workloads
from liteseal.benchmarks.programs.suites import select_names
from liteseal.cli import CommandParser
from liteseal.cores.memory.schemes import SCHEMES
from liteseal.options.config import add_config_options, build_config
from liteseal.options.output import add_force_option, build_overwrite_policy
from liteseal.options.runner import add_runner_options, create_runner
from liteseal.options.seed import add_seed_option
from liteseal.support.notices import print_stderr
from liteseal.support.reports.report import check_report_directory, write_report
from liteseal.support.text import split_comma_list


def main(argv: Sequence[str]) -> int:
    parser = CommandParser("schemes")
    add = parser.add_argument
    add("--scheme", metavar="A,B", help=f"compare only these (default: {','.join(reversed(SCHEMES))})")
    add("--only", metavar="A,B", help="only these workloads, memory-bound patterns and scenarios")
    add("--size", choices=workloads.SIZES, default="small", type=str.lower, help="(default: small)")
    add("--no-area", action="store_true", help="do not synthesise, which takes some minutes for each scheme")
    add_seed_option(add, "the inputs and key", workloads.DEFAULT_SEED)
    add("--out", type=Path, default=Path("build/schemes"), metavar="DIR", help="default: %(default)s")
    add_force_option(parser)
    add_runner_options(parser)
    add_config_options(parser, without={"protection", "scheme"})
    arguments = parser.parse_args(argv)

    config, all_schemes = build_config(arguments), list(reversed(SCHEMES))
    requested_schemes = all_schemes if arguments.scheme is None else split_comma_list(arguments.scheme)
    schemes = list(dict.fromkeys(config.with_options({"scheme": name}).scheme for name in requested_schemes))
    selected_names = (
        list_row_names() if arguments.only is None else select_names(arguments.only, list_row_names())
    )
    policy = build_overwrite_policy(arguments)
    check_report_directory(report.LAYOUT, arguments.out, policy)

    study = SchemeStudy(
        config, schemes, selected_names, arguments.size, arguments.seed, not arguments.no_area
    )
    results = study.run(create_runner(arguments))
    report_path = write_report(report.build_report(results), arguments.out, policy)
    report.build_table(results).print()
    print_stderr(f"report: {report_path}")
    return 0
