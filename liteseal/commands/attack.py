"""`liteseal attack` runs scenarios, passive checks and random campaigns on the simulated DRAM.

It fails on an unexpected outcome, or if the protected SoC leaks or is corrupted, so it can serve as a test.
The implementation is in `liteseal.attacks`.
"""

import argparse
import contextlib
import secrets
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from liteseal.attacks.campaign import MAX_INJECTIONS, Campaign, CampaignResult
from liteseal.attacks.export import check_export_directory, export_injection
from liteseal.attacks.lab import Finding, ScenarioCase, prepare_cases, run_cases
from liteseal.attacks.passive import run_passive_checks
from liteseal.attacks.report import AttackReport, get_layout
from liteseal.attacks.runs import DEFAULT_MAX_CYCLES
from liteseal.attacks.scenario import (
    Outcome,
    find_scenario,
    list_linux_scenarios,
    list_scenarios,
    read_scenario,
)
from liteseal.attacks.victim import CAMPAIGN_VICTIMS, build_bundled_victim
from liteseal.benchmarks import workloads
from liteseal.benchmarks.programs.suites import Suite, select_names
from liteseal.benchmarks.programs.workload import Workload
from liteseal.cli import CommandParser
from liteseal.firmware.toolchain.gcc import CXX_SUFFIXES
from liteseal.options.config import (
    add_config_options,
    get_config_options,
    parse_cycle_count,
    warn_inactive_options,
)
from liteseal.options.output import add_force_option, build_overwrite_policy
from liteseal.options.program import (
    PROGRAM_FLAGS,
    add_program_options,
    build_user_workload,
    has_program_options,
)
from liteseal.options.runner import add_runner_options, create_runner
from liteseal.options.seed import add_seed_option
from liteseal.options.usage import allow_only_options, reject_options
from liteseal.sim.jobs.runner import Runner
from liteseal.sim.verilator.trace_file import get_trace_file, stage_trace
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.notices import print_stderr
from liteseal.support.outputs.policy import OverwritePolicy
from liteseal.support.reports.report import check_report_directory, write_report
from liteseal.support.reports.tables import Column, Table
from liteseal.support.text import escape_unprintable, split_comma_list

_USAGE = """%(prog)s [OPTION...] [SCENARIO...]
       %(prog)s --campaign N [OPTION...] [WORKLOAD... | SCENARIO... | PROGRAM... [-- ARGS]]"""
_MAX_EXPORTED_ESCAPES = 20


def main(argv: Sequence[str]) -> int:
    arguments = _parse_arguments(argv)
    if arguments.list:
        bundled = list_scenarios() | list_linux_scenarios()
        rows = [(name, read_scenario(path).value.name) for name, path in bundled.items()]
        Table("The catalogue", [Column("Name"), Column("Scenario")], rows).print()
        return 0
    runner = create_runner(arguments)
    suite = Suite.read(arguments.suite) if arguments.suite else None
    seed = secrets.randbits(32) if arguments.seed is None else arguments.seed
    report = AttackReport(_build_config(arguments, suite), seed)
    warn_inactive_options(arguments, [report.config])
    run_default_set = not (arguments.names or arguments.campaign or arguments.passive)
    scenario_paths = list(list_scenarios().values()) if run_default_set else _find_scenarios(arguments)
    output_directory, policy = arguments.out, build_overwrite_policy(arguments, ("out", "trace"))
    if arguments.export:
        check_export_directory(arguments.export, output_directory, policy)
    else:
        layout = get_layout(
            has_scenarios=bool(scenario_paths),
            has_passive=run_default_set or arguments.passive,
            has_campaign=bool(arguments.campaign),
        )
        check_report_directory(layout, output_directory, policy)
    traces = _get_trace_paths(arguments.trace, scenario_paths, output_directory)
    for trace in filter(None, traces):
        get_trace_file(trace, policy).check()
    cases = prepare_cases(scenario_paths, get_config_options(arguments))
    victims = _build_victims(arguments, cases, suite) if arguments.campaign else []
    for victim in victims:
        victim.check_fits(report.config.layout.data_bytes)

    findings, errors = _run_traced_cases(cases, runner, report.seed, arguments.max_cycles, traces, policy)
    report = replace(report, findings=findings)
    if errors:
        if findings:
            _publish_report(report, output_directory, policy)
        raise errors[0]
    if run_default_set or arguments.passive:
        report = replace(report, passive=run_passive_checks(report.config, report.seed, runner))
    if victims:
        campaign = Campaign(victims, report.config, report.seed, runner, arguments.max_cycles)
        if arguments.export:
            _export_injections(
                campaign.run(arguments.export), report, output_directory, policy, arguments.export
            )
            return 0
        result = campaign.run(range(arguments.campaign))
        _export_injections(
            result, report, output_directory, policy, result.escaped_numbers[:_MAX_EXPORTED_ESCAPES]
        )
        report = replace(report, campaign=result)

    _publish_report(report, output_directory, policy)
    if failures := report.list_failures():
        raise LiteSealError("\n  ".join(map(escape_unprintable, failures)))
    return 0


def _run_traced_cases(
    cases: Sequence[ScenarioCase],
    runner: Runner,
    seed: int,
    max_cycles: int,
    traces: Sequence[Path | None],
    policy: OverwritePolicy,
) -> tuple[list[Finding], list[LiteSealError]]:
    with contextlib.ExitStack() as resources:
        staged_traces = [resources.enter_context(stage_trace(trace, policy)) for trace in traces]
        findings, errors = run_cases(cases, runner, seed, max_cycles, staged_traces)
    final_paths = dict(zip(staged_traces, traces, strict=True))
    return [replace(finding, trace=final_paths[finding.trace]) for finding in findings], errors


def _publish_report(report: AttackReport, output_directory: Path, policy: OverwritePolicy) -> None:
    report_path = write_report(report.build_report(), output_directory, policy)
    for table in report.build_tables().values():
        table.print()
    print_stderr(f"report: {report_path} (seed {report.seed})")


def _parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = CommandParser("attack")
    parser.usage = _USAGE
    add = parser.add_argument_group("scenarios (default: the catalogue and the passive checks)").add_argument
    add("names", nargs="*", metavar="SCENARIO", help="a TOML file, or a name from --list")
    add("--list", action="store_true", help="print the catalogue")
    add("--passive", action="store_true", help="check a bus recording and a DRAM dump for leaks")
    add("--trace", nargs="?", const="", metavar="FILE.fst", help="a waveform around each scenario's events")

    add = parser.add_argument_group("campaigns (default victims: two short ones)").add_argument
    add("--campaign", type=int, metavar="N", help="make N random injections")
    add(
        "--export",
        type=_parse_injection_numbers,
        metavar="A,B",
        help="only write these injections as scenario files",
    )
    add("--only", metavar="A,B", help="victims: these bundled workloads, or these of --suite")
    add(
        "--size", choices=workloads.SIZES, type=str.lower, help="victims: the bundled workloads, at this size"
    )
    add("--suite", type=Path, metavar="FILE", help="victims: the workloads of a suite file")
    add_program_options(add)

    add = parser.add_argument
    # An exported scenario stores the seed as a TOML integer, which is signed.
    add_seed_option(add, "the key and the injections", bits=63)
    add(
        "--max-cycles",
        type=parse_cycle_count,
        default=DEFAULT_MAX_CYCLES,
        metavar="N",
        help="cycle limit of a clean run (default: %(default)s)",
    )
    add("--out", type=Path, default=Path("build/attack"), metavar="DIR", help="default: %(default)s")
    add_force_option(parser)
    add_runner_options(parser)
    add_config_options(parser, without={"protection"})

    arguments = parser.parse_with_program_args(_normalize_trace_flag(argv))
    _validate_arguments(parser, arguments)
    return arguments


def _normalize_trace_flag(argv: Sequence[str]) -> list[str]:
    """Rewrites `--trace` as `--trace=` unless an .fst path follows, so that it consumes no scenario name."""
    normalized_argv = list(argv)
    for index, (argument, next_argument) in enumerate(pairwise([*argv, ""])):
        if argument == "--":
            break
        if argument == "--trace" and not next_argument.lower().endswith(".fst"):
            normalized_argv[index] = "--trace="
    return normalized_argv


def _parse_injection_numbers(text: str) -> list[int]:
    items = split_comma_list(text)
    if not all(item.isdecimal() for item in items):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of injections, like 17 or 17,42")
    return sorted(set(map(int, items)))


def _validate_arguments(parser: CommandParser, arguments: argparse.Namespace) -> None:
    if arguments.list:
        allow_only_options(arguments, ["--list"], "cannot be used with --list, which runs nothing")
        if arguments.names:
            parser.error("--list prints the whole catalogue, and takes no SCENARIO")
    if arguments.campaign is None:
        reject_options(
            arguments, ["--export", "--only", "--size", "--suite", *PROGRAM_FLAGS], "requires --campaign"
        )
        if arguments.passive and not arguments.names:
            reject_options(arguments, ["--max-cycles"], "is for scenarios and campaigns, not for --passive")
    elif not 0 < arguments.campaign <= MAX_INJECTIONS:
        parser.error(f"invalid --campaign {arguments.campaign}: must be from 1 to {MAX_INJECTIONS:,}")
    if arguments.export and (arguments.seed is None or arguments.export[-1] >= arguments.campaign):
        parser.error(f"--export takes numbers from 0 to {arguments.campaign - 1}, and the campaign's --seed")
    if has_program_options(arguments) and not _get_program_paths(arguments):
        parser.error("--stdin, --dir, --cflags and arguments after -- are for the PROGRAM of a campaign")
    if arguments.export:
        reject_options(arguments, ["--passive"], "cannot be used with --export, which writes no report")
    if arguments.suite and not any(map(_is_workload, arguments.names)):
        reject_options(arguments, ["--size"], "is for the bundled workloads, not for those of --suite")


def _build_config(arguments: argparse.Namespace, suite: Suite | None) -> SoCConfig:
    cli_options = get_config_options(arguments)
    suite_options = suite.options if suite else {}
    for name, text in suite_options.items():
        if "," in text and name not in (*cli_options, "protection"):
            raise InputError(
                f"{arguments.suite} sweeps {name}, and a campaign has one SoC: choose with --{name}"
            )
    return SoCConfig().with_options(suite_options | cli_options | {"protection": "on"})


def _is_scenario(name: str) -> bool:
    return name.lower().endswith(".toml") or (
        name in list_scenarios() | list_linux_scenarios() and not Path(name).is_file()
    )


def _is_workload(name: str) -> bool:
    return name in workloads.NAMES and not Path(name).is_file()


def _get_program_paths(arguments: argparse.Namespace) -> list[Path]:
    names = arguments.names if arguments.campaign else []
    return [Path(name) for name in names if not _is_scenario(name) and not _is_workload(name)]


def _find_scenarios(arguments: argparse.Namespace) -> list[Path]:
    if arguments.campaign:
        return [find_scenario(name) for name in arguments.names if _is_scenario(name)]
    for name in arguments.names:
        if Path(name).suffix in (".c", *CXX_SUFFIXES, ".elf") or _is_workload(name):
            raise InputError(f"{name} is a program, not a scenario: name it in one, or add --campaign N")
    return [find_scenario(name) for name in arguments.names]


def _build_victims(
    arguments: argparse.Namespace, cases: Sequence[ScenarioCase], suite: Suite | None
) -> list[Workload]:
    victims = list({case.victim.cache_key: case.victim for case in cases}.values())
    if paths := _get_program_paths(arguments):
        victims.append(build_user_workload(paths, arguments))
    names = list(filter(_is_workload, arguments.names))
    if suite:
        suite_workloads, failures = suite.build_workloads(
            None if arguments.only is None else select_names(arguments.only, suite.names)
        )
        if failures:
            raise failures[0].error
        victims += suite_workloads
    elif arguments.only is not None:
        names += select_names(arguments.only, workloads.NAMES)
    elif arguments.size and not names:
        names = list(workloads.NAMES)
    victims += [workloads.build_workload(name, arguments.size or "tiny") for name in dict.fromkeys(names)]
    return victims or [build_bundled_victim(name) for name in CAMPAIGN_VICTIMS]


def _get_trace_paths(
    file: str | None, scenario_paths: Sequence[Path], output_directory: Path
) -> list[Path | None]:
    if file is None:
        return [None] * len(scenario_paths)
    if not scenario_paths:
        raise InputError("--trace is for scenarios: write an injection as one with --export")
    if file and len(scenario_paths) == 1:
        return [Path(file)]
    stems = [path.stem for path in scenario_paths]
    unique_stems = [
        stem if stems.count(stem) == 1 else f"{stem}-{number}" for number, stem in enumerate(stems, 1)
    ]
    return [
        Path(f"{file[: -len('.fst')]}-{stem}.fst") if file else output_directory / f"{stem}.fst"
        for stem in unique_stems
    ]


def _export_injections(
    result: CampaignResult,
    report: AttackReport,
    output_directory: Path,
    policy: OverwritePolicy,
    numbers: Sequence[int],
) -> None:
    for injection, protected, unprotected in result.iter_rows():
        if injection.number in numbers:
            # Expect detection, so that the scenario of an escape fails until the design is fixed.
            expected = Outcome.DETECTED if protected.outcome is Outcome.CORRUPTED else protected.outcome
            print(
                export_injection(
                    injection,
                    (expected, unprotected.outcome),
                    report.config,
                    report.seed,
                    output_directory,
                    policy,
                )
            )
