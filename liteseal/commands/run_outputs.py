"""The output files that `liteseal run` and `liteseal linux` have in common."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from liteseal.options.output import build_overwrite_policy, reject_unused_force
from liteseal.sim.runs import Result
from liteseal.sim.verilator.dump_directory import get_dump_directory
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError
from liteseal.support.outputs.file import OutputFile
from liteseal.support.outputs.policy import OverwritePolicy
from liteseal.support.result_kinds import load_result_file


def check_run_outputs(arguments: argparse.Namespace, outputs: Sequence[str]) -> OverwritePolicy:
    """Checks `--stats` and `--dump`, and returns the policy for all the options in `outputs`."""
    reject_unused_force(arguments, outputs)
    policy = build_overwrite_policy(arguments, outputs)
    if arguments.stats:
        _get_stats_file(arguments.stats, policy).check()
    if arguments.dump:
        get_dump_directory(arguments.dump, policy).check()
    paths = {name: os.path.realpath(path) for name in outputs if (path := getattr(arguments, name))}
    for name in {"stats", "trace", "flash_state"} & paths.keys():
        if other_name := next(
            (other for other in paths if other != name and paths[other] == paths[name]), None
        ):
            flags = f"--{name} and --{other_name}".replace("_", "-")
            raise InputError(f"{flags} both name {getattr(arguments, name)}")
    return policy


def write_stats(
    arguments: argparse.Namespace,
    policy: OverwritePolicy,
    result: Result,
    config: SoCConfig,
    simulator: str = "verilator",
) -> None:
    """Writes the file of `--stats`, if there is one. A file that the program used counts as an input."""
    if arguments.stats:
        # Imported here, since pydantic would slow the start of every run.
        from liteseal.sim.stats import RunStats

        stats = RunStats.from_result(result, config, simulator, arguments.seed)
        _get_stats_file(arguments.stats, policy.with_inputs(result.paths)).write(stats.format_json())


def _get_stats_file(path: Path, policy: OverwritePolicy) -> OutputFile:
    return OutputFile(
        path, "a file of --stats", lambda file: load_result_file(file).get("kind") == "stats", policy
    )
