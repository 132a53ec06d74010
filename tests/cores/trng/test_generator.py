"""Tests the TRNG in Verilator, with chosen samples instead of its oscillators."""

import itertools
import random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from liteseal.cores.trng import health
from liteseal.cores.trng.conditioner import KEY
from liteseal.cores.trng.generator import WARM_UP_CYCLES, EntropyGenerator
from liteseal.cores.trng.health import PROPORTION_CUTOFF, REPETITION_CUTOFF, WINDOW
from liteseal.sim.core_model import CoreModel
from tests.cores.trng.rings import generate_ring_noise

WINDOW_CYCLES = 5400


class GeneratorBench:
    def __init__(self, **options):
        self.core = EntropyGenerator(**options)
        self.model = CoreModel(self.core)

    def reset_and_warm_up(self, samples, rings=None):
        """`rings` yields each cycle's noise. When sampled, ring 0 is set so the parity matches `samples`."""
        rng = random.Random(0)
        self.model.reset()
        self.source, self.consumed_samples, self.sampled_noise, self.sample_cycles = iter(samples), [], [], []
        self.rings, self.start_cycle = rings or iter(lambda: rng.getrandbits(32), None), self.model.cycles
        for noise in itertools.islice(self.rings, WARM_UP_CYCLES):
            assert not self.model.get(self.core.sampling)
            self.model.set(self.core.noise, noise)
            self.model.tick()

    def read_words(self, port, word_count, cycles=WINDOW_CYCLES):
        """Return, as bytes, the first `word_count` words that `port` outputs within `cycles`."""
        model, received = self.model, b""
        for _ in range(cycles):
            model.set(port.ready, len(received) < 4 * word_count)
            noise = next(self.rings)
            if model.get(self.core.sampling):
                self.consumed_samples.append(next(self.source))
                noise ^= (noise.bit_count() & 1) ^ self.consumed_samples[-1]
                self.sampled_noise.append(noise)
                self.sample_cycles.append(model.cycles - self.start_cycle)
            model.set(self.core.noise, noise)
            if model.get(port.valid) and model.get(port.ready):
                received += model.get(port.payload).to_bytes(4, "little")
            model.tick()
        model.set(port.ready, 0)
        return received

    def request_capture(self):
        self.model.set(self.core.capture, 1)
        self.model.tick()
        self.model.set(self.core.capture, 0)

    def get_window(self, index):
        return pack_bits(self.consumed_samples[index * WINDOW :][:WINDOW])

    def get_alarms(self):
        return self.model.get(self.core.repetition_alarm), self.model.get(self.core.proportion_alarm)


@pytest.fixture(scope="module")
def shared_bench():
    return GeneratorBench(rings=True)


@pytest.fixture
def bench(shared_bench):
    for port in (shared_bench.core.enable, shared_bench.core.single):
        shared_bench.model.set(port, 0)
    return shared_bench


def generate_unbiased_bits(seed):
    rng = random.Random(seed)
    return (rng.getrandbits(1) for _ in itertools.count())


def pack_bits(bits):
    return sum(bit << index for index, bit in enumerate(bits)).to_bytes(WINDOW // 8, "little")


def compute_cbc_mac(message):
    return Cipher(algorithms.AES(KEY), modes.CBC(bytes(16))).encryptor().update(message)[-16:]


def test_cutoffs_match_sp_800_90b():
    # SP 800-90B: the example of section 4.4.1, and the binary column of table 2.
    assert health.compute_repetition_cutoff(2.0, 20) == 11
    assert [health.compute_proportion_cutoff(h, 20) for h in (0.2, 0.4, 0.6, 0.8, 1)] == [
        941,
        840,
        748,
        664,
        589,
    ]


@pytest.mark.slow
def test_key_is_window_cbc_mac_and_not_retained(bench):
    bench.reset_and_warm_up(generate_unbiased_bits(1))
    assert bench.read_words(bench.core.key, 4) == compute_cbc_mac(bench.get_window(0))
    assert len(bench.consumed_samples) == WINDOW
    assert bench.model.get(bench.core.key.payload) == 0
    assert not bench.model.get(bench.core.random.valid) and not bench.model.get(bench.core.raw.valid)


@pytest.mark.slow
def test_key_software_and_capture_use_separate_windows(bench):
    bench.reset_and_warm_up(generate_unbiased_bits(2))
    bench.model.set(bench.core.enable, 1)
    bench.model.set(bench.core.key.ready, 1)
    bench.request_capture()
    assert bench.read_words(bench.core.key, 4) == compute_cbc_mac(bench.get_window(0))
    assert bench.read_words(bench.core.raw, 32, 4 * WINDOW_CYCLES) == bench.get_window(1)
    assert len(bench.consumed_samples) == 4 * WINDOW, "sampling must stop when eight words are queued"
    words = bench.read_words(bench.core.random, 12, 2 * WINDOW_CYCLES)
    assert words == b"".join(compute_cbc_mac(bench.get_window(index)) for index in (2, 3, 4))


@pytest.mark.slow
@pytest.mark.parametrize("value", [0, 1])
@pytest.mark.parametrize("fails", [False, True])
def test_repetition_at_window_end_withholds_key(bench, value, fails):
    run_length = REPETITION_CUTOFF - 1 + fails
    bench.reset_and_warm_up(
        [
            *itertools.islice(generate_unbiased_bits(3), WINDOW - run_length - 1),
            1 - value,
            *[value] * run_length,
        ]
    )
    assert len(bench.read_words(bench.core.key, 4)) == (0 if fails else 16)
    assert bench.get_alarms() == (fails, 0)


@pytest.mark.slow
@pytest.mark.parametrize("value", [0, 1])
@pytest.mark.parametrize("fails", [False, True])
def test_biased_window_withholds_key(bench, value, fails):
    count = PROPORTION_CUTOFF - 1 + fails
    samples = [value] * count + [1 - value] * (WINDOW - count)
    random.Random(4).shuffle(samples)
    bench.reset_and_warm_up(samples)
    assert len(bench.read_words(bench.core.key, 4)) == (0 if fails else 16)
    assert bench.get_alarms() == (0, fails)


@pytest.mark.slow
def test_late_alarm_blocks_all_but_capture_until_reset(bench):
    bench.reset_and_warm_up(
        itertools.chain(
            itertools.islice(generate_unbiased_bits(5), WINDOW + 100), [1] * 100, generate_unbiased_bits(6)
        )
    )
    bench.model.set(bench.core.enable, 1)
    bench.read_words(bench.core.random, 0, 2 * WINDOW_CYCLES)
    assert bench.get_alarms() == (1, 0)
    assert bench.read_words(bench.core.random, 4) == bench.read_words(bench.core.key, 4) == b""
    bench.request_capture()
    assert bench.read_words(bench.core.raw, 32) == bench.get_window(2)

    bench.reset_and_warm_up(generate_unbiased_bits(7))
    assert bench.read_words(bench.core.key, 4) == compute_cbc_mac(bench.get_window(0))


@pytest.mark.slow
def test_jitterless_rings_pass_health_tests_but_give_no_key(bench):
    noise = generate_ring_noise(1, jitter=0, cycles=WARM_UP_CYCLES + 3 * WINDOW_CYCLES)
    bench.reset_and_warm_up((ring_levels.bit_count() & 1 for ring_levels in noise[::4]), iter(noise))
    assert bench.read_words(bench.core.key, 4) == b""
    bench.request_capture()
    assert bench.read_words(bench.core.raw, 32) == bench.get_window(0)
    assert bench.get_alarms() == (0, 0) and bench.model.get(bench.core.jitter_alarm)


@pytest.mark.slow
def test_later_jitter_loss_stops_random_words(bench):
    periodic_noise = generate_ring_noise(2, jitter=0, cycles=5 * WINDOW_CYCLES)
    bench.reset_and_warm_up(
        generate_unbiased_bits(8),
        iter(generate_ring_noise(2, jitter=0.01, cycles=WARM_UP_CYCLES) + periodic_noise),
    )
    bench.model.set(bench.core.enable, 1)
    assert len(bench.read_words(bench.core.random, 100, 5 * WINDOW_CYCLES)) == 3 * 16
    assert bench.get_alarms() == (0, 0) and bench.model.get(bench.core.jitter_alarm)


@pytest.mark.slow
@pytest.mark.parametrize("ring", [0, 13, 31])
def test_single_ring_capture_never_feeds_key(bench, ring):
    bench.reset_and_warm_up(generate_unbiased_bits(9))
    bench.model.set(bench.core.single, 1)
    bench.model.set(bench.core.ring, ring)
    bench.request_capture()
    assert bench.read_words(bench.core.raw, 32) == pack_bits(
        noise >> ring & 1 for noise in bench.sampled_noise
    )
    assert bench.read_words(bench.core.key, 4) == compute_cbc_mac(bench.get_window(1))


@pytest.mark.slow
def test_stuck_ring_capture_raises_no_alarm(bench):
    rng = random.Random(10)
    bench.reset_and_warm_up(generate_unbiased_bits(10), iter(lambda: rng.getrandbits(31), None))
    bench.model.set(bench.core.single, 1)
    bench.model.set(bench.core.ring, 31)
    bench.request_capture()
    assert bench.read_words(bench.core.raw, 32) == bytes(WINDOW // 8)
    assert bench.read_words(bench.core.key, 4) == compute_cbc_mac(bench.get_window(1))


@pytest.mark.slow
def test_assessment_exposes_key_window_samples(bench):
    bench.model.set(bench.core.key.ready, 1)
    bench.reset_and_warm_up(generate_unbiased_bits(11))
    key = bench.read_words(bench.core.key, 4)
    assert not bench.model.get(bench.core.key_window)

    # Without `rings`, a source needs no jitter in its single bits.
    assessment_bench = GeneratorBench(assessment=True)
    assessment_bench.reset_and_warm_up(generate_unbiased_bits(11), itertools.repeat(0))
    other_key = assessment_bench.read_words(assessment_bench.core.key, 4, 2 * WINDOW_CYCLES)
    assert assessment_bench.sample_cycles[:WINDOW] == bench.sample_cycles
    assert assessment_bench.model.get(assessment_bench.core.key_window)
    assert compute_cbc_mac(assessment_bench.read_words(assessment_bench.core.raw, 32, 100)) == key
    assert not assessment_bench.model.get(assessment_bench.core.key_window)
    assert other_key == compute_cbc_mac(assessment_bench.get_window(1)) != key
