"""Backward compatibility of the profile that an earlier release wrote for `stored/flash/greet.c`."""

import json
import re

import pytest

from liteseal.cli import main
from liteseal.sim.verilator.profiler.summary import ProfileFile
from tests.released.test_stored import STORED_DIRECTORY, drop_new_keys

PROFILE_DIRECTORY = STORED_DIRECTORY / "profile"


def test_profile_round_trip_keeps_every_key():
    stored = PROFILE_DIRECTORY / "profile.json"
    original, rewritten = json.loads(stored.read_bytes()), ProfileFile.read(stored).model_dump(mode="json")
    assert drop_new_keys(rewritten, original) == original


@pytest.mark.slow
def test_new_profile_keeps_callgrind_events_and_folded_stacks(tmp_path):
    def read_events(directory):
        return set(re.search(r"^events: (.*)", (directory / "callgrind.out").read_text(), re.M)[1].split())

    def read_stacks(directory):
        lines = (directory / "stacks.folded").read_text().splitlines()
        return {re.fullmatch(r"(.+) \d+", line)[1] for line in lines}

    program = str(STORED_DIRECTORY / "flash" / "greet.c")
    assert main(["run", program, "--env", "GREETING=hello,", "--profile", str(tmp_path), "--", "world"]) == 2
    assert read_events(PROFILE_DIRECTORY) <= read_events(tmp_path)
    assert "run_main;main;getenv" in read_stacks(PROFILE_DIRECTORY) & read_stacks(tmp_path)
