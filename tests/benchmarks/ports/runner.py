"""Compiles and runs C source text on a SoC with additional cores."""

import tempfile
from pathlib import Path

from liteseal.benchmarks.ports import study
from liteseal.sim.runs import Observer
from liteseal.sim.verilator.model import build_observer

_PRELUDE = "#include <liteseal.h>\n#include <stdio.h>\n#include <stdlib.h>\n"


def run_source(text, *args, tamper=False, **options):
    """Run the C program `text`. With `tamper`, `liteseal_mark_at` corrupts the DRAM line at its address."""
    if tamper:
        options["observer"] = Observer(build_observer([Path(__file__).with_name("corruptor.cpp")]))
    with tempfile.TemporaryDirectory() as directory:
        source = Path(directory, "test.c")
        source.write_text(_PRELUDE + text)
        return study.run_program(source, *args, **options)
