"""Tests written in C, and the DER codec against an independent implementation."""

import pytest
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

from liteseal.benchmarks.accelerators.parts import Target
from liteseal.benchmarks.accelerators.sm2_calls import encode_number, encode_point
from liteseal.cores.sm2.curve import N
from liteseal.soc.config import SoCConfig
from tests.cores.sm2.reference import SCALARS
from tests.firmware.sm2 import host
from tests.firmware.statuses import Status

pytestmark = pytest.mark.slow


def test_fuzz_parsers_with_sanitizers():
    accepted_counts = [int(count) for count in host.run_program(host.SOURCE_DIRECTORY / "fuzz.c").split()]
    assert [1000 < count < 50_000 for count in accepted_counts] == [True] * 3


def test_signature_der_matches_cryptography(on_host):
    numbers = [0, 1, 127, 128, 2**247, 2**248 - 1, 2**255 - 1, 2**255, 2**256 - 1]
    pairs = [(r, s) for r in numbers for s in numbers]
    raws, ders = [encode_point(pair) for pair in pairs], [encode_dss_signature(*pair) for pair in pairs]
    assert on_host().get_outputs(*(("to_der", raw) for raw in raws)) == ders
    assert on_host().get_outputs(*(("from_der", der) for der in ders)) == raws


@pytest.mark.parametrize(
    "der",
    {
        "": "empty",
        "3006020101020181": "negative",
        "300702020001020101": "padded",
        "30050200020101": "no digits",
        "308106020101020101": "long form",
        "30800201010201010000": "indefinite",
        "3084ffffffff020101020101": "huge",
        "300602010102010100": "trailing byte",
        "3009020101020101020101": "third number",
        encode_dss_signature(2**256, 1).hex(): "33 bytes",
    }.items(),
    ids=lambda item: item[1],
)
def test_malformed_der_is_rejected(on_host, der):
    (response,) = on_host()(("from_der", bytes.fromhex(der[0])))
    assert (response.status, response.output) == (Status.BAD_ENCODING, b"")


def test_software_control_flow_is_secret_independent():
    secrets = b"".join(encode_number(min(scalar, N - 2)) for scalar in SCALARS.values())
    paths = host.run_program(
        host.SOURCE_DIRECTORY / "paths.c", secrets, flags=("-O2", "-fsanitize-coverage=trace-pc")
    ).split()
    assert paths == [paths[0]] * len(SCALARS)
    assert int(paths[0])


def test_buffers_and_call_order_on_host():
    assert host.run_program(host.SOURCE_DIRECTORY / "buffers.c") == b"done\n"


def test_buffers_call_order_and_registers_on_soc():
    assert Target(SoCConfig()).run_program(host.SOURCE_DIRECTORY / "buffers.c") == b"done\n"
