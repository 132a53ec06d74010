"""`liteseal compare` compares two result files, such as those from before and after a change."""

from collections.abc import Sequence
from pathlib import Path

from liteseal.benchmarks.compare.files import read_result_file
from liteseal.benchmarks.compare.report import compare_results
from liteseal.cli import CommandParser
from liteseal.options.output import add_force_option, build_overwrite_policy
from liteseal.support.errors import InputError
from liteseal.support.notices import print_stderr
from liteseal.support.reports.report import write_report
from liteseal.support.result_kinds import load_result_file
from liteseal.support.text import escape_single_line


def main(argv: Sequence[str]) -> int:
    parser = CommandParser("compare")
    parser.add_argument("a", type=Path, metavar="A", help="a results.json, or the directory that holds one")
    parser.add_argument("b", type=Path, metavar="B", help="another, of the same command")
    parser.add_argument(
        "--out", type=Path, default=Path("build/compare"), metavar="DIR", help="default: %(default)s"
    )
    add_force_option(parser)
    arguments = parser.parse_args(argv)

    a, b = read_result_file(arguments.a), read_result_file(arguments.b)
    comparison = compare_results(a, b)
    policy = build_overwrite_policy(arguments).with_inputs([a.path, b.path])
    kinds = {load_result_file(arguments.out / name).get("kind") for name in ("results.json", "profile.json")}
    if kinds - {None, "comparison"} and not arguments.force:
        raise InputError(
            f"--out {escape_single_line(arguments.out)} holds a result, whose report would be replaced"
        )
    report_path = write_report(comparison.build_report(), arguments.out, policy)
    print(f"A: {escape_single_line(a.path)}\nB: {escape_single_line(b.path)}\n")
    for table in comparison.tables.values():
        table.print()
    for warning in comparison.results.warnings:
        print_stderr(f"warning: {escape_single_line(warning)}")
    print_stderr(f"report: {report_path}")
    return 0
