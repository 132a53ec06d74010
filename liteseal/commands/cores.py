"""`liteseal cores` measures the accelerators or, with `--vectors`, checks them against known answers."""

import argparse
import re
from pathlib import Path

from liteseal.benchmarks.accelerators import report, study, vectors
from liteseal.benchmarks.accelerators.parts import Target
from liteseal.cli import CommandParser
from liteseal.options.config import add_config_options, build_config
from liteseal.options.output import add_force_option, build_overwrite_policy
from liteseal.options.runner import add_runner_options, create_runner
from liteseal.options.seed import add_seed_option
from liteseal.options.usage import reject_options
from liteseal.soc.config import ACCELERATORS, SoCConfig
from liteseal.support.errors import InputError, combine_errors
from liteseal.support.notices import print_stderr
from liteseal.support.reports.report import Report, check_report_directory, write_report
from liteseal.support.reports.tables import Table
from liteseal.support.text import split_comma_list

_CORE_FLAGS = {"sm2": "--sm2", "sm4": "--sm4-rounds", "ascon": "--ascon-rounds"}


def _build_parser() -> CommandParser:
    parser = CommandParser("cores")
    add = parser.add_argument
    add(
        "--only",
        metavar="CORE,...",
        help=f"some of {', '.join(ACCELERATORS)} (default: all that the SoC has)",
    )
    add("--no-area", action="store_true", help="leave out synthesis, which takes most of the time")
    add("--route", action="store_true", help="place and route the SM2 cores, for their clocks (slow)")
    add_seed_option(add, "the entropy source and the placer", 1)
    add("--out", type=Path, default=Path("build/cores"), metavar="DIR", help="(default: build/cores)")
    add = parser.add_argument_group("known-answer tests, instead of the study").add_argument
    add("--vectors", type=Path, metavar="DIR", help="a directory of .jsonl files, or one file")
    add("--long", action="store_true", help="also run the cases that take minutes")
    add("--software", action="store_true", help="test the software backends, not the cores")
    add(
        "--sim",
        choices=["verilator", "renode"],
        default="verilator",
        help="the simulator (default: verilator)",
    )
    add_force_option(parser)
    add_runner_options(parser)
    add_config_options(parser)
    return parser


def main(argv: list[str]) -> int:
    arguments = _build_parser().parse_args(argv)
    config, runner = build_config(arguments, renode=arguments.sim == "renode"), create_runner(arguments)
    cores = _select_cores(arguments, config)
    if arguments.route and (arguments.vectors or "sm2" not in cores):
        raise InputError("--route is for the study of sm2, which the other options leave out")
    if arguments.vectors:
        reject_options(arguments, ["--no-area"], "cannot be used with --vectors, which synthesises nothing")
    for core, flag in _CORE_FLAGS.items():
        if arguments.software or core not in cores:
            reject_options(arguments, [flag], f"is for the {core} core, which the other options leave out")
    target = Target(
        config,
        arguments.sim,
        arguments.seed,
        not arguments.no_area,
        arguments.software,
        arguments.long,
        arguments.route,
    )
    files = arguments.vectors and vectors.read_vectors(arguments.vectors, cores)
    if not files and (arguments.long or arguments.software or arguments.sim != "verilator"):
        flag = (
            "--long" if arguments.long else "--software" if arguments.software else f"--sim {arguments.sim}"
        )
        raise InputError(f"{flag} needs --vectors")
    policy = build_overwrite_policy(arguments)
    check_report_directory(report.VECTOR_LAYOUT if files else report.get_layout(cores), arguments.out, policy)

    def publish_report(study_report: Report, tables: list[Table]) -> None:
        report_path = write_report(study_report, arguments.out, policy)
        for table in tables:
            table.print()
        print_stderr(f"wrote {report_path} and results.json")

    if files:
        summaries = vectors.run_vectors(files, target, runner)
        publish_report(
            report.build_vector_report(target, summaries), [vectors.build_summary_table(summaries)]
        )
        if errors := [(name, summary.error) for name, summary in summaries.items() if summary.error]:
            raise combine_errors(errors)
        return int(any(summary.failed for summary in summaries.values()))
    sections = study.run_study(cores, target, runner)
    if tables := [
        table for core_sections in sections.values() for section in core_sections for table in section.tables
    ]:
        publish_report(report.build_report(target, sections), tables)
    if part_errors := study.collect_errors(sections):
        raise combine_errors(list(part_errors.items()))
    return 0


def _select_cores(arguments: argparse.Namespace, config: SoCConfig) -> list[str]:
    available_cores = ACCELERATORS if arguments.software else config.accelerators
    requested_cores = (
        available_cores
        if arguments.only is None
        else list(filter(None, split_comma_list(re.sub(r"[\s+]", ",", arguments.only.lower()))))
    )
    for name in requested_cores:
        if name not in ACCELERATORS:
            raise InputError(f"--only: no core {name!r}; choose from {', '.join(ACCELERATORS)}")
        if name not in available_cores:
            raise InputError(f"--only {name}: --accelerators leaves that core out of the SoC")
    if not requested_cores:
        raise InputError(f"{'--accelerators' if arguments.only is None else '--only'} names no core to run")
    return [name for name in ACCELERATORS if name in requested_cores]
