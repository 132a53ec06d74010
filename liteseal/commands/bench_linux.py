"""`liteseal bench --linux` measures the overhead of protection under Linux."""

import argparse

from liteseal.benchmarks.linux import report
from liteseal.benchmarks.linux.study import LinuxStudy
from liteseal.benchmarks.linux.workloads import NAMES
from liteseal.benchmarks.programs.suites import select_names
from liteseal.benchmarks.sweeps import sweep
from liteseal.firmware.linux.payload import select_linux_cpu
from liteseal.options.config import CONFIG_FLAGS, get_config_options, warn_inactive_options
from liteseal.options.runner import create_runner
from liteseal.options.usage import allow_only_options
from liteseal.support.errors import InputError
from liteseal.support.notices import print_stderr
from liteseal.support.outputs.policy import OverwritePolicy
from liteseal.support.reports.report import check_report_directory, write_report

_FLAGS = (
    "--linux",
    "--only",
    "--size",
    "--seed",
    "--max-cycles",
    "--out",
    "--force",
    "--jobs",
    "--scheduler",
    "--fresh",
)


def check_options(arguments: argparse.Namespace) -> None:
    allow_only_options(arguments, [*_FLAGS, *CONFIG_FLAGS], "cannot be used with --linux")
    if arguments.program or arguments.args:
        raise InputError("--linux has its own workloads, and takes no PROGRAM or ARGS")
    if len(arguments.seed) > 1:
        raise InputError("--linux takes only one --seed")


def run_study(arguments: argparse.Namespace, policy: OverwritePolicy) -> int:
    runner = create_runner(arguments)
    configs = tuple(dict.fromkeys(map(select_linux_cpu, sweep(get_config_options(arguments)))))
    warn_inactive_options(arguments, configs)
    names = NAMES if arguments.only is None else select_names(arguments.only, NAMES)
    check_report_directory(report.LAYOUT, arguments.out, policy)
    study = LinuxStudy(configs, names, arguments.size or "small", arguments.seed[0], arguments.max_cycles)
    results = study.run(runner)
    report_path = write_report(report.build_report(results), arguments.out, policy)
    for table in report.build_tables(results):
        table.print()
    print_stderr(f"report: {report_path}")
    return 0
