"""`liteseal bench` measures the overhead of protection, by running the same programs with and without it."""

import argparse
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from liteseal.benchmarks import memory_bound, workloads
from liteseal.benchmarks.discovery.search import WorkloadSearch
from liteseal.benchmarks.discovery.suite_writer import check_suite_file, get_files_directory, write_suite
from liteseal.benchmarks.linux.workloads import NAMES as LINUX_NAMES
from liteseal.benchmarks.overhead import throughput
from liteseal.benchmarks.overhead.report import build_report, build_tables, get_layout
from liteseal.benchmarks.overhead.study import Findings, Role, Study
from liteseal.benchmarks.programs.suites import Suite, select_names
from liteseal.benchmarks.programs.workload import Workload, WorkloadFailure
from liteseal.benchmarks.sweeps import sweep
from liteseal.cli import CommandParser
from liteseal.commands import bench_linux
from liteseal.options.config import (
    CONFIG_FLAGS,
    add_config_options,
    get_config_options,
    parse_cycle_count,
    parse_instruction_count,
    parse_skip_count,
    warn_inactive_options,
)
from liteseal.options.environment import add_environment_option
from liteseal.options.output import add_force_option, build_overwrite_policy
from liteseal.options.program import (
    PROGRAM_FLAGS,
    add_program_options,
    build_user_workload,
    has_program_options,
)
from liteseal.options.runner import add_runner_options, create_runner
from liteseal.options.seed import add_seed_list_option
from liteseal.options.usage import allow_only_options, reject_options
from liteseal.support.errors import InputError, LiteSealError, combine_errors
from liteseal.support.notices import print_stderr
from liteseal.support.outputs.policy import OverwritePolicy
from liteseal.support.reports.report import check_report_directory, write_report
from liteseal.support.reports.tables import Column, Table
from liteseal.support.text import escape_single_line

_PAPER_CACHES = "2K,4K,8K,16K"
_MAX_SAMPLING_TRIALS = 1000
# The options that select workloads, and those that affect only the search of a directory.
_SELECTION_FLAGS = ("--suite", "--set", "--only", "--size", "--list", "--env", *PROGRAM_FLAGS)
_SEARCH_FLAGS = (
    "--prepare",
    "--jobs",
    "--script",
    "--write-suite",
    "--force",
    "--max-cycles",
    "--fresh",
    "--out",
    "--sdram-module",
    *CONFIG_FLAGS,
)


def main(argv: Sequence[str]) -> int:
    arguments = _parse_arguments(argv)
    policy = build_overwrite_policy(arguments, ("out", "write_suite"))
    if arguments.linux:
        return bench_linux.run_study(arguments, policy)
    runner = create_runner(arguments)
    suite = Suite.read(arguments.suite) if arguments.suite else None
    size = None if suite or arguments.program else arguments.size or "small"
    study = _build_study(arguments, suite, size)
    if arguments.write_suite:
        check_suite_file(arguments.write_suite, policy)
    elif not arguments.list:
        _check_output_directory(arguments, study, policy)
    selected_workloads, failures = _build_workloads(arguments, study, suite, size)
    if not selected_workloads:
        raise _merge_failures(failures)
    if arguments.list or arguments.write_suite:
        return _list_workloads(selected_workloads, failures, arguments.write_suite, policy)
    _check_output_directory(arguments, study, policy, selected_workloads)
    for failure in failures:
        print_stderr(f"skipping {escape_single_line(failure.subject)}")

    findings = study.run(selected_workloads, runner)
    findings = replace(
        findings,
        size=size,
        set=size and (arguments.set or "programs"),
        failures=[*failures, *findings.failures],
    )
    # If nothing ran, leave any earlier results in place.
    if not any(comparison.runs for comparison in findings.comparisons):
        raise _merge_failures(findings.failures)
    if policy.force:
        policy = policy.with_inputs(_list_accessed_files(findings))
    report_path = write_report(build_report(findings), arguments.out, policy)
    if arguments.throughput or arguments.area or arguments.paper:
        findings = _measure_throughput(findings, area=arguments.area or arguments.paper)
        write_report(build_report(findings), arguments.out, policy)
    _print_findings(findings, all_tables=arguments.details)
    print_stderr(f"report: {report_path}")
    if findings.failures:
        raise _merge_failures(findings.failures)
    return 0


def _parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = CommandParser("bench")
    parser.usage = "%(prog)s [OPTION...] [--suite FILE | DIR [--script NAME] | PROGRAM... [-- ARGS]]"
    parser.epilog = "Give a SoC option several values, like --cache 2K,4K,8K,16K, to sweep it."
    add = parser.add_argument_group("workloads (default: the ten bundled ones)").add_argument
    add(
        "program",
        nargs="*",
        type=Path,
        metavar="PROGRAM",
        help="an ELF, the C or C++ sources of one program, or a directory",
    )
    add("--script", metavar="NAME", help="in a directory, measure what each shell script of this name runs")
    add(
        "--prepare",
        metavar="'SHELL LINE'",
        help="run this in the directory's copy, with the cross tools, before any build",
    )
    add("--suite", type=Path, metavar="FILE", help="a TOML file that lists workloads")
    add("--set", choices=("programs", "memory"), type=str.lower, help="ten programs, or memory-bound loops")
    add("--linux", action="store_true", help=f"Linux's boot and tasks in it: {', '.join(LINUX_NAMES)}")
    add("--only", metavar="A,B", help="only the workloads with these names")
    add("--size", choices=workloads.SIZES, type=str.lower, help="of the bundled workloads (default: small)")
    add("--list", action="store_true", help="show the workloads, and measure nothing")
    add(
        "--write-suite",
        type=Path,
        metavar="FILE",
        help="save a directory's workloads as a suite, and measure nothing",
    )
    add_program_options(add)
    add_environment_option(add)

    add = parser.add_argument_group("study").add_argument
    add("--stock", action="store_true", help="also run unprotected stock LiteX")
    add(
        "--best-baseline",
        action="store_true",
        help="also run an unprotected SoC whose cache has all the on-chip bytes and early restart",
    )
    add(
        "--compare-tag-cache",
        action=argparse.BooleanOptionalAction,
        help="also run without a tag cache (default: only the bundled small and large, outside sweeps)",
    )
    add("--throughput", action="store_true", help="also measure the GCM core alone: cycles against blocks")
    add("--area", action="store_true", help="the same, and synthesise each core for its area")
    add("--paper", action="store_true", help=f"short for --cache {_PAPER_CACHES} --stock --area")
    add_seed_list_option(add, "the inputs and key; several give error bars", workloads.DEFAULT_SEED)
    add(
        "--instructions",
        type=parse_instruction_count,
        metavar="N",
        help="measure only a window of N instructions",
    )
    add(
        "--skip",
        type=parse_skip_count,
        default=0,
        metavar="N",
        help="begin the window N instructions after main",
    )
    add(
        "--sample",
        action="store_true",
        help="estimate long runs from windows, with 95%% confidence intervals",
    )
    add(
        "--validate-sampling",
        type=_parse_trial_count,
        metavar="TRIALS",
        help="run exactly, and compare this many sampled estimates with each run",
    )
    add("--profile", action="store_true", help="attribute the overhead to functions and data")
    add("--max-cycles", type=parse_cycle_count, metavar="N", help="fail a run that exceeds N cycles")
    add("--out", type=Path, metavar="DIR", help="default: build/bench, or build/bench-linux with --linux")
    add("--details", action="store_true", help="print every table of the report")
    add_force_option(parser)
    add_runner_options(parser)
    add_config_options(parser)
    add("--sdram-module", metavar="NAME", help="LiteDRAM's name of an SDR or DDR3 chip, such as MT41K64M16")

    arguments = parser.parse_with_program_args(argv)
    arguments.out = arguments.out or Path("build", "bench-linux" if arguments.linux else "bench")
    if arguments.linux:
        bench_linux.check_options(arguments)
    arguments.directory = next((path for path in arguments.program if path.is_dir()), None)
    if arguments.directory and len(arguments.program) > 1:
        parser.error(
            f"directory {arguments.directory} must be the only PROGRAM: name a common parent, with --only"
        )
    if arguments.directory and (arguments.suite or arguments.args or arguments.stdin):
        parser.error("a directory cannot be used with --suite, --stdin or arguments: use a --script")
    if arguments.script is not None and (not Path(arguments.script).name or arguments.cflags):
        parser.error("--script takes the name of a file, and no --cflags, since Makefiles choose those")
    if not arguments.directory and (
        arguments.script or arguments.write_suite or arguments.prepare is not None
    ):
        named = f"{arguments.program[0]} is not one" if arguments.program else "none is named"
        parser.error(f"--script, --prepare and --write-suite require a directory, and {named}")
    if arguments.program and not arguments.directory and (arguments.suite or arguments.only):
        parser.error("a PROGRAM cannot be used with --suite or --only")
    if arguments.set and (arguments.program or arguments.suite):
        parser.error(
            "--set selects among the bundled workloads, so it cannot be used with a PROGRAM or --suite"
        )
    if not arguments.program and has_program_options(arguments):
        parser.error("--stdin, --dir, --cflags and arguments after -- are for a PROGRAM, and there is none")
    if arguments.set == "memory" and (arguments.instructions or arguments.skip or arguments.profile):
        parser.error("--set memory times its own loops, so it takes no --instructions, --skip or --profile")
    if arguments.list or arguments.write_suite:
        allow_only_options(
            arguments,
            [*_SELECTION_FLAGS, *(_SEARCH_FLAGS if arguments.directory else ["--seed"])],
            f"cannot be used with {'--list' if arguments.list else '--write-suite'}, which measures nothing",
        )
    if arguments.list and not arguments.write_suite:
        reject_options(arguments, ["--force"], "cannot be used with --list, which writes no file")
    if arguments.validate_sampling:
        reason = "cannot be used with --validate-sampling, which samples and simulates only two SoCs"
        reject_options(arguments, ["--sample", "--profile", "--stock", "--best-baseline", "--paper"], reason)
    if arguments.program or arguments.suite:
        reject_options(arguments, ["--size"], "applies only to the bundled workloads")
    return arguments


def _parse_trial_count(text: str) -> int:
    if not text.strip().isdecimal() or not 1 <= int(text) <= _MAX_SAMPLING_TRIALS:
        raise argparse.ArgumentTypeError(f"give a number from 1 to {_MAX_SAMPLING_TRIALS}")
    return int(text)


def _build_study(arguments: argparse.Namespace, suite: Suite | None, size: str | None) -> Study:
    options = {"cache": _PAPER_CACHES} if arguments.paper else {}
    options |= (suite.options if suite else {}) | get_config_options(arguments)
    if arguments.sdram_module is not None:
        options["sdram-module"] = arguments.sdram_module
    configs = sweep(options)
    warn_inactive_options(arguments, configs)
    if arguments.compare_tag_cache and not any(config.memory.onchip_bytes["tags"] for config in configs):
        raise InputError("--compare-tag-cache needs a protected SoC with a tag cache")
    no_tag_cache = arguments.compare_tag_cache
    if no_tag_cache is None:
        is_published_size = size in ("small", "large") and arguments.set != "memory"
        is_published_size &= not arguments.validate_sampling
        no_tag_cache = is_published_size and len(configs) == 1 and configs[0].memory.onchip_bytes["tags"] > 0
    if arguments.best_baseline and not configs[0].protection:
        raise InputError("--best-baseline is compared with the protected SoC, so it needs --protection on")
    if arguments.profile and not configs[0].protection:
        raise InputError("--profile compares with the protected SoC: without one, use liteseal run --profile")
    if arguments.validate_sampling and not configs[0].protection:
        raise InputError("--validate-sampling compares overheads, so it needs --protection on")
    return Study(
        configs,
        arguments.stock or arguments.paper,
        no_tag_cache,
        arguments.seed[0],
        arguments.max_cycles,
        arguments.best_baseline,
        arguments.instructions,
        arguments.skip,
        arguments.profile,
        arguments.sample,
        arguments.validate_sampling,
    )


def _check_output_directory(
    arguments: argparse.Namespace,
    study: Study,
    policy: OverwritePolicy,
    selected_workloads: Sequence[Workload] = (),
) -> None:
    layout = get_layout(
        study,
        dict.fromkeys(workload.name for workload in selected_workloads),
        has_seeds=len(arguments.seed) > 1,
        has_loops=arguments.set == "memory",
        has_throughput=arguments.throughput or arguments.area or arguments.paper,
    )
    check_report_directory(layout, arguments.out, policy)


def _list_accessed_files(findings: Findings) -> set[Path]:
    return {
        comparison.workload.files.cwd / path
        for comparison in findings.comparisons
        for run in comparison.runs.values()
        for path in run.result.paths
    }


def _build_workloads(
    arguments: argparse.Namespace, study: Study, suite: Suite | None, size: str | None
) -> tuple[list[Workload], list[WorkloadFailure]]:
    """Returns the workloads for each seed (only the first when listing), and the build failures."""
    seeds = arguments.seed[:1] if arguments.list or arguments.write_suite else arguments.seed
    user_workloads, failures = ([], []) if size else _build_user_workloads(arguments, study, suite)
    # For a directory, the scripts have already received --env, and may have changed the variables.
    variables = {} if arguments.directory else dict(arguments.env or ())
    selected_workloads = [
        replace(workload, seed=seed, environment={**workload.environment, **variables})
        for seed in seeds
        for workload in (_build_bundled_workloads(arguments, size, seed) if size else user_workloads)
    ]
    return selected_workloads, failures


def _build_bundled_workloads(arguments: argparse.Namespace, size: str, seed: int) -> list[Workload]:
    if arguments.set == "memory":
        return memory_bound.build_workloads(size, seed, arguments.only)
    names = workloads.NAMES if arguments.only is None else select_names(arguments.only, workloads.NAMES)
    return [workloads.build_workload(name, size, seed) for name in names]


def _build_user_workloads(
    arguments: argparse.Namespace, study: Study, suite: Suite | None
) -> tuple[list[Workload], list[WorkloadFailure]]:
    if suite:
        return suite.build_workloads(
            None if arguments.only is None else select_names(arguments.only, suite.names)
        )
    if arguments.directory:
        return _create_directory_search(arguments, study).find_workloads(arguments.only)
    return [_build_program_workload(arguments)], []


def _create_directory_search(arguments: argparse.Namespace, study: Study) -> WorkloadSearch:
    return WorkloadSearch(
        arguments.directory,
        arguments.script,
        dirs=arguments.dir,
        output_directories=[
            arguments.out,
            *([get_files_directory(arguments.write_suite)] if arguments.write_suite else []),
        ],
        cflags=arguments.cflags,
        config=study.get_socs(max(study.configs, key=lambda config: config.layout.data_bytes))[Role.OFF],
        max_cycles=arguments.max_cycles,
        runner=create_runner(arguments),
        prepare=arguments.prepare,
        environment=dict(arguments.env or ()),
    )


def _list_workloads(
    selected_workloads: Sequence[Workload],
    failures: Sequence[WorkloadFailure],
    suite_file: Path | None,
    policy: OverwritePolicy,
) -> int:
    rows = [
        [
            name,
            escape_single_line(shlex.join([workload.command, *workload.args])),
            len(workload.stdin) or None,
        ]
        for workload in selected_workloads
        for name in [loop.name for loop in workload.loops] or [workload.name]
    ]
    columns = [Column("Workload"), Column("Command"), Column("Bytes on\nstandard input", "{:,}")]
    Table(f"{len(rows)} workload{'s' * (len(rows) > 1)}", columns, rows).print()
    if suite_file:
        write_suite(selected_workloads, suite_file, policy)
        print_stderr(f"suite: {suite_file}")
    if failures:
        raise _merge_failures(failures)
    return 0


def _build_program_workload(arguments: argparse.Namespace) -> Workload:
    first_path = arguments.program[0]
    if first_path.suffix.lower() == ".toml":
        raise InputError(f"{first_path} looks like a suite: write --suite {first_path}")
    if str(first_path) in workloads.NAMES and not first_path.exists():
        raise InputError(f"{first_path}: no such file; for the bundled workload, write --only {first_path}")
    return build_user_workload(arguments.program, arguments)


def _measure_throughput(findings: Findings, area: bool) -> Findings:
    try:
        return replace(findings, throughput=throughput.measure_throughput(area))
    except LiteSealError as error:
        return replace(findings, failures=[*findings.failures, WorkloadFailure("the GCM core alone", error)])


def _print_findings(findings: Findings, all_tables: bool) -> None:
    study = findings.study
    selected_tables = ["sweep"] if study.swept_axes else ["overhead", "seeds", "working_sets", "stock"]
    selected_tables += ["functions", "data", "sampling_accuracy"]
    selected_tables += ["throughput"] if study.main_config.protection else ["throughput", "load"]
    for name, table in build_tables(findings).items():
        if all_tables or name.startswith(tuple(selected_tables)):
            table.print()
    for warning in findings.collect_warnings():
        print_stderr(f"warning: {escape_single_line(warning)}")


def _merge_failures(failures: Sequence[WorkloadFailure]) -> LiteSealError:
    return combine_errors([(failure.subject, failure.error) for failure in failures])
