"""Helpers that build steps and victims, and run them."""

from pathlib import Path

from liteseal.attacks.lab import run_scenario
from liteseal.attacks.runs import VictimSetup
from liteseal.attacks.scenario import Step
from liteseal.benchmarks.programs.snapshots import Snapshot
from liteseal.benchmarks.programs.workload import Workload
from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.soc.config import SoCConfig

PROTECTED = SoCConfig()
UNPROTECTED = PROTECTED.replace(protection=False)


def make_step(at, do, target=None, **keys):
    """Builds a step. `at` is a mark number or a trigger table. Python keywords in `keys` end in `_`."""
    table = {"at": {"mark": at} if isinstance(at, int) else at, "do": do}
    table |= {} if target is None else {"target": target}
    return Step.model_validate(table | {key.rstrip("_"): value for key, value in keys.items()})


def build_victim(name, *args):
    """Compiles `name`.c in this directory into a workload with `args`."""
    elf = compile_program([f"{name}.c"], cwd=Path(__file__).parent)
    return Workload(name, elf.read_bytes(), name, tuple(map(str, args)), Snapshot.from_files({}))


def run_attack(config, workload, *steps):
    return run_scenario(VictimSetup(config, workload, seed=1), steps)
