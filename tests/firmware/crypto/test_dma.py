"""Tests long calls and jobs, on the RTL and in Renode. `test_symmetric` checks results on random messages."""

import random
import shutil
from pathlib import Path

import pytest

from liteseal import api
from liteseal.benchmarks.accelerators.parts import Target
from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.renode import session as renode_session
from liteseal.sim.renode.injection import Injection
from liteseal.sim.renode.sources import read_register_constants
from liteseal.sim.runs import Run
from liteseal.soc.config import SoCConfig

pytestmark = pytest.mark.slow
SOURCE = Path(__file__).with_name("dma.c")
CONFIG = SoCConfig()
UNTIMED_SCENARIOS = [
    "coherent",
    "interrupt",
    "beside_a_job",
    "refused",
    "wrong_calls",
    "bus_errors",
    "erased_in_mid_job",
]


@pytest.mark.parametrize("scenario", [*UNTIMED_SCENARIOS, "cpu_is_free"])
def test_scenario(scenario):
    assert Target(CONFIG).run_program(SOURCE, args=[scenario]).decode() == ""


def test_timing_independent_of_key_and_message():
    inputs = (bytes(1029), b"\xff" * 1029, random.Random(1).randbytes(1029))
    (timings,) = {Target(CONFIG).run_program(SOURCE, stdin, ["times"]) for stdin in inputs}
    assert [line.split(b":")[0] for line in timings.split()].count(b"0") == 12


@pytest.mark.usefixtures("needs_renode")
def test_scenarios_in_renode():
    assert Target(CONFIG, "renode").run_program(SOURCE, args=UNTIMED_SCENARIOS).decode() == ""


def test_job_reports_absent_core():
    assert Target(SoCConfig(accelerators=())).run_program(SOURCE, args=["without_cores"]).decode() == ""


def assert_stopped_by_lock(result):
    constants = read_register_constants()
    present, shift, locked = (
        constants[f"CSR_CRYPTO_DMA_STATUS_{name}"] for name in ("PRESENT", "OUTCOME_SHIFT", "OUTCOME_LOCKED")
    )
    assert (result.exit, result.stdout.decode()) == (135, f"{present | locked << shift:#010x}")


def test_tampered_line_stops_dma(tmp_path):
    shutil.copy(compile_program([SOURCE]), tmp_path / "program")
    (tmp_path / "scenario.toml").write_text(
        'format = 1\nname = "t"\nprogram = "program"\nargs = ["tampered"]\nexpect = "detected"\n'
        '[[step]]\nat = { mark = 1 }\ndo = "spoof"\ntarget = "text+512"\nxor = "01"\n'
    )
    assert_stopped_by_lock(api.attack(tmp_path / "scenario.toml")[0].protected.tampered.result)


@pytest.mark.usefixtures("needs_renode")
def test_tampered_line_stops_dma_in_renode():
    program = Program.read(compile_program([SOURCE]))
    injection = Injection.parse("text+512@1", program, CONFIG)
    assert_stopped_by_lock(
        renode_session.run(CONFIG, Run(program.path, args=("tampered",)), injection=injection)
    )
