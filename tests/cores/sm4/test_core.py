import random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from liteseal.benchmarks.accelerators.streams import CoreStreams, build_command
from liteseal.cores.sm4.constants import CK, FK, SBOX
from liteseal.cores.sm4.core import SM4
from liteseal.cores.sm4.operations import SM4Operation
from tests.cores.port.stalls import generate_stalls

pytestmark = pytest.mark.slow
EXAMPLE = bytes.fromhex("0123456789abcdeffedcba9876543210")
MODES = {
    SM4Operation.ECB_ENCRYPT: lambda key, iv: Cipher(algorithms.SM4(key), modes.ECB()).encryptor(),
    SM4Operation.ECB_DECRYPT: lambda key, iv: Cipher(algorithms.SM4(key), modes.ECB()).decryptor(),
    SM4Operation.CBC_ENCRYPT: lambda key, iv: Cipher(algorithms.SM4(key), modes.CBC(iv)).encryptor(),
    SM4Operation.CBC_DECRYPT: lambda key, iv: Cipher(algorithms.SM4(key), modes.CBC(iv)).decryptor(),
    SM4Operation.CTR: lambda key, iv: Cipher(algorithms.SM4(key), modes.CTR(iv)).encryptor(),
}
GCM = (SM4Operation.GCM_ENCRYPT, SM4Operation.GCM_DECRYPT)


@pytest.fixture(scope="module", params=[1, 2, 4])
def rounds(request):
    return request.param


@pytest.fixture(scope="module")
def core(rounds):
    return CoreStreams(SM4(rounds))


def expand_round_keys(key):
    words = [int.from_bytes(key[4 * i : 4 * i + 4], "big") ^ FK[i] for i in range(4)]
    for constant in CK:
        mixed = (words[-3] ^ words[-2] ^ words[-1] ^ constant).to_bytes(4, "big")
        duplicated = int.from_bytes(2 * mixed.translate(bytes(SBOX)), "big")
        words.append((words[-4] ^ duplicated ^ duplicated >> 19 ^ duplicated >> 9) % 2**32)
    return b"".join(word.to_bytes(4, "big") for word in words[4:])


@pytest.mark.parametrize(
    "key",
    [
        build_command(SM4Operation.KEY, EXAMPLE),
        build_command(SM4Operation.ROUND_KEYS, expand_round_keys(EXAMPLE)),
    ],
)
def test_standard_example(core, key):
    core.run_commands([build_command(SM4Operation.KEY, bytes(16))])
    ciphertext, _ = core.run_commands([key, build_command(SM4Operation.ECB_ENCRYPT, EXAMPLE)])
    assert ciphertext.hex() == "681edf34d206965e86b3e94f536e4246"


def test_consecutive_modes_and_keys_under_back_pressure(core):
    rng = random.Random(1)
    commands, expected = [], b""
    for index in range(80):
        if index % 5 == 0:
            key = rng.randbytes(16)
            loads = (
                build_command(SM4Operation.KEY, key),
                build_command(SM4Operation.ROUND_KEYS, expand_round_keys(key)),
            )
            commands.append(rng.choice(loads))
        operation, iv, text = (
            rng.choice(list(MODES)),
            rng.randbytes(16),
            rng.randbytes(16 * rng.randint(1, 4)),
        )
        if "ECB" not in operation.name:
            commands.append(build_command(SM4Operation.IV, iv))
        commands.append(build_command(operation, text))
        expected += MODES[operation](key, iv).update(text)
    assert core.run_commands(commands)[0] == expected
    assert core.run_commands(commands, generate_stalls(rng))[0] == expected


def build_gcm_message(rng, operation):
    """Return the commands for a message of whole blocks, with one ECB block interleaved, and the results."""
    key, nonce = rng.randbytes(16), rng.randbytes(12)
    aad, plaintext = (rng.randbytes(16 * rng.randint(1, 5)) for _ in range(2))
    encryptor = Cipher(algorithms.SM4(key), modes.GCM(nonce)).encryptor()
    encryptor.authenticate_additional_data(aad)
    ciphertext = encryptor.update(plaintext) + encryptor.finalize()
    text, result = (
        (plaintext, ciphertext) if operation == SM4Operation.GCM_ENCRYPT else (ciphertext, plaintext)
    )
    encrypt = MODES[SM4Operation.ECB_ENCRYPT](key, None).update
    commands = [
        build_command(SM4Operation.KEY, key),
        build_command(SM4Operation.IV, nonce + (2).to_bytes(4)),
        build_command(SM4Operation.HASH_START, encrypt(bytes(16)) + bytes(16)),
        build_command(SM4Operation.HASH, aad),
        build_command(operation, text),
        build_command(SM4Operation.ECB_ENCRYPT, EXAMPLE),
        build_command(SM4Operation.HASH, (8 * len(aad)).to_bytes(8) + (8 * len(text)).to_bytes(8)),
        *[build_command(SM4Operation.DIGEST)] * 2,
    ]
    digest = bytes(a ^ b for a, b in zip(encryptor.tag, encrypt(nonce + (1).to_bytes(4)), strict=True))
    return commands, result + encrypt(EXAMPLE) + 2 * digest


def test_consecutive_gcm_messages_under_back_pressure(core):
    rng = random.Random(2)
    messages = [build_gcm_message(rng, operation) for operation in 6 * GCM]
    commands = [message_command for commands, _ in messages for message_command in commands]
    expected = b"".join(results for _, results in messages)
    assert core.run_commands(commands)[0] == expected
    assert core.run_commands(commands, generate_stalls(rng))[0] == expected


@pytest.mark.parametrize("operation", GCM)
def test_gcm_block_cycles_are_max_of_cipher_and_hash(core, rounds, operation):
    assert core.measure_cycles_per_block(build_command(operation, EXAMPLE), block_count=4) == max(
        32 // rounds, 22
    )


def test_counter_wraps_in_last_word(core):
    counters = EXAMPLE[:12] + b"\xff" * 4 + EXAMPLE[:12] + bytes(4)
    commands = [build_command(SM4Operation.KEY, EXAMPLE), build_command(SM4Operation.IV, counters[:16])]
    stream, _ = core.run_commands([*commands, build_command(SM4Operation.CTR, bytes(32))])
    assert stream == MODES[SM4Operation.ECB_ENCRYPT](EXAMPLE, None).update(counters)


@pytest.mark.parametrize("operation", MODES)
def test_cycles_per_block(core, rounds, operation):
    feedback = 9 if operation == SM4Operation.CBC_ENCRYPT else 0
    assert (
        core.measure_cycles_per_block(build_command(operation, EXAMPLE), block_count=4)
        == 32 // rounds + feedback
    )


def test_timing_independent_of_key_and_data(core):
    values = [bytes(16), b"\xff" * 16, EXAMPLE]
    operations = [SM4Operation.KEY, SM4Operation.IV, SM4Operation.HASH_START, SM4Operation.HASH, *MODES, *GCM]
    assert (
        len(
            {
                core.run_commands([build_command(operation, 2 * value) for operation in operations])[1]
                for value in values
            }
        )
        == 1
    )
