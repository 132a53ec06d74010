"""Generates each workload's inputs from a seed, and computes the expected result.

Two SoCs that agree could both be wrong, so the expected result never comes from the workload's C code: it
comes from a library, or is known by construction.
"""

import cmath
import hashlib
import math
import string
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from random import Random

from cryptography.hazmat.decrepit.ciphers.algorithms import Blowfish
from cryptography.hazmat.decrepit.ciphers.modes import CFB
from cryptography.hazmat.primitives import padding
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from liteseal.benchmarks.programs.workload import ExpectedResult

INPUT, OUTPUT = "input.txt", "output.bin"


@dataclass(frozen=True)
class WorkloadCase:
    args: tuple[object, ...]
    expected: ExpectedResult
    files: Mapping[str, bytes] = field(default_factory=dict)


def generate_aes(rng: Random, length: int) -> WorkloadCase:
    text, key, iv = _generate_prose(rng, length), rng.randbytes(32), rng.randbytes(16)
    padder = padding.PKCS7(128).padder()
    padded = padder.update(text) + padder.finalize()
    ciphertext = Cipher(algorithms.AES(key), modes.CBC(iv)).encryptor().update(padded)
    return WorkloadCase(
        (INPUT, OUTPUT, key.hex(), iv.hex()), ExpectedResult(0, b"", {OUTPUT: ciphertext}), {INPUT: text}
    )


def generate_basicmath(rng: Random, cubics: int) -> WorkloadCase:
    input_lines, expected_lines = [], []
    for _ in range(cubics):
        # (a x - n) (x^2 - s x + p) has the root n / a, and two whose sum is s and whose product is p.
        a = rng.randint(2, 9)
        n = a * rng.randint(-20, 20) + 1
        u, v = rng.sample(range(-20, 21), 2)
        if rng.getrandbits(1):
            s, p, roots = u + v, u * v, sorted([n / a, u, v])
        else:
            s, p, roots = 2 * u, u * u + v * v + 1, [n / a]
        input_lines.append(f"cubic {a} {-a * s - n} {a * p + n * s} {-n * p}")
        expected_lines.append(" ".join(["roots", *(f"{root:f}" for root in roots)]))
    for square in (rng.getrandbits(32) for _ in range(cubics)):
        input_lines.append(f"square {square}")
        expected_lines.append(f"root of {square} is {math.isqrt(square)}")
    for tenths in (rng.randrange(3600) for _ in range(cubics // 2)):
        angle = tenths / 10
        input_lines.append(f"angle {tenths}")
        expected_lines.append(f"{angle:.1f} degrees is {math.radians(angle):.9f} radians")
        expected_lines.append(f"{angle:.1f} radians is {math.degrees(angle):.6f} degrees")
    return WorkloadCase(
        (INPUT,),
        ExpectedResult(0, _encode_lines(expected_lines), tolerance=1.5e-6),
        {INPUT: _encode_lines(input_lines)},
    )


def generate_bitcount(rng: Random, words: int) -> WorkloadCase:
    first, step = rng.getrandbits(32), rng.getrandbits(32) | 1
    total = sum(((first + i * step) % 2**32).bit_count() for i in range(words))
    methods = ("shifting", "clearing", "nibble table", "byte table", "halving", "multiplying", "recursion")
    return WorkloadCase(
        (words, first, step), ExpectedResult(0, _encode_lines(f"{method}: {total}" for method in methods))
    )


def generate_blowfish(rng: Random, length: int) -> WorkloadCase:
    text, key, iv = _generate_prose(rng, length), rng.randbytes(16), rng.randbytes(8)
    ciphertext = Cipher(Blowfish(key), CFB(iv)).encryptor().update(text)
    return WorkloadCase(
        (INPUT, OUTPUT, key.hex(), iv.hex()), ExpectedResult(0, b"", {OUTPUT: ciphertext}), {INPUT: text}
    )


def generate_crc32(rng: Random, length: int) -> WorkloadCase:
    data = rng.randbytes(length)
    return WorkloadCase(
        (INPUT,), ExpectedResult(0, _encode_lines([f"{zlib.crc32(data):08x} {length}"])), {INPUT: data}
    )


def generate_ecc(rng: Random, scalar_bits: int) -> WorkloadCase:
    """Generate scalars of `scalar_bits` in total. The point j G times k must be the public key of j k."""
    curve = ec.SECP256R1()

    def multiply_generator(factor: int) -> list[str]:
        point = ec.derive_private_key(factor % curve.group_order, curve).public_key().public_numbers()
        return [f"{point.x:064x}", f"{point.y:064x}"]

    input_lines, expected_lines = [], []
    for remaining in range(scalar_bits, 0, -256):
        bits = min(remaining, 256)
        j = rng.randrange(1, curve.group_order)
        k = rng.randrange(2 ** (bits - 1), min(2**bits, curve.group_order))
        input_lines.append(" ".join([f"{k:064x}", *multiply_generator(j)]))
        expected_lines += multiply_generator(j * k)
    return WorkloadCase(
        (INPUT,), ExpectedResult(0, _encode_lines(expected_lines)), {INPUT: _encode_lines(input_lines)}
    )


def generate_fft(rng: Random, points: int) -> WorkloadCase:
    """The transform of a sampled sine is two geometric series, so the reference needs no FFT."""
    waves = [(rng.randint(10, 99), rng.randint(100, 3000) / 1000) for _ in range(2)]

    def sum_geometric_series(angle: float) -> complex:
        return (1 - cmath.exp(1j * angle * points)) / (1 - cmath.exp(1j * angle))

    spectrum = [
        sum(
            amplitude * (sum_geometric_series(step - turn) - sum_geometric_series(-step - turn)) / 2j
            for amplitude, step in waves
        )
        for turn in (2 * math.pi * index / points for index in range(points // 2 + 1))
    ]
    # Single precision is good to a few parts in ten million of the peak.
    tolerance = 1e-6 * max(map(abs, spectrum))
    expected_stdout = _encode_lines(f"{value.real:f} {value.imag:f}" for value in spectrum)
    return WorkloadCase(
        (points, *(number for wave in waves for number in wave)),
        ExpectedResult(0, expected_stdout, {}, tolerance),
    )


def generate_patricia(rng: Random, packets: int) -> WorkloadCase:
    networks = [rng.getrandbits(16) << 16 for _ in range(16)]
    addresses = [rng.choice(networks) | rng.getrandbits(16) for _ in range(packets // 2)]
    hosts: dict[int, tuple[float, int, int]] = {}
    log, expected_lines, microseconds = [], [], 0
    for _ in range(packets):
        microseconds += rng.randrange(1, 50_000)
        time, address, size = microseconds / 1e6, rng.choice(addresses), rng.randint(40, 1500)
        log.append(f"{time:f} {address} {size}")
        last_seen, count, total = hosts.get(address, (0, 0, 0))
        hosts[address] = (time, count + 1, total + size)
        if count:
            expected_lines.append(
                f"{address:08x} after {time - last_seen:f}: {count + 1} packets, {total + size} bytes"
            )
    return WorkloadCase(
        (INPUT,),
        ExpectedResult(0, _encode_lines([*expected_lines, f"{len(hosts)} hosts"])),
        {INPUT: _encode_lines(log)},
    )


def generate_qsort(rng: Random, count: int) -> WorkloadCase:
    words = _generate_words(rng, count)
    return WorkloadCase(
        (INPUT, count), ExpectedResult(0, _encode_lines(sorted(words))), {INPUT: _encode_lines(words)}
    )


def generate_sha1(rng: Random, length: int) -> WorkloadCase:
    text = _generate_prose(rng, length)
    return WorkloadCase(
        (INPUT,), ExpectedResult(0, _encode_lines([hashlib.sha1(text).hexdigest()])), {INPUT: text}
    )


def _encode_lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _generate_words(rng: Random, count: int) -> list[str]:
    """Return `count` random words with Zipf-distributed frequencies."""
    vocabulary = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(4000)]
    return rng.choices(vocabulary, [1 / rank for rank in range(1, len(vocabulary) + 1)], k=count)


def _generate_prose(rng: Random, length: int) -> bytes:
    return " ".join(_generate_words(rng, length // 3 + 1)).encode()[:length]
