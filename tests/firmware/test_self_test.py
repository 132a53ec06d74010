"""examples/self_test.c passes on a healthy SoC, and identifies a faulty component."""

import re

import pytest

from tests.sim.helpers import EXAMPLES, PROTECTED, UNPROTECTED, create_stuck_bit_observer, run_source
from tests.soc.test_trng import ASSESSMENT_CONFIG

pytestmark = pytest.mark.slow

CORES = ("SM2", "SM3", "SM4", "Ascon")


def run_self_test(config, **options):
    result = run_source(EXAMPLES / "self_test.c", config, args=("quick",), max_cycles=20_000_000, **options)
    return dict(re.findall(r"^([\w-]+) +(\w+)", result.stdout.decode(), re.MULTILINE))


@pytest.mark.parametrize(("config", "cores"), [(PROTECTED, "ok"), (ASSESSMENT_CONFIG, "absent")])
def test_healthy_soc_passes(config, cores):
    expected = {"DRAM": "ok", "entropy": "ok", "violation": "ok", "self-test": "passed"}
    assert run_self_test(config) == expected | dict.fromkeys(CORES, cores)


def test_dram_fault_is_distinguished_from_deliberate_violation():
    assert run_self_test(PROTECTED, observer=create_stuck_bit_observer(16 << 20)) == {
        "DRAM": "FAILED",
        "self-test": "FAILED",
    }


def test_unprotected_soc_detects_dram_fault_and_stuck_noise_source():
    expected = {"DRAM": "FAILED", "entropy": "FAILED", "violation": "absent", "self-test": "FAILED"}
    actual = run_self_test(UNPROTECTED, observer=create_stuck_bit_observer(16 << 20), noise_ones=0)
    assert actual == expected | dict.fromkeys(CORES, "ok")
