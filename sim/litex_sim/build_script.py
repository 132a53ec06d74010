"""Runs `litex_sim --with-sdram` as far as its build script: `python -m liteseal.sim.litex_sim.build_script`.

Adds two things to its SoC: the `features` page that LiteSeal programs read, and a cycle counter. Any byte on
the console prints the counter and ends the simulation.
"""

import logging
import struct
import sys
from pathlib import Path
from typing import Any

from migen import Display, Finish, If, Signal

from liteseal.soc.adapter.baseline_sim import run_litex_sim
from liteseal.soc.address_map import CSR_PAGES
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.soc.features import Features
from liteseal.soc.processor import DEFAULT_PROCESSOR

# lui t0, MAIN_RAM_BASE; jr t0. The program is in the SDRAM model from the start.
_ROM = struct.pack("<8I", MAIN_RAM_BASE | 0x2B7, 0x00028067, *[0] * 6)
# Large enough to give each bank a file of initial contents.
_PLACEHOLDER_IMAGE = bytes(range(256)) * 64


def _extend_soc(soc: Any) -> None:
    config = SoCConfig(stock=True, protection=False, accelerators=())
    soc.features = Features(config, soc.cpu.dbus, trng=False)
    cycles = Signal(48)
    soc.sync += cycles.eq(cycles + 1)
    soc.sync += If(soc.uart.sink.valid, Display("[cycles %d]", cycles), Finish())


def main() -> None:
    logging.basicConfig(level=logging.ERROR)
    Path("rom.bin").write_bytes(_ROM)
    Path("image.bin").write_bytes(_PLACEHOLDER_IMAGE)
    arguments = [
        *("--with-sdram", "--cpu-variant", DEFAULT_PROCESSOR.variant, "--output-dir", ".", "--no-compile"),
        *("--integrated-rom-init", "rom.bin", "--sdram-init", "image.bin", *sys.argv[1:]),
    ]
    run_litex_sim(arguments, CSR_PAGES, _extend_soc)


if __name__ == "__main__":
    main()
