import random

import pytest

from liteseal.benchmarks.accelerators.streams import CoreStreams, build_command
from liteseal.cores.ascon.core import Ascon
from liteseal.cores.ascon.programs import PARAMETERS, AsconOperation, Variant
from tests.cores.ascon import reference
from tests.cores.port.stalls import generate_stalls

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=[1, 2, 4])
def rounds(request):
    return request.param


@pytest.fixture(scope="module")
def core(rounds):
    return CoreStreams(Ascon(rounds))


def build_message_commands(operation, variant, text):
    """Return the commands for `text`. The last block is padded with bytes that the core must ignore."""
    rate = PARAMETERS[variant].rate_bytes
    tail_length = len(text) % rate
    full_blocks, tail = text[: len(text) - tail_length], text[len(text) - tail_length :].ljust(rate, b"\xa5")
    last = build_command(AsconOperation[f"{operation.name}_LAST"], tail, variant=variant, length=tail_length)
    return [build_command(operation, full_blocks, variant=variant), last] if full_blocks else [last]


def build_aead_commands(operation, variant, key, nonce, aad, text):
    return [
        build_command(AsconOperation.KEY, key, variant=variant),
        build_command(AsconOperation.START, nonce, variant=variant),
        *(build_message_commands(AsconOperation.ABSORB, variant, aad) if aad else []),
        build_command(AsconOperation.SEPARATE, variant=variant),
        *build_message_commands(operation, variant, text),
        build_command(AsconOperation.TAG, variant=variant),
    ]


@pytest.mark.parametrize("name", reference.CIPHERS)
def test_ciphers_under_back_pressure(core, name):
    rng = random.Random(name)
    for length in range(35):
        inputs = rng.randbytes(16), rng.randbytes(16), rng.randbytes(34 - length)
        plaintext = rng.randbytes(length)
        ciphertext, tag = reference.encrypt_message(name, *inputs, plaintext)
        for operation, text, expected in [
            (AsconOperation.ENCRYPT, plaintext, ciphertext),
            (AsconOperation.DECRYPT, ciphertext, plaintext),
        ]:
            results, _ = core.run_commands(
                build_aead_commands(operation, Variant[name], *inputs, text), generate_stalls(rng)
            )
            assert (results[:length], results[-16:]) == (expected, tag)


@pytest.mark.parametrize("variant", [Variant.HASH256, Variant.XOF128, Variant.CXOF128])
def test_hash_functions(core, variant):
    rng = random.Random(1)
    for length in range(18):
        message = rng.randbytes(length)
        commands = [build_command(AsconOperation.START, variant=variant)]
        if variant == Variant.CXOF128:
            commands += build_message_commands(
                AsconOperation.ABSORB, variant, (16).to_bytes(8, "little") + b"id"
            )
        commands += build_message_commands(AsconOperation.ABSORB, variant, message)
        commands += 4 * [build_command(AsconOperation.SQUEEZE, variant=variant)]
        assert core.run_commands(commands, generate_stalls(rng))[0] == reference.compute_digest(
            variant.name, message, 32, b"id"
        )


@pytest.mark.parametrize("name", reference.CIPHERS)
def test_saved_state_resumes_and_tag_clears_state(core, name):
    variant, inputs = Variant[name], [bytes(range(16)), b"n" * 16, b"aad", b"text" * 9]
    commands, save = (
        build_aead_commands(AsconOperation.ENCRYPT, variant, *inputs),
        build_command(AsconOperation.SAVE, variant=variant),
    )
    state, _ = core.run_commands(
        [*commands[:3], save, build_command(AsconOperation.START, variant=Variant.XOF128)]
    )
    results, _ = core.run_commands(
        [build_command(AsconOperation.LOAD, state, variant=variant), *commands[3:], save]
    )
    assert results[-56:] == reference.encrypt_message(name, *inputs)[1] + bytes(40)


def test_cycles_per_block(core, rounds):
    assert (
        core.measure_cycles_per_block(build_command(AsconOperation.ENCRYPT, bytes(16)), block_count=2)
        == 5 + 8 // rounds
    )


def test_timing_independent_of_key_and_data(core):
    values = [bytes(16), b"\xff" * 16, random.Random(1).randbytes(16)]
    assert (
        len(
            {
                core.run_commands(build_aead_commands(AsconOperation.DECRYPT, Variant.AEAD128, *4 * [value]))[
                    1
                ]
                for value in values
            }
        )
        == 1
    )
