"""GHASH, the hash function of GCM's tag, over several blocks at a time.

By definition GHASH adds a block to the digest and multiplies by the subkey H, so each step depends on the
previous one. Expanded, it is a sum of blocks, each multiplied by a power of H. Those powers are computed once
per key, which makes the products independent.
"""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.gcm.multiplier import GfMultiplier
from liteseal.cores.words import add_wire, xor_all


def create_beat_layout(width: int) -> data.StructLayout:
    """Return the layout of a beat of 1 to `width` blocks. Blocks past `count` must be zero."""
    return data.StructLayout({"blocks": data.ArrayLayout(128, width), "count": range(width + 1)})


class Ghash(wiring.Component):
    """Absorbs a beat of n blocks as  Y = (Y + X[0]) H^n + X[1] H^(n-1) + ... + X[n-1] H.

    Only the first product depends on the previous beat, so it is started last. With 128-bit digits, a beat
    takes `width / multipliers` cycles, and at least two.

    subkey:  H. Accepting it computes its powers, and starts a new hash.
    beat:    Must stay valid and unchanged until it is accepted.
    settled: `digest` includes every beat accepted so far.
    restart: Starts a new hash. Allowed while `settled` is high and `beat` is not valid.
    """

    def __init__(self, width: int = 4, multipliers: int = 1, digit_bits: int = 128) -> None:
        if multipliers < 1 or width < 1 or width % multipliers:
            raise ValueError(
                f"invalid width {width} or multipliers {multipliers}: "
                "both must be positive, and width a multiple of multipliers"
            )
        self._width = width
        self._multipliers = [GfMultiplier(digit_bits) for _ in range(multipliers)]
        super().__init__(
            {
                "subkey": In(stream.Signature(128)),
                "beat": In(stream.Signature(create_beat_layout(width))),
                "settled": Out(1),
                "digest": Out(128),
                "restart": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # Entry i is H^(i + 1).
        powers = Array(Signal(128, name=f"h_to_{exponent + 1}") for exponent in range(self._width))
        beat = stream.Signature(create_beat_layout(self._width)).create()
        in_flight = self._absorb_beat(m, beat, powers)

        # Absorbing a zero block multiplies the digest by H, which yields each power from the previous one.
        power_index = Signal(range(self._width))
        with m.FSM():
            with m.State("ABSORB"):
                m.d.comb += [self.settled.eq(~in_flight), self.subkey.ready.eq(~in_flight & ~self.beat.valid)]
                m.d.comb += [beat.valid.eq(self.beat.valid), beat.payload.eq(self.beat.payload)]
                m.d.comb += self.beat.ready.eq(beat.ready)
                with m.If(self.subkey.valid & self.subkey.ready):
                    m.d.sync += [self.digest.eq(self.subkey.payload), power_index.eq(0)]
                    m.next = "STORE_POWER"
                with m.Elif(self.restart):
                    m.d.sync += self.digest.eq(0)
            with m.State("STORE_POWER"), m.If(~in_flight):
                m.d.sync += [powers[power_index].eq(self.digest), power_index.eq(power_index + 1)]
                m.next = "MULTIPLY_POWER"
                with m.If(power_index == self._width - 1):
                    m.d.sync += self.digest.eq(0)
                    m.next = "ABSORB"
            with m.State("MULTIPLY_POWER"):
                m.d.comb += [beat.valid.eq(1), beat.payload.count.eq(1)]
                with m.If(beat.ready):
                    m.next = "STORE_POWER"
        return m

    def _absorb_beat(self, m: Module, beat: Any, powers: Array) -> Signal:
        """Absorb `beat` using `powers`. Returns a signal that is high while a beat is still in flight."""
        multipliers, first_multiplier = self._multipliers, self._multipliers[0]
        m.submodules += multipliers
        # Delay line that tracks each beat's last group of products through the multipliers.
        last_group_delay = Signal(first_multiplier.latency)
        partial = Signal(128)
        total = add_wire(m, xor_all([partial, *(multiplier.product for multiplier in multipliers)]))
        with m.If(first_multiplier.done):
            m.d.sync += partial.eq(Mux(last_group_delay[-1], 0, total))
        with m.If(last_group_delay[-1]):
            m.d.sync += self.digest.eq(total)

        group_count = self._width // len(multipliers)
        last_index = add_wire(m, (beat.payload.count - 1)[: (self._width - 1).bit_length()])
        started_groups, group = Signal(range(group_count)), Signal(range(group_count))
        m.d.comb += group.eq(last_index // len(multipliers) - started_groups)
        is_last_group = group == 0
        start = add_wire(
            m, beat.valid & first_multiplier.ready & ~(is_last_group & last_group_delay[:-1].any())
        )
        m.d.comb += beat.ready.eq(start & is_last_group)
        m.d.sync += last_group_delay.eq(Cat(beat.ready, last_group_delay))
        with m.If(start):
            m.d.sync += started_groups.eq(Mux(is_last_group, 0, started_groups + 1))

        previous_digest = Mux(is_last_group, Mux(last_group_delay[-1], total, self.digest), 0)
        for offset, multiplier in enumerate(multipliers):
            block = Array(beat.payload.blocks[offset :: len(multipliers)])[group]
            exponent = (last_index - group * len(multipliers) - offset)[: len(last_index)]
            m.d.comb += [
                multiplier.start.eq(start),
                multiplier.a.eq(block if offset else block ^ previous_digest),
                multiplier.b.eq(powers[exponent]),
            ]
        return add_wire(m, last_group_delay.any())
