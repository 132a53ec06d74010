"""The fail-stop latch. One failed check ends all use of the key, so an attacker gets one guess per key."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.interfaces import Access, Cause, create_violation_signature


class Lock(wiring.Component):
    """`locked` rises in the cycle after the first `mismatch` or `exhausted`, and only a reset clears it.

    `violation` then holds the `address` and `access` of that cycle. `erase` follows a cycle later: it
    drives thousands of resets, so it is a separate register from the one that stops the bus and DRAM writes.
    """

    mismatch: In(1)
    exhausted: In(1)
    address: In(32)
    access: In(Access)
    locked: Out(1)
    erase: Out(1)
    violation: Out(create_violation_signature())

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # The record follows its inputs until the lock, so that a late verdict drives one register only.
        address, access, exhausted = Signal(32), Signal(Access), Signal()
        # PROMISE: FAIL_STOP - only a reset clears the lock
        m.d.sync += [self.locked.eq(self.locked | self.mismatch | self.exhausted), self.erase.eq(self.locked)]
        with m.If(self.locked):
            m.d.comb += [
                self.violation.address.eq(address),
                self.violation.access.eq(access),
                self.violation.cause.eq(Mux(exhausted, Cause.EXHAUSTED, Cause.MISMATCH)),
            ]
        with m.Else():
            m.d.sync += [address.eq(self.address), access.eq(self.access), exhausted.eq(self.exhausted)]
        return m
