"""Raises an alarm when the rings have lost their jitter.

The XOR of many rings looks random even if each is perfectly periodic, so no test of the samples can detect
this failure. A test of each ring can. Without jitter, a ring's samples are determined by its initial phase.
As that phase sweeps one period, each of n samples changes twice, at the ring's rising and at its falling
edge. So n consecutive samples form at most 2n patterns, for any frequency and duty cycle. A ring that
produces more patterns has jitter.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.trng.oscillators import RINGS

PATTERN_BITS = 32
MAX_PERIODIC_PATTERNS = 2 * PATTERN_BITS
ROUND_CYCLES = 512 * RINGS
# Not all rings: a healthy ring produces few patterns while its period is near a simple ratio to the stride.
MIN_JITTERING_RINGS = 8

# Patterns are hashed to their remainder modulo x^9 + x^5 + 1. Colliding patterns count as one, so a
# collision can never make a periodic ring pass.
_HASH_BITS, _MODULUS = 9, 0b10_0010_0001
_FLAGS_PER_WORD = 16


def _hash_pattern(pattern: Value) -> Value:
    powers = [1]
    while len(powers) < len(pattern):
        powers.append(min(2 * powers[-1], 2 * powers[-1] ^ _MODULUS))
    return Cat(
        Cat(pattern[index] for index, power in enumerate(powers) if power >> bit & 1).xor()
        for bit in range(_HASH_BITS)
    )


class JitterTest(wiring.Component):
    """Counts each ring's patterns during a round of `ROUND_CYCLES`. The first round begins at reset.

    It samples one ring per cycle, round-robin, so each memory holds an entry for every ring.

    noise:   One bit per ring. It is read in every cycle while `running`.
    start:   Starts a round, unless one is running.
    alarm:   Fewer than `MIN_JITTERING_RINGS` had jitter. It rises as `running` falls, and stays until reset.
    """

    noise: In(RINGS)
    start: In(1)
    running: Out(1, init=1)
    alarm: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        step = Signal(range(ROUND_CYCLES))
        ring_index = step[: (RINGS - 1).bit_length()]
        # The cycles until every ring has a complete pattern just suffice to clear the previous round's flags.
        filling = step < PATTERN_BITS * RINGS

        sample, hashed = Signal(), Signal(_HASH_BITS)
        history, next_history = _add_per_ring_register(m, "histories", PATTERN_BITS - 1, ring_index)
        pattern = Cat(sample, history)
        m.d.comb += next_history.eq(pattern)
        m.d.sync += [sample.eq(self.noise.bit_select(ring_index, 1)), hashed.eq(_hash_pattern(pattern))]

        word_count = (RINGS << _HASH_BITS) // _FLAGS_PER_WORD
        m.submodules.pattern_flags = pattern_flags = memory.Memory(
            shape=_FLAGS_PER_WORD, depth=word_count, init=[]
        )
        read, write = pattern_flags.read_port(), pattern_flags.write_port()
        flag, address = Signal(range(_FLAGS_PER_WORD)), Signal.like(read.addr)
        counting, is_new = Signal(), Signal()
        m.d.comb += [
            read.addr.eq(Cat(hashed[len(flag) :], ring_index)),
            write.addr.eq(Mux(filling, step, address)),
            write.data.eq(Mux(filling, 0, read.data | 1 << flag)),
            write.en.eq(filling | counting),
        ]
        m.d.sync += [flag.eq(hashed), address.eq(read.addr), counting.eq(~filling)]
        m.d.sync += is_new.eq(counting & ~read.data.bit_select(flag, 1))

        count, next_count = _add_per_ring_register(
            m, "counts", (MAX_PERIODIC_PATTERNS + 1).bit_length(), ring_index
        )
        jittering_rings = Signal(range(RINGS + 1))
        m.d.comb += next_count.eq(Mux(filling, 0, count + (is_new & (count <= MAX_PERIODIC_PATTERNS))))
        m.d.sync += jittering_rings.eq(
            Mux(filling, 0, jittering_rings + (is_new & (count == MAX_PERIODIC_PATTERNS)))
        )

        with m.If(~self.running):
            m.d.sync += self.running.eq(self.start)
        with m.Else():
            m.d.sync += step.eq(step + 1)
            with m.If(step == ROUND_CYCLES - 1):
                m.d.sync += [
                    self.running.eq(0),
                    self.alarm.eq(self.alarm | (jittering_rings < MIN_JITTERING_RINGS)),
                ]
        return m


def _add_per_ring_register(m: Module, name: str, width: int, ring_index: Value) -> tuple[Value, Value]:
    """Add a `width`-bit register per ring. Returns the current and next value of ring `ring_index`."""
    m.submodules[name] = registers = memory.Memory(shape=width, depth=RINGS, init=[])
    read, write = registers.read_port(domain="comb"), registers.write_port()
    m.d.comb += [read.addr.eq(ring_index), write.addr.eq(ring_index), write.en.eq(1)]
    return read.data, write.data
