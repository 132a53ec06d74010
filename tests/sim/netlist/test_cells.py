"""The block RAM and multiplier models match Yosys's mapping to those cells."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from liteseal.boards.netlist import Netlist
from liteseal.sim.netlist.session import compile_netlist
from liteseal.soc.fpga.ecp5 import ECP5
from liteseal.soc.fpga.family import YOSYS
from liteseal.support import tools

HERE = Path(__file__).parent


def extract_bits(value, offset, width):
    return value >> offset & (1 << width) - 1


class Ram:
    def __init__(self, width, address_bits, lane=None):
        self.width, self.lane, self.out = width, lane or width, 0
        self.words = [
            extract_bits(37 * index + 5, 0, width) * (index < 40) for index in range(1 << address_bits)
        ]

    def step_clock(self, stimulus):
        write_address, read_address = (
            (1 << extract_bits(stimulus, offset, 4) | extract_bits(stimulus, offset + 4, 1)) % len(self.words)
            for offset in (40, 45)
        )
        if extract_bits(stimulus, 56, 1):
            self.out = self.words[read_address]
        for lane in range(self.width // self.lane):
            if extract_bits(stimulus, 50 + lane, 1) & extract_bits(stimulus, 55, 1):
                mask = (1 << self.lane) - 1 << lane * self.lane
                self.words[write_address] ^= (self.words[write_address] ^ stimulus) & mask
        return self.out


def compute_expected_outputs(inputs):
    rams = [Ram(36, 9, 9), Ram(18, 10, 9), Ram(9, 11), Ram(4, 12), Ram(2, 13), Ram(1, 14)]
    for stimulus in inputs:
        words = 0
        for ram in rams:
            words = words << ram.width | ram.step_clock(stimulus)
        left, right = (
            extract_bits(stimulus, offset, 31) - (extract_bits(stimulus, offset + 31, 1) << 31)
            for offset in (0, 32)
        )
        yield extract_bits(words ^ words >> 64 ^ left * right, 0, 64)


@pytest.mark.slow
def test_synthesised_memories_and_multiplier_match_reference(tmp_path):
    shutil.copy(HERE / "cells.v", tmp_path)
    tools.run_command(
        [YOSYS.require(), "-q", "-p", f"{ECP5.synthesis} -top cells -json cells.json", "cells.v"],
        cwd=tmp_path,
    )
    area = Netlist(tmp_path / "cells.json", "cells").compute_area()
    assert area.bram == 6 and area.dsp

    rng = random.Random(1)
    inputs = [rng.getrandbits(64) for _ in range(5000)]
    simulator = compile_netlist(tmp_path / "cells.json", "cells", [HERE / "bench.cpp"])
    process = subprocess.run(
        [simulator], input=" ".join(map(str, inputs)), capture_output=True, text=True, check=True
    )
    assert list(map(int, process.stdout.split())) == list(compute_expected_outputs(inputs))
