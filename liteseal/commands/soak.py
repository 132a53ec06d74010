"""`liteseal soak` tests the memory path alone, under random or adversarial traffic.

Programs seldom reach rare states such as a counter overflow. The soak uses tiny designs in which these are
frequent, and compares every response with a reference model.
"""

import argparse
from collections import Counter

from liteseal.cli import CommandParser
from liteseal.options.config import CONFIG_FLAGS, add_config_options, build_config
from liteseal.options.runner import RUNNER_FLAGS, add_runner_options, create_runner
from liteseal.options.seed import add_seed_option
from liteseal.options.usage import allow_only_options, reject_options
from liteseal.sim.jobs.runner import Job
from liteseal.sim.soak.adversary import measure_max_miss_latency
from liteseal.sim.soak.campaign import INJECTIONS_PER_CHECKPOINT, FaultKind, FaultOutcome, run_campaign
from liteseal.sim.soak.traffic import DESIGNS, run_soak
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.reports.tables import Column, Table

_COUNTER_NAMES = ("operations", "cycles", "fills", "seals", "overflows", "corrections", "flushes", "resets")
_MAX_COUNT = 10**9
_CHECKPOINTS_PER_JOB = 200
_NON_MEMORY_OPTIONS = ("accelerators", "sm2", "sm4_rounds", "ascon_rounds", "cpu", "assessment")


def main(argv: list[str]) -> int:
    parser = CommandParser("soak")
    parser.add_argument(
        "--operations", type=int, metavar="N", help="in all (default: a million; 5000 for --latency)"
    )
    parser.add_argument(
        "--width", type=int, action="append", choices=DESIGNS, help="of the DRAM port (default: each)"
    )
    add_seed_option(parser.add_argument, "the traffic and the keys", 1)
    mode_group = parser.add_mutually_exclusive_group()
    mode_group.add_argument(
        "--injections", type=int, metavar="N", help="instead, tamper N times, half of them with correction"
    )
    mode_group.add_argument(
        "--latency",
        action="store_true",
        help="instead, check the worst-case miss latency of a SoC configuration",
    )
    add_runner_options(parser)
    add_config_options(parser, without=_NON_MEMORY_OPTIONS)
    arguments = parser.parse_args(argv)
    for name in ("operations", "injections"):
        if (count := getattr(arguments, name)) is not None and not 1 <= count <= _MAX_COUNT:
            raise InputError(f"invalid --{name} {count}: must be from 1 to {_MAX_COUNT:,}")
    if not arguments.latency:
        reject_options(arguments, CONFIG_FLAGS, "needs --latency: the soak uses fixed tiny designs")
    if arguments.injections:
        allow_only_options(
            arguments,
            ["--injections", "--seed", *RUNNER_FLAGS],
            "cannot be used with --injections, which has fixed designs",
        )
    if arguments.latency:
        _check_latency(arguments)
    elif arguments.injections:
        _run_campaign(arguments)
    else:
        _run_soak(arguments)
    return 0


def _run_soak(arguments: argparse.Namespace) -> None:
    widths = arguments.width or list(DESIGNS)
    operations_per_width = -(-(arguments.operations or 1_000_000) // len(widths))
    jobs = [
        Job(f"{width}-bit port", run_soak, (DESIGNS[width], operations_per_width, arguments.seed))
        for width in widths
    ]
    finished = create_runner(arguments).run(jobs, "soaking")
    counts = {finished_job.job.name: finished_job.value for finished_job in finished if finished_job.value}
    total = sum(counts.values(), Counter[str]())
    Table(
        "Random traffic beside the model",
        [Column("Design"), *(Column(name.capitalize(), "{:,}") for name in _COUNTER_NAMES)],
        [[design, *(counter[name] for name in _COUNTER_NAMES)] for design, counter in counts.items()],
        footer=["all", *(total[name] for name in _COUNTER_NAMES)],
    ).print()
    if failures := [
        f"{finished_job.job.name}: {finished_job.error}" for finished_job in finished if finished_job.error
    ]:
        raise LiteSealError(f"with --seed {arguments.seed}, " + "; ".join(failures))
    print("No mismatch, no false alarm, no hang, and no nonce sealed twice.")


def _run_campaign(arguments: argparse.Namespace) -> None:
    injection_counts = {False: arguments.injections // 2, True: -(-arguments.injections // 2)}
    jobs: dict[bool, list[Job[Counter[tuple[FaultKind, FaultOutcome]]]]] = {}
    for correction, count in injection_counts.items():
        checkpoints = range(-(-count // INJECTIONS_PER_CHECKPOINT))
        jobs[correction] = [
            Job(
                f"correction {_format_on_off(correction)}, "
                f"from injection {first_checkpoint * INJECTIONS_PER_CHECKPOINT}",
                run_campaign,
                (
                    correction,
                    checkpoints[first_checkpoint : first_checkpoint + _CHECKPOINTS_PER_JOB],
                    count,
                    arguments.seed,
                ),
            )
            for first_checkpoint in checkpoints[::_CHECKPOINTS_PER_JOB]
        ]
    finished = create_runner(arguments).run([*jobs[False], *jobs[True]], "injecting")
    results = {finished_job.job.name: finished_job.get_value() for finished_job in finished}
    counters = {
        correction: sum(
            (results[job.name] for job in jobs[correction]), Counter[tuple[FaultKind, FaultOutcome]]()
        )
        for correction in jobs
    }
    total = {
        outcome: sum(counter[fault, outcome] for counter in counters.values() for fault in FaultKind)
        for outcome in FaultOutcome
    }
    Table(
        "Injections into the memory path",
        [
            Column("Correction"),
            Column("Fault"),
            *(Column(outcome.capitalize(), "{:,}") for outcome in FaultOutcome),
        ],
        [
            [_format_on_off(correction), fault, *(counter[fault, outcome] for outcome in FaultOutcome)]
            for correction, counter in counters.items()
            for fault in FaultKind
        ],
        footer=["all", "", *total.values()],
    ).print()
    if total[FaultOutcome.CORRUPTED] or total[FaultOutcome.FALSE_ALARM]:
        raise LiteSealError(f"with --seed {arguments.seed}, a read was wrong or an error was not corrected")


def _format_on_off(enabled: bool) -> str:
    return "on" if enabled else "off"


def _check_latency(arguments: argparse.Namespace) -> None:
    config = build_config(arguments)
    cases = {"no overflow": False, "overflows": True} if config.protection else {"unprotected": False}
    jobs = [
        Job(
            f"{width}-bit port, {case}",
            measure_max_miss_latency,
            (config.replace(port_bits=width).memory, overflows, arguments.operations or 5000, arguments.seed),
        )
        for width in arguments.width or [config.port_bits]
        for case, overflows in cases.items()
    ]
    results = {
        finished_job.job.name: finished_job.get_value()
        for finished_job in create_runner(arguments).run(jobs, "measuring latency")
    }
    Table(
        "Worst-case miss latency, in cycles",
        [
            Column("Case"),
            Column("Bound"),
            *(Column(name, "{:,}") for name in ("P here", "Bound here", "Longest seen")),
        ],
        [
            [
                name,
                f"{measurement.bound.cycles:,} + {measurement.bound.transfers:,} P",
                measurement.transfer_cycles,
                measurement.bound_cycles,
                measurement.max_observed_cycles,
            ]
            for name, measurement in results.items()
        ],
        note="P is the longest that DRAM takes to read or write 16 bytes.",
    ).print()
    if any(measurement.max_observed_cycles > measurement.bound_cycles for measurement in results.values()):
        raise LiteSealError("a miss took longer than its bound")
