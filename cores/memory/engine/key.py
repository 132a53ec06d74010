"""The key unit. The key comes from the entropy source at every reset, and nothing else can read or set it."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.interfaces import KEY_BITS, create_flow

KEY_WORDS = KEY_BITS // 32


class KeyUnit(wiring.Component):
    """Draws one key from `entropy` after each reset. `erase` zeroes it until the next reset."""

    entropy: In(stream.Signature(32))
    erase: In(1)
    key: Out(create_flow(KEY_BITS))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        key, word_count = self.key.payload, Signal(range(KEY_WORDS + 1))
        # PROMISE: KEY_STAYS_INSIDE - the entropy port is the key's only source, once per reset
        # PROMISE: NO_NONCE_TWICE - timestamps restart at reset, under a new key
        m.d.comb += self.entropy.ready.eq(word_count != KEY_WORDS)
        m.d.comb += self.key.valid.eq((word_count == KEY_WORDS) & ~self.erase)
        with m.If(self.erase):
            # PROMISE: FAIL_STOP - the lock erases the key
            m.d.sync += key.eq(0)
        with m.Elif(self.entropy.valid & self.entropy.ready):
            m.d.sync += [key.eq(Cat(key[32:], self.entropy.payload)), word_count.eq(word_count + 1)]
        return m
