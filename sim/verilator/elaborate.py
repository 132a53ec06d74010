"""Generates a simulated SoC's Verilog: run `python -m liteseal.sim.verilator.elaborate JSON`.

It runs as a separate process in an empty directory, because Migen has global state, and LiteX imports
modules from the working directory.
"""

import json
import logging
import re
import runpy
import sys
from pathlib import Path

from liteseal.firmware.toolchain.bios import write_headers
from liteseal.sim.verilator.system import TOP_MODULE, SimulatedSoC
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import LiteSealError

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_INITIAL_BLOCK = re.compile(r"^  initial begin\n.*?^  end$", re.DOTALL | re.MULTILINE)
_ZERO_WORD = re.compile(r"^ *\S+ ?\[\d+\] = \d+'h0+;\n", re.MULTILINE)
_MEMORY_FILE = re.compile(r'\$readmemh\("(.+?)", (\w+)\);')


def _simplify_verilog(verilog: str) -> str:
    # Comments contain dates, and VexRiscv's prevent Verilator from inlining it. Memories start as zeros
    # anyway, and a statement for each word takes seconds to compile.
    return _INITIAL_BLOCK.sub(lambda block: _ZERO_WORD.sub("", block[0]), _COMMENT.sub("", verilog))


def write_gateware(
    config: SoCConfig, directory: Path, *, gated_clocks: bool, soc_class: type = SimulatedSoC
) -> None:
    """Write verilog/, the BIOS's headers/ and the harness's settings (description.json) to `directory`."""
    soc = soc_class(config, gated_clocks=gated_clocks)
    write_headers(soc, directory / "headers")
    converted = soc.to_verilog()

    def inline_memory_file(memory: re.Match[str]) -> str:
        words = converted.data_files[memory[1]].split()
        return " ".join(f"{memory[2]}[{index}] = 'h{word};" for index, word in enumerate(words))

    sources = {Path(path).name: Path(path).read_text() for path, *_ in soc.platform.sources}
    # The model without gated clocks is the reference for the fast one, so its sources stay unmodified.
    if gated_clocks:
        sources = {name: _simplify_verilog(text) for name, text in sources.items()}
    sources[f"{TOP_MODULE}.v"] = _simplify_verilog(
        _MEMORY_FILE.sub(inline_memory_file, converted.main_source)
    )
    (directory / "verilog").mkdir()
    for name, text in sources.items():
        (directory / "verilog" / name).write_text(text)
    settings = soc.dram.geometry | soc.dram.timing_rules
    settings |= {"counters": ",".join(soc.counter_names), "clock-hz": config.clock_hz}
    (directory / "description.json").write_text(json.dumps(settings))


def main(description: str) -> int:
    config, gated_clocks, *subclass = json.loads(description)
    soc_class = runpy.run_path(subclass[0])[subclass[1]] if subclass else SimulatedSoC
    logging.basicConfig(level=logging.ERROR)
    try:
        write_gateware(SoCConfig(**config), Path(), gated_clocks=gated_clocks, soc_class=soc_class)
    except LiteSealError as error:
        print(error)
        return error.exit_status
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
