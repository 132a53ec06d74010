"""What a call releases is what it verified, even if the caller's buffers change during the call."""

from pathlib import Path

import pytest

from liteseal.benchmarks.accelerators.parts import Target
from liteseal.soc.config import SoCConfig
from tests.firmware.crypto.traced.tracer import run_guest
from tests.firmware.statuses import Status

pytestmark = pytest.mark.slow

# Decryption verifies both of its passes. Encryption uses its first pass only to derive ephemeral values.
TWO_PASS_CALLS = {"sm4_gcm_decrypt", "sm2_decrypt", "hybrid_open", "sm2_encrypt", "hybrid_seal"}


@pytest.fixture(scope="module")
def results():
    return [
        (name, *(int.from_bytes(field, "little", signed=True) for field in fields))
        for name, *fields in run_guest("double_fetch.c")
    ]


def test_inputs_are_read_once_and_outputs_never(results):
    calls = [result for result in results if not result[0].startswith("changed_")]
    assert {name for name, _, input_reads, _, _ in calls if input_reads > 1} == TWO_PASS_CALLS
    for name, status, input_reads, output_reads, other_reads in calls:
        assert (name, status, output_reads) == (name, Status.OK, 0)
        assert other_reads <= 1 <= input_reads + other_reads, name


def test_input_changed_between_passes_releases_no_forged_byte(results):
    # Each has the status, the number of zero bytes and the number of correct bytes.
    assert [result for result in results if result[0].startswith("changed_")] == [
        ("changed_gcm", Status.BAD_TAG, 1100, 0),
        ("changed_gcm", Status.BAD_TAG, 1100, 0),
        ("changed_c2", Status.BAD_TAG, 75, 0),
        ("changed_c3", Status.OK, 0, 75),
        ("changed_iv", Status.OK, 0, 1100),
        ("changed_body", Status.BAD_SIGNATURE, 1100, 0),
    ]


def test_hardware_backends_with_buffers_changed_by_an_interrupt():
    assert Target(SoCConfig()).run_program(Path(__file__).with_name("interrupted.c")).decode() == ""
