"""Turns noise into the engine's key and into random words for software.

Samples are taken in windows, and each window has exactly one purpose, so no data visible to software reveals
anything about the key. Rings leave reset in a known phase and need time to drift from it, so no window is
sampled until a warm-up has elapsed. The noise is an input port, so a simulator can substitute seeded bits
for the oscillators and run the remaining logic unchanged.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import enum, stream, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from liteseal.cores.gating import Cleared, Gated
from liteseal.cores.trng.conditioner import Conditioner
from liteseal.cores.trng.health import WINDOW, HealthTests
from liteseal.cores.trng.jitter import ROUND_CYCLES, JitterTest
from liteseal.cores.trng.oscillators import RINGS

CYCLES_PER_SAMPLE = 4
OUTPUT_WORDS = 4
RAW_WORDS = WINDOW // 32
# The jitter test's first round is the warm-up.
WARM_UP_CYCLES = ROUND_CYCLES


class Purpose(enum.Enum, shape=3):
    """The consumer of the current window of samples."""

    NONE = 0
    KEY = 1
    SOFTWARE = 2
    CAPTURE = 3
    ASSESSMENT = 4


class EntropyGenerator(wiring.Component):
    """Turns windows of 1024 samples into random words. A sample is the XOR of all bits of `noise`.

    A window is sampled on demand and has exactly one purpose. For `key` and `random` it is conditioned to
    128 bits, which are output only if the whole window has passed both health tests: so the first window is
    also the start-up test. After an alarm, neither stream outputs anything until reset.

    With `rings`, each bit of `noise` is one ring oscillator, sampled in every cycle. The rings must then
    pass the jitter test too, during the warm-up and in parallel with the windows for `random`.

    With `assessment`, the window that would have produced the key goes to `raw`, and the key comes from the
    next. It starts and pauses in the same cycles as a key window, and is sampled after an alarm too.

    sampling:   `noise` is read in this cycle, for a window.
    probing:    `noise` is read in this cycle, for the jitter test.
    key:        Four words, about 5,300 cycles after the warm-up. No copy remains in the generator.
    enable:     Keeps up to eight words queued in `random`.
    capture:    Requests a window in `raw`, first sample in bit 0, once `raw` is empty. Works after an alarm.
    single:     With `rings`, a capture that starts now samples only ring `ring`, and raises no alarm.
    key_window: The next word of `raw` belongs to the assessment window.
    """

    noise: In(RINGS)
    sampling: Out(1)
    key: Out(stream.Signature(32))
    enable: In(1)
    random: Out(stream.Signature(32))
    capture: In(1)
    raw: Out(stream.Signature(32))
    repetition_alarm: Out(1)
    proportion_alarm: Out(1)
    jitter_alarm: Out(1)
    probing: Out(1)
    single: In(1)
    ring: In(range(RINGS))
    key_window: Out(1)

    def __init__(self, *, rings: bool = False, assessment: bool = False) -> None:
        self._rings, self._assessment = rings, assessment
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        core = Module()
        core.submodules.jitter = jitter = JitterTest()
        core.submodules.health = health = HealthTests()
        core.submodules.random = random = SyncFIFO(width=32, depth=2 * OUTPUT_WORDS)
        core.submodules.raw = raw = SyncFIFO(width=32, depth=RAW_WORDS)
        purpose, next_purpose, capture_pending = Signal(Purpose), Signal(Purpose), Signal()
        window = _WindowSampler()
        # PROMISE: KEY_STAYS_INSIDE - the window's samples and conditioner state are cleared after each use.
        core.submodules.window = Cleared(window, window.finished)

        warmed_up, assessment_pending = Signal(), Signal(init=self._assessment)
        single, ring = Signal(), Signal.like(self.ring)
        core.d.sync += warmed_up.eq(warmed_up | ~jitter.running)
        if self._rings:
            core.d.comb += [
                jitter.noise.eq(self.noise),
                jitter.start.eq(purpose == Purpose.SOFTWARE),
                self.probing.eq(jitter.running),
                self.jitter_alarm.eq(jitter.alarm),
            ]

        healthy = ~(health.repetition_alarm | health.proportion_alarm | self.jitter_alarm)
        with core.If(~warmed_up):
            core.d.comb += next_purpose.eq(Purpose.NONE)
        with core.Elif(assessment_pending):
            core.d.comb += next_purpose.eq(Purpose.ASSESSMENT)
        with core.Elif(healthy & self.key.ready):
            core.d.comb += next_purpose.eq(Purpose.KEY)
        with core.Elif(capture_pending & ~raw.r_rdy):
            core.d.comb += next_purpose.eq(Purpose.CAPTURE)
        with core.Elif(healthy & self.enable & (random.level <= OUTPUT_WORDS)):  # type: ignore[attr-defined]
            core.d.comb += next_purpose.eq(Purpose.SOFTWARE)

        with core.If(purpose == Purpose.NONE):
            core.d.sync += [purpose.eq(next_purpose), ring.eq(self.ring)]
            core.d.sync += single.eq((next_purpose == Purpose.CAPTURE) & self.single if self._rings else 0)
            with core.If(next_purpose == Purpose.CAPTURE):
                core.d.sync += capture_pending.eq(0)
        with core.If(window.finished):
            core.d.sync += [purpose.eq(Purpose.NONE), assessment_pending.eq(0)]
        with core.If(self.capture):
            core.d.sync += capture_pending.eq(1)

        words = window.words
        core.d.comb += [
            window.noise.eq(Mux(single, self.noise.bit_select(ring, 1), self.noise.xor())),
            window.enable.eq(purpose != Purpose.NONE),
            window.unconditioned.eq(purpose == Purpose.CAPTURE),
            window.last_sample.eq(health.last),
            health.sample.eq(window.sample),
            health.valid.eq(window.sample_valid),
            health.bypass.eq(single),
            self.sampling.eq(window.sampling),
            self.repetition_alarm.eq(health.repetition_alarm),
            self.proportion_alarm.eq(health.proportion_alarm),
            # Both queues had space for a whole window when it started.
            words.ready.eq((purpose != Purpose.KEY) | self.key.ready | ~healthy),
            # PROMISE: KEY_STAYS_INSIDE - a key window reaches only `key`, never `random` or `raw`.
            self.key.valid.eq(words.valid & (purpose == Purpose.KEY) & healthy),
            random.w_en.eq(words.valid & (purpose == Purpose.SOFTWARE) & healthy),
            raw.w_en.eq(words.valid & (purpose == Purpose.CAPTURE)),
            *(port.eq(words.payload) for port in (self.key.payload, random.w_data, raw.w_data)),
        ]
        for queue, port, allowed in ((random, self.random, healthy), (raw, self.raw, 1)):
            core.d.comb += [
                port.valid.eq(queue.r_rdy & allowed),
                port.payload.eq(Mux(port.valid, queue.r_data, 0)),
                queue.r_en.eq(port.ready),
            ]
        if self._assessment:
            self._copy_samples(core, window.sample, window.sample_valid & assessment_pending, raw)

        m = Module()
        requested = (next_purpose != Purpose.NONE) | self.capture | self.random.ready | self.raw.ready
        m.submodules.gated = Gated(core, window.enable | requested | jitter.running | ~warmed_up)
        return m

    def _copy_samples(self, m: Module, sample: Value, valid: Value, raw: SyncFIFO) -> None:
        """Copy each valid `sample` into `raw`, with the same timing as the conditioner's input."""
        previous_samples, bit_index, unread_count = (
            Signal(31),
            Signal(5),
            Signal(range(RAW_WORDS + 1), init=RAW_WORDS),
        )
        word = Cat(previous_samples, sample)
        with m.If(valid):
            m.d.sync += [previous_samples.eq(word[1:]), bit_index.eq(bit_index + 1)]
            m.d.comb += [raw.w_data.eq(word), raw.w_en.eq(bit_index.all())]
        m.d.comb += self.key_window.eq(unread_count != 0)
        with m.If(self.key_window & self.raw.valid & self.raw.ready):
            m.d.sync += unread_count.eq(unread_count - 1)


class _WindowSampler(wiring.Component):
    """Samples one window while `enable` is high, and outputs it as `words`. Reset it once `finished`.

    Sampling pauses while the conditioner processes a block, so that no sample is dropped.
    """

    noise: In(1)
    enable: In(1)
    unconditioned: In(1)
    sampling: Out(1)
    sample: Out(1)
    sample_valid: Out(1)
    last_sample: In(1)
    words: Out(stream.Signature(32))
    finished: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.conditioner = conditioner = Conditioner(WINDOW // 128)
        samples = stream.Signature(8).create()
        phase, bit_index, complete = Signal(range(CYCLES_PER_SAMPLE)), Signal(3), Signal()

        m.d.sync += self.sample_valid.eq(self.sampling)
        with m.If(samples.ready):
            m.d.sync += samples.valid.eq(0)
        with m.If(self.enable & ~complete & (samples.ready | ~samples.valid)):
            m.d.sync += phase.eq(phase + 1)
            m.d.comb += self.sampling.eq(phase == CYCLES_PER_SAMPLE - 1)
        with m.If(self.sampling):
            m.d.sync += self.sample.eq(self.noise)
        with m.If(self.sample_valid):
            m.d.sync += [
                samples.payload.eq(Cat(samples.payload[1:], self.sample)),
                bit_index.eq(bit_index + 1),
            ]
            m.d.sync += [samples.valid.eq(bit_index.all()), complete.eq(self.last_sample)]

        word, byte_index = self.words, Signal(2)
        with m.If(word.ready):
            m.d.sync += word.valid.eq(0)
        m.d.comb += [
            conditioner.data.payload.eq(samples.payload),
            conditioner.data.valid.eq(samples.valid & ~self.unconditioned),
            samples.ready.eq(Mux(self.unconditioned, ~word.valid, conditioner.data.ready)),
            conditioner.mac.ready.eq(~word.valid),
        ]
        with m.If(~word.valid & Mux(self.unconditioned, samples.valid, conditioner.mac.valid)):
            next_byte = Mux(self.unconditioned, samples.payload, conditioner.mac.payload)
            m.d.sync += [word.payload.eq(Cat(word.payload[8:], next_byte)), byte_index.eq(byte_index + 1)]
            m.d.sync += word.valid.eq(byte_index.all())

        drained = Mux(self.unconditioned, complete & ~samples.valid, conditioner.finished)
        m.d.sync += self.finished.eq(drained & ~word.valid)
        return m
