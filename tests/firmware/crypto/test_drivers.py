from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from liteseal.benchmarks.accelerators.parts import Target
from liteseal.soc.config import SoCConfig

pytestmark = pytest.mark.slow
DRIVERS = Path(__file__).with_name("drivers.c")
EXAMPLES = Path(__file__).parents[3] / "examples"
SOC = Target(SoCConfig())


@pytest.mark.parametrize(
    "scenario",
    [
        "with_cores",
        "interleaved",
        "wrong_calls",
        "random_accesses",
        "erased_in_mid_call",
        "erased_in_a_short_call",
        "stalled_in_mid_call",
        "called_from_a_handler",
        "completion_interrupts",
        "constant_time",
    ],
)
def test_scenario(scenario):
    assert SOC.run_program(DRIVERS, args=[scenario]).decode() == ""


@pytest.mark.parametrize("scenario", ["without_cores", "without_the_sm2_core"])
def test_driver_reports_absent_core(scenario):
    assert Target(SoCConfig(accelerators=())).run_program(DRIVERS, args=[scenario]).decode() == ""


def test_sm3_example():
    digest = "66c7f0f462eeedd9d1f2d46bdc10e4e24167c4875cf2f7a2297da02b8f4ba8e0"
    assert SOC.run_program(EXAMPLES / "sm3.c", stdin=b"abc").decode() == digest + "\n"


def test_sm4_example():
    ciphertext, message = SOC.run_program(EXAMPLES / "sm4.c").splitlines()
    decryptor = Cipher(algorithms.SM4(b"sixteen byte key"), modes.CBC(b"and an IV for it")).decryptor()
    assert decryptor.update(bytes.fromhex(ciphertext.decode())) == message + b"\0\1"


def test_ascon_example():
    assert (
        SOC.run_program(EXAMPLES / "ascon.c")
        == b"cellar: 21.5 degrees\ncellar: the message is not authentic\n"
    )
