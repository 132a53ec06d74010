"""Backward compatibility of files that users stored with the first release.

That release wrote the results, the injection, the image and the envelope in `stored/`, and accepts the suite
and the scenario. The values only exercise the format: the board and speed figures are fake. The flash image
is from the release that introduced its format.
"""

import base64
import csv
import json
import tomllib
from pathlib import Path

import pytest

from liteseal.attacks.faults.results import FaultResults
from liteseal.attacks.results import AttackResults
from liteseal.attacks.scenario import dump_table, read_scenario
from liteseal.attacks.schemes.results import SchemeResults
from liteseal.benchmarks.accelerators import results as accelerators
from liteseal.benchmarks.accelerators import sm2_calls
from liteseal.benchmarks.linux.results import LinuxResults
from liteseal.benchmarks.overhead import results as overhead
from liteseal.benchmarks.overhead.report import build_report
from liteseal.benchmarks.overhead.study import Comparison, Findings, Study
from liteseal.benchmarks.programs.suites import Suite
from liteseal.benchmarks.programs.workload import ExpectedResult
from liteseal.benchmarks.sim_speed.results import SpeedResults
from liteseal.boards.report import BuildReport
from liteseal.firmware.boot.image import find_image_error
from liteseal.firmware.boot.keys import PublicKey
from liteseal.firmware.boot.owner import Owner
from liteseal.sim.stats import RunStats
from liteseal.sim.verilator import flash_boot
from liteseal.sim.verilator.board import SimulatedBoard
from liteseal.sim.verilator.profiler.summary import ProfileFile
from liteseal.support.reports.report import write_report
from liteseal.support.result_kinds import get_result_kind
from tests.benchmarks.overhead.test_study import create_fake_run, create_workload
from tests.boot_keys import BOOT_KEY
from tests.firmware.sm2 import host
from tests.firmware.sm2.conftest import Library
from tests.firmware.sm2.openssl import OpenSslKey
from tests.firmware.sm2.test_hybrid import ALICE, BOB
from tests.sim.helpers import PROTECTED
from tests.sim.verilator.terminal import start_litex_term

STORED_DIRECTORY = Path(__file__).with_name("stored")
RESULT_TYPES = {
    "attack": AttackResults,
    "bench": overhead.StudyResults,
    "board": BuildReport,
    "cores": accelerators.AcceleratorStudyResults,
    "speed": SpeedResults,
    "speed-renode": SpeedResults,
    "stats": RunStats,
    "vectors": accelerators.VectorResults,
}


def read_base64(name):
    return base64.b64decode((STORED_DIRECTORY / f"{name}.base64").read_bytes())


def drop_new_keys(current, stored):
    if isinstance(current, dict) and isinstance(stored, dict):
        return {key: drop_new_keys(current[key], stored[key]) for key in stored if key in current}
    if isinstance(current, list) and isinstance(stored, list):
        return [drop_new_keys(*pair) for pair in zip(current, stored, strict=True)]
    return current


@pytest.mark.parametrize("name", RESULT_TYPES)
def test_result_file_round_trip_keeps_every_key(name):
    stored = STORED_DIRECTORY / f"{name}.json"
    original, rewritten = (
        json.loads(stored.read_bytes()),
        json.loads(RESULT_TYPES[name].read(stored).format_json()),
    )
    assert get_result_kind(original) == rewritten["kind"]
    assert drop_new_keys(rewritten, original) == original


@pytest.mark.parametrize(
    "record_type",
    [*dict.fromkeys(RESULT_TYPES.values()), FaultResults, SchemeResults, LinuxResults, ProfileFile],
)
def test_file_without_kind_is_identified_by_its_keys(record_type):
    content = dict.fromkeys(record_type.model_fields.keys() - {"kind"}) | {
        "format": 1,
        "config": {},
        "tools": {},
    }
    assert get_result_kind(content) == record_type.model_fields["kind"].default


@pytest.mark.slow
def test_study_csv_keeps_columns(tmp_path):
    def read_columns(path):
        return set(next(csv.reader(path.read_text().splitlines())))

    runs = {role: create_fake_run(config) for role, config in Study().get_socs(PROTECTED).items()}
    write_report(
        build_report(Findings(Study(), [Comparison(create_workload("a"), PROTECTED, runs)])), tmp_path
    )
    assert read_columns(STORED_DIRECTORY / "bench.csv") - read_columns(tmp_path / "results.csv") == set()


@pytest.mark.parametrize("name", ["scenario.toml", "injection.toml"])
def test_stored_scenario_keys_are_parsed(name):
    keys = tomllib.loads((STORED_DIRECTORY / name).read_text())
    program = keys["program"]
    keys["program"] = program if isinstance(program, str) else program[0]
    assert dump_table(read_scenario(STORED_DIRECTORY / name).value) == keys


@pytest.mark.slow
def test_stored_suite_keys_are_parsed():
    suite = Suite.read(STORED_DIRECTORY / "suite.toml")
    assert (suite.names, suite.options) == (["echo", "built"], {"cache": "4K,8K", "tag-bits": "64"})
    (echo,), (failure,) = suite.build_workloads()
    assert (echo.args, echo.stdin) == (("in.txt",), b"typed, ")
    assert echo.expected == ExpectedResult(3, b"typed, from a file\n")
    assert (echo.files.cwd, echo.files.dirs) == (
        STORED_DIRECTORY.resolve(),
        (STORED_DIRECTORY.resolve().parent,),
    )
    assert "elf: there is no file" in str(failure)


@pytest.mark.slow
def test_stored_serial_image_boots(tmp_path):
    """The image is `liteseal image` of echo.c, with `--file in.txt --stdin typed.txt -- in.txt`."""
    (tmp_path / "image.bin").write_bytes(read_base64("image"))
    with (
        SimulatedBoard(PROTECTED, seed=1) as board,
        start_litex_term(board, tmp_path / "image.bin") as terminal,
    ):
        assert b"typed, from a file\n" in terminal.expect(b"[exit 3]")


@pytest.mark.slow
def test_stored_format_1_flash_image_boots():
    """The same program as the serial image, built with `--sign`, `--boot-key` and `--version 7`."""
    owner = Owner(PublicKey.read(STORED_DIRECTORY / "flash-public.pem"), BOOT_KEY, min_version=7)
    assert find_image_error(read_base64("flash-image"), owner) is None
    result = flash_boot.run(
        PROTECTED, flash_boot.FlashRun(read_base64("flash-image"), owner, max_cycles=10**6)
    )
    assert (result.exit, result.stdout) == (3, b"typed, from a file\n")


@pytest.mark.slow
def test_stored_envelope_opens(tmp_path):
    library = Library(lambda stdin: host.run_program(sm2_calls.SOURCE, stdin, ""), "software")
    alice, bob = OpenSslKey(tmp_path, ALICE), OpenSslKey(tmp_path, BOB)
    open_call = ("open", b"bob", alice.public, b"alice", read_base64("envelope"))
    assert library.get_outputs(("set_key", bob.secret), open_call)[1] == b"Sealed by the first release."
