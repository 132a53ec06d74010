"""Runs C on the simulated SoC, for tests."""

import tempfile
from pathlib import Path

from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.sim import verilator
from liteseal.sim.runs import Observer, Run
from liteseal.soc.config import SoCConfig

EXAMPLES = Path(__file__).parents[2] / "examples"
PROTECTED, UNPROTECTED = SoCConfig(), SoCConfig(protection=False)
_PRELUDE = "#include <liteseal.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <string.h>\n"


def compile_source(source):
    """Compile `source`: the path of a C file, or C text to which common includes are prepended."""
    if isinstance(source, Path):
        return compile_program([source.name], cwd=source.parent)
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "test.c").write_text(f"{_PRELUDE}#line 1\n{source}")
        return compile_program(["test.c"], cwd=Path(directory))


def create_stuck_bit_observer(start_offset):
    """Return an observer that models one stuck DRAM data line in the MiB from `start_offset`."""
    source = Path(__file__).with_name("verilator") / "stuck_bit.cpp"
    return Observer(verilator.build_observer([source]), str(start_offset))


def run_source(source, config=PROTECTED, *, gated_clocks=True, **options):
    options = {"seed": 1, "max_cycles": 2_000_000} | options
    return verilator.run(config, Run(compile_source(source), **options), gated_clocks=gated_clocks)
