"""`liteseal faults` flips random bits of the simulated DRAM, and measures the SoC's time to failure."""

from collections.abc import Sequence
from pathlib import Path

from liteseal.attacks.faults import report
from liteseal.attacks.faults.study import FaultStudy
from liteseal.attacks.runs import DEFAULT_MAX_CYCLES
from liteseal.attacks.scenario import Outcome
from liteseal.attacks.victim import build_bundled_victim
from liteseal.cli import CommandParser
from liteseal.options.config import add_config_options, build_config, parse_cycle_count
from liteseal.options.output import add_force_option, build_overwrite_policy
from liteseal.options.program import add_program_options, build_user_workload, has_program_options
from liteseal.options.runner import add_runner_options, create_runner
from liteseal.options.seed import add_seed_option
from liteseal.support.errors import LiteSealError
from liteseal.support.notices import print_stderr
from liteseal.support.reports.report import check_report_directory, write_report

_MAX_TRIALS = 1000


def main(argv: Sequence[str]) -> int:
    parser = CommandParser("faults")
    add = parser.add_argument
    add("program", nargs="*", type=Path, metavar="PROGRAM", help="(default: one that audits an archive)")
    add_program_options(add)
    add("--rate", type=float, default=25, metavar="R", help="flips per million cycles (default: %(default)s)")
    add("--lives", type=int, default=20, metavar="N", help="trials per SoC (default: %(default)s)")
    add_seed_option(add, "the key and flips", 1, bits=63)
    add(
        "--max-cycles",
        type=parse_cycle_count,
        default=DEFAULT_MAX_CYCLES,
        metavar="N",
        help="clean run limit",
    )
    add("--out", type=Path, default=Path("build/faults"), metavar="DIR", help="default: %(default)s")
    add_force_option(parser)
    add_runner_options(parser)
    add_config_options(parser, without={"protection", "correction", "scrub", "scheme", "tag_bits"})
    arguments = parser.parse_with_program_args(argv)
    if not 1e-6 <= arguments.rate <= 1e6:
        parser.error(f"invalid --rate {arguments.rate:g}: must be from 1e-6 to 1e6")
    if not 1 <= arguments.lives <= _MAX_TRIALS:
        parser.error(f"invalid --lives {arguments.lives}: must be from 1 to {_MAX_TRIALS:,}")
    if has_program_options(arguments) and not arguments.program:
        parser.error("--stdin, --dir, --cflags and arguments after -- are for a PROGRAM")

    config, runner = build_config(arguments), create_runner(arguments)
    policy = build_overwrite_policy(arguments)
    check_report_directory(report.LAYOUT, arguments.out, policy)
    victim = (
        build_user_workload(arguments.program, arguments)
        if arguments.program
        else build_bundled_victim("archive")
    )
    victim.check_fits(config.layout.data_bytes)
    study = FaultStudy(config, victim, arguments.rate, arguments.lives, arguments.seed, arguments.max_cycles)
    results = study.run(runner)
    report_path = write_report(report.build_report(results), arguments.out, policy)
    report.build_table(results).print()
    print_stderr(f"report: {report_path}")
    if any(soc.count_outcomes(Outcome.CORRUPTED) for soc in results.socs):
        raise LiteSealError("a flip corrupted the protected SoC")
    return 0
