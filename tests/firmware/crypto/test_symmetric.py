"""The C library against `cryptography` and the Ascon reference, on seeded random calls.

The software backends run on the host under sanitizers, and all backends on the simulated SoC.
"""

import dataclasses
import random
import subprocess
from functools import partial

import pytest
from cryptography.hazmat.primitives import hashes, hmac, padding
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.x963kdf import X963KDF

from liteseal.benchmarks.accelerators import calls
from liteseal.benchmarks.accelerators.calls import BAD_TAG, OK, Backend, Call, CallResponse, Function, SM4Mode
from liteseal.benchmarks.accelerators.parts import Target
from liteseal.cores.ascon.programs import Variant
from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY
from liteseal.soc.config import SoCConfig
from tests.cores.ascon import reference
from tests.firmware.statuses import Status

pytestmark = pytest.mark.slow
SOURCES = ["crypto.c", "sm3*.c", "sm4*.c", "ascon*.c"]


def generate_bytes(rng, max_short_length=150):
    """Return random bytes, occasionally enough of them for the driver to use the DMA engine."""
    lengths = [0, 8, 16, 55, 56, 64, 128, *(rng.randrange(max_short_length) for _ in range(7))]
    return rng.randbytes(rng.choice([*lengths, 256, *(rng.randrange(256, 700) for _ in range(3))]))


def generate_sm3_cases(rng):
    message, key, count = generate_bytes(rng), generate_bytes(rng), rng.randrange(1, 100)
    mac = hmac.HMAC(key, hashes.SM3())
    mac.update(message)
    yield Call(Function.SM3, message), CallResponse(OK, hashes.Hash.hash(hashes.SM3(), message))
    yield Call(Function.SM3_HMAC, message, key=key), CallResponse(OK, mac.finalize())
    yield (
        Call(Function.SM3_KDF, message, count=count),
        CallResponse(OK, X963KDF(hashes.SM3(), count, None).derive(message)),
    )


def generate_sm4_cases(rng):
    key = rng.randbytes(16)
    for mode in SM4Mode:
        # Counters that are about to carry out of their last word, and out of all four.
        upper = rng.choice([rng.randbytes(15), rng.randbytes(8) + b"\xff" * 7, b"\xff" * 15])
        iv = upper + bytes([rng.randrange(248, 256)])
        plaintext = padded = generate_bytes(rng, 250)
        if mode in (SM4Mode.ECB, SM4Mode.CBC):
            plaintext = padded = plaintext[len(plaintext) % 16 :]
        elif mode != SM4Mode.CTR:
            padder = padding.PKCS7(128).padder()
            padded = padder.update(plaintext) + padder.finalize()
        chaining = modes.ECB() if "ECB" in mode.name else getattr(modes, mode.name[:3])(iv)
        ciphertext = Cipher(algorithms.SM4(key), chaining).encryptor().update(padded)
        yield Call(Function.SM4, plaintext, variant=mode, key=key, iv=iv), CallResponse(OK, ciphertext)
        yield (
            Call(Function.SM4, ciphertext, variant=mode, decrypt=True, key=key, iv=iv),
            CallResponse(OK, plaintext),
        )


def generate_aead_cases(rng, call, ciphertext, tag):
    decrypt_call = dataclasses.replace(call, text=ciphertext, decrypt=True, tag=tag)
    yield call, CallResponse(OK, ciphertext + tag)
    yield decrypt_call, CallResponse(OK, call.text)
    field = rng.choice([name for name in ("text", "tag", "aad", "iv", "key") if getattr(decrypt_call, name)])
    forged = bytearray(getattr(decrypt_call, field))
    forged[rng.randrange(len(forged))] ^= 1 << rng.randrange(8)
    yield (
        dataclasses.replace(decrypt_call, **{field: bytes(forged)}),
        CallResponse(BAD_TAG, bytes(len(ciphertext))),
    )


def generate_gcm_cases(rng):
    key, nonce = rng.randbytes(16), rng.randbytes(rng.choice([12, 12, 8, 16, 33]))
    call = Call(Function.SM4_GCM, generate_bytes(rng), key=key, iv=nonce, aad=generate_bytes(rng, 40))
    encryptor = Cipher(algorithms.SM4(key), modes.GCM(nonce)).encryptor()
    encryptor.authenticate_additional_data(call.aad)
    yield from generate_aead_cases(
        rng, call, encryptor.update(call.text) + encryptor.finalize(), encryptor.tag
    )


def generate_ascon_cases(rng):
    for variant in Variant:
        text, aad = generate_bytes(rng), generate_bytes(rng, 40)
        if variant.name in reference.CIPHERS:
            key, nonce = rng.randbytes(16), rng.randbytes(16)
            call = Call(Function.ASCON_AEAD, text, variant=variant.value, key=key, iv=nonce, aad=aad)
            yield from generate_aead_cases(
                rng, call, *reference.encrypt_message(variant.name, key, nonce, aad, text)
            )
        else:
            count = 32 if variant == Variant.HASH256 else rng.randrange(70)
            aad = aad[:256]
            call = Call(Function.ASCON_HASH, text, variant=variant.value, aad=aad, count=count)
            yield call, CallResponse(OK, reference.compute_digest(variant.name, text, count, aad))


def randomise_call_options(rng, call, expected_response, backend):
    """Make `call` streamed, a job, unaligned or in place, at random.

    A call that must fail is not streamed, since a stream does not withhold forged plaintext.
    """
    is_rejected = expected_response.status != OK
    return dataclasses.replace(
        call,
        backend=backend,
        chunk_size=0 if is_rejected else rng.choice([0, 0, 0, 3, 8, 16, 23, 70, 100, 300]),
        input_offset=rng.choice([0, 0, 0, 1, 2, 3]),
        output_offset=rng.choice([0, 0, 0, 1, 2, 3]),
        in_place=not is_rejected and rng.random() < 0.4,
        as_job=backend != Backend.SOFTWARE and rng.random() < 0.3,
    )


def check_cases(run_calls, generate_cases, backend, rounds):
    rng = random.Random(f"{generate_cases.__name__} {backend}")
    expected = [
        (randomise_call_options(rng, *case, backend), case[1])
        for _ in range(rounds)
        for case in generate_cases(rng)
    ]
    for (call, expected_response), actual_response in zip(
        expected, run_calls([call for call, _ in expected]), strict=True
    ):
        assert actual_response == expected_response, call


@pytest.fixture(scope="module")
def host_runner(tmp_path_factory):
    program = tmp_path_factory.mktemp("host") / "calls"
    sources = [path for pattern in SOURCES for path in (FIRMWARE_DIRECTORY / "crypto").glob(pattern)]
    flags = [
        "-DSOFTWARE_ONLY",
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
        f"-idirafter{FIRMWARE_DIRECTORY}/include",
    ]
    subprocess.run(["gcc", *flags, calls.PROGRAM, *sources, "-o", program], check=True)

    def run_calls(requests):
        stdin = b"".join(call.encode() for call in requests)
        process = subprocess.run(
            program, input=stdin, stdout=subprocess.PIPE, check=True, env={"ASAN_OPTIONS": "detect_leaks=0"}
        )
        return calls.decode_responses(process.stdout)

    return run_calls


def run_on_soc(requests):
    return calls.execute_calls(Target(SoCConfig()), requests)


@pytest.mark.parametrize(
    "cases", [generate_sm3_cases, generate_sm4_cases, generate_gcm_cases, generate_ascon_cases]
)
def test_software_backend_on_host(host_runner, cases):
    check_cases(host_runner, cases, Backend.SOFTWARE, rounds=60 if cases is generate_ascon_cases else 300)


@pytest.mark.parametrize(
    "cases", [generate_sm3_cases, generate_sm4_cases, generate_gcm_cases, generate_ascon_cases]
)
@pytest.mark.parametrize(("backend", "rounds"), [(Backend.HARDWARE, 10), (Backend.SOFTWARE, 1)])
def test_backends_on_soc(cases, backend, rounds):
    check_cases(run_on_soc, cases, backend, rounds)


@pytest.mark.parametrize("cases", [generate_sm4_cases, generate_gcm_cases])
def test_round_keys_from_software(cases):
    check_cases(run_on_soc, cases, Backend.ROUND_KEYS, rounds=2)


@pytest.mark.usefixtures("needs_renode")
def test_in_renode():
    def generate_all_cases(rng):
        return [
            case
            for cases in (generate_sm3_cases, generate_sm4_cases, generate_gcm_cases, generate_ascon_cases)
            for case in cases(rng)
        ]

    check_cases(
        partial(calls.execute_calls, Target(SoCConfig(), "renode")),
        generate_all_cases,
        Backend.HARDWARE,
        rounds=30,
    )


def test_pkcs7_padding_validation(host_runner):
    key, blocks = bytes(16), [bytes([last]) * 16 for last in range(256)]
    blocks += [b"\7" * index + b"\0" + b"\7" * (15 - index) for index in range(15)]
    encryptor = Cipher(algorithms.SM4(key), modes.ECB()).encryptor()
    texts = [encryptor.update(b"the block before" + block) for block in blocks]
    responses = host_runner(
        [Call(Function.SM4, text, variant=SM4Mode.ECB_PKCS7, decrypt=True, key=key) for text in texts]
    )
    for block, response in zip(blocks, responses, strict=True):
        valid = 1 <= block[-1] <= 16 and block.endswith(block[-1:] * block[-1])
        unpadded = b"the block before" + block[: -block[-1]]
        assert response == ((OK, unpadded) if valid else (Status.BAD_PADDING, b""))


@pytest.mark.parametrize("chunk_size", [0, 7])
def test_invalid_lengths_rejected(host_runner, chunk_size):
    invalid_cases = [
        (SM4Mode.ECB, False, 17),
        (SM4Mode.CBC, True, 15),
        (SM4Mode.CBC_PKCS7, True, 0),
        (SM4Mode.ECB_PKCS7, True, 33),
    ]
    requests = [
        Call(
            Function.SM4,
            bytes(length),
            variant=mode,
            decrypt=decrypt,
            key=bytes(16),
            iv=bytes(16),
            chunk_size=chunk_size,
        )
        for mode, decrypt, length in invalid_cases
    ]
    requests.append(Call(Function.SM4_GCM, b"no nonce", key=bytes(16), chunk_size=chunk_size))
    requests.append(
        Call(Function.ASCON_HASH, b"", variant=Variant.CXOF128.value, aad=bytes(257), chunk_size=chunk_size)
    )
    assert {response.status for response in host_runner(requests)} == {Status.BAD_LENGTH}


def test_gcm_increments_only_last_counter_word(host_runner):
    # With a nonce of 16 bytes the first counter is a hash, which is inverted here to choose the counter.
    key = bytes(16)
    encrypt_blocks = Cipher(algorithms.SM4(key), modes.ECB()).encryptor().update
    hash_key = int.from_bytes(encrypt_blocks(bytes(16)), "big")

    def gf_multiply(x, y):
        product = 0
        for bit in reversed(range(128)):
            product ^= y * (x >> bit & 1)
            y = y >> 1 ^ (0xE1 << 120) * (y & 1)
        return product

    inverse = 1 << 127
    for _ in range(127):
        inverse = gf_multiply(inverse, hash_key)
        inverse = gf_multiply(inverse, inverse)
    nonce = gf_multiply(gf_multiply(0x1234_FFFF_FFFE, inverse) ^ 128, inverse).to_bytes(16, "big")
    stream = encrypt_blocks(
        b"".join(counter.to_bytes(16, "big") for counter in (0x1234_FFFF_FFFF, 0x1234_0000_0000))
    )
    assert host_runner([Call(Function.SM4_GCM, bytes(32), key=key, iv=nonce)])[0].output[:32] == stream
