"""Cycle counts from C on the default SoC."""

import pytest

from liteseal.benchmarks.accelerators import sm2_system
from liteseal.benchmarks.accelerators.parts import Target
from liteseal.benchmarks.accelerators.sm2_calls import (
    CURRENT_KEY,
    DEFAULT_ID,
    LAST_OUTPUT,
    RANDOM_K,
    encode_number,
)
from liteseal.soc.config import SoCConfig

pytestmark = pytest.mark.slow


def test_first_signature_meets_cycle_budget(on_soc):
    """The cache is cold, and no random bytes are buffered."""
    message = bytes(128)
    calls = [
        ("sign", DEFAULT_ID, message, RANDOM_K),
        ("verify", CURRENT_KEY, DEFAULT_ID, message, LAST_OUTPUT),
    ]
    _, signed, verified = on_soc(("set_key", encode_number(3**150)), *calls)
    assert (signed.status, verified.status) == (0, 0)
    assert signed.cycles <= 45_000
    assert verified.cycles <= 95_000


def test_signing_and_key_generation_use_generator_table(on_soc):
    signing = ("sign", DEFAULT_ID, bytes(128), RANDOM_K)
    _, generated, _, signed = on_soc(("generate_key",), ("generate_key",), signing, signing)
    assert (generated.status, signed.status) == (0, 0)
    assert generated.cycles <= 48_000
    assert signed.cycles <= 35_000


def test_overlap_speedup_exceeds_paper():
    cycles = sm2_system.measure_overlap(Target(SoCConfig())).cycles
    for suffix in ("", "_16k"):
        assert cycles[f"hybrid_shhi{suffix}"] < (1 - 0.1235) * cycles[f"hybrid_sht{suffix}"]
