"""The training run for g++'s profile-guided optimisation of a model.

The model is then recompiled with that profile. This affects simulation speed, never simulated timing.
"""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.runs import Run
from liteseal.sim.verilator.settings import build_run_settings
from liteseal.soc.config import SoCConfig
from liteseal.support import tools

SOURCE = Path(__file__).with_suffix(".c")
_MAX_CYCLES = 1_000_000


def run_training(config: SoCConfig, build_command: Callable[[Mapping[str, object]], list[str]]) -> None:
    """Run the training program. `build_command` maps settings to the instrumented simulator's command."""
    elf = compile_program([SOURCE.name], cwd=SOURCE.parent)
    with tempfile.TemporaryDirectory(prefix="liteseal-") as directory_name:
        directory = Path(directory_name)
        request = Run(elf, cwd=directory, seed=1, max_cycles=_MAX_CYCLES)
        tools.run_command(build_command(build_run_settings(config, request, Program.read(elf), directory)))
