"""Builds victims: the programs that run while DRAM is tampered with.

A victim is a `Workload`, as in the overhead study, so any program that can be measured can also be attacked.
It is built from a bundled C file or from the keys of a scenario.
"""

import os
from functools import lru_cache
from pathlib import Path

from liteseal.attacks.scenario import VICTIMS_DIRECTORY, Scenario
from liteseal.benchmarks.programs.file_cache import read_input
from liteseal.benchmarks.programs.snapshots import Snapshot
from liteseal.benchmarks.programs.suites import build_program_workload
from liteseal.benchmarks.programs.workload import Workload
from liteseal.firmware.toolchain.compiler import compile_program, load_program
from liteseal.firmware.toolchain.program import Program
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError
from liteseal.support.toml import Document

# Each runs for under 50,000 cycles, and continuously reads and writes DRAM.
CAMPAIGN_VICTIMS = ("ledger", "search")


def build_bundled_victim(name: str) -> Workload:
    elf = compile_program([f"{name}.c"], cwd=VICTIMS_DIRECTORY)
    return Workload(name, elf.read_bytes(), name, (), Snapshot.from_files({}))


def build_scenario_victim(document: Document[Scenario], config: SoCConfig) -> Workload:
    scenario, scenario_directory = document.value, document.path.parent
    for path in scenario.program:
        document.resolve_path(path, "program")
    cwd = document.resolve_path(scenario.cwd, "cwd", is_directory=True)
    dirs = [document.resolve_path(name, "dirs", is_directory=True) for name in scenario.dirs]
    stdin = scenario.stdin and document.resolve_path(scenario.stdin, "stdin")
    key = "program"
    try:
        program = load_program(
            [*map(os.path.expanduser, scenario.program)], scenario.cflags, cwd=scenario_directory
        )
        program.check_fits(config.layout.data_bytes, scenario.program[0])
        key = "stdin"
        content = read_input(stdin) if stdin else b""
        key = "args"
        return build_program_workload([program.path], scenario.args, stdin=content, cwd=cwd, dirs=dirs)
    except InputError as error:
        raise document.create_error(str(error), key) from None
    except OSError as error:
        raise document.create_error(
            f"{key} names a file, and {error.filename}: {error.strerror}", key
        ) from None


def get_program(victim: Workload) -> Program:
    return _parse_program(victim.command, victim.elf)


@lru_cache(maxsize=16)
def _parse_program(name: str, elf: bytes) -> Program:
    return Program(Path(name), elf)
