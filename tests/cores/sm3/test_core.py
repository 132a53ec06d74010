import random

import pytest
from cryptography.hazmat.primitives import hashes

from liteseal.benchmarks.accelerators.streams import CoreStreams, build_command
from liteseal.cores.sm3.core import SM3, SM3Operation
from tests.cores.port.stalls import generate_stalls

pytestmark = pytest.mark.slow
START, DIGEST = build_command(SM3Operation.START), build_command(SM3Operation.DIGEST)


@pytest.fixture(scope="module")
def core():
    return CoreStreams(SM3())


def compute_sm3(message):
    return hashes.Hash.hash(hashes.SM3(), message)


def pad_message(message):
    return message + b"\x80" + bytes(-(len(message) + 9) % 64) + (8 * len(message)).to_bytes(8, "big")


def test_standard_example(core):
    digest, _ = core.run_commands([START, build_command(SM3Operation.BLOCK, pad_message(b"abc")), DIGEST])
    assert digest.hex() == "66c7f0f462eeedd9d1f2d46bdc10e4e24167c4875cf2f7a2297da02b8f4ba8e0"


def test_consecutive_messages_under_back_pressure(core):
    rng = random.Random(1)
    messages = [rng.randbytes(rng.randrange(300)) for _ in range(20)]
    commands = [
        c
        for message in messages
        for c in (START, build_command(SM3Operation.BLOCK, pad_message(message)), DIGEST)
    ]
    assert core.run_commands(commands, generate_stalls(rng))[0] == b"".join(map(compute_sm3, messages))


def test_saved_chaining_value_resumes(core):
    message = random.Random(2).randbytes(150)
    first, rest = (
        build_command(SM3Operation.BLOCK, message[:64]),
        build_command(SM3Operation.BLOCK, pad_message(message)[64:]),
    )
    saved, _ = core.run_commands([START, first, DIGEST])
    assert core.run_commands([first, build_command(SM3Operation.LOAD, saved), rest, DIGEST, DIGEST])[
        0
    ] == 2 * compute_sm3(message)


@pytest.mark.parametrize(
    "block", [bytes(64), b"\xff" * 64, random.Random(3).randbytes(64)], ids=lambda block: block[:2].hex()
)
def test_block_takes_65_cycles(core, block):
    assert core.measure_cycles_per_block(build_command(SM3Operation.BLOCK, block), block_count=2) == 65
