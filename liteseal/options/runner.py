"""Job runner options: where a study's jobs run, and how many in parallel."""

import argparse

from liteseal.sim.jobs.runner import Runner

RUNNER_FLAGS = ("--jobs", "--scheduler", "--fresh")


def add_runner_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("running")
    location = group.add_mutually_exclusive_group()
    location.add_argument("--jobs", "-j", type=int, metavar="N", help="parallel runs (default: one per core)")
    location.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
    group.add_argument("--fresh", action="store_true", help="ignore cached results, and repeat the runs")


def create_runner(arguments: argparse.Namespace) -> Runner:
    return Runner(jobs=arguments.jobs, scheduler=arguments.scheduler, fresh=arguments.fresh)
