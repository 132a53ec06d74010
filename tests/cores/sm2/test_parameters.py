"""Tests multiplier counts and widths other than those of the named configurations."""

import pytest

from liteseal.cores.sm2.core import SM2Core
from liteseal.cores.sm2.curve import N
from liteseal.cores.sm2.interface import Command, SM2Outcome
from liteseal.cores.sm2.parameters import SM2Parameters
from tests.cores.sm2 import reference, testbench


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(2, 64, False), (2, 128, True), (1, 256, True), (1, 256, False)], ids=str)
def test_microcode_matches_parameters(shape):
    point = reference.multiply_point(3**160)
    calls = [(Command.CHECK_POINT, *point), (Command.MULTIPLY_N, *point)]
    check, product = testbench.run_commands(SM2Core(SM2Parameters(*shape)), *calls)
    assert check[0] == SM2Outcome.OK
    assert product[:3] == (SM2Outcome.OK, point[0] * point[1] % N, 0)


@pytest.mark.parametrize(
    "overrides", [{"multipliers": 0}, {"multipliers": 4}, {"multiplier_bits": 100}], ids=str
)
def test_invalid_parameters_rejected(overrides):
    with pytest.raises(ValueError, match="SM2"):
        SM2Parameters(**overrides)
