"""Performance counters of the memory path."""

import enum
from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

COUNTER_BITS = 32


class Event(enum.IntEnum):
    """The counters, by their index in the `counter_select` register.

    A burst counts once in FETCHES, LOADS and STORES. STALL counts the cycles in which an access waits
    for a miss, and each such cycle goes to exactly one of the five STALL_ counters.
    CORRECTIONS counts the reads of a line or a timestamp block that were corrected.
    """

    FETCHES = 0
    LOADS = 1
    STORES = 2
    FILLS = 3
    WRITEBACKS = 4
    TAG_MISSES = 5
    TIMESTAMP_MISSES = 6
    OVERFLOWS = 7
    STALL = 8
    STALL_DRAM = 9
    STALL_TAG = 10
    STALL_TIMESTAMP = 11
    STALL_VERIFY = 12
    STALL_WRITEBACK = 13
    CORRECTIONS = 14


class EventCounters(wiring.Component):
    """Counts the cycles in which each bit of `events` is high, with one cycle of latency. The counts wrap."""

    events: In(len(Event))
    counts: Out(COUNTER_BITS).array(len(Event))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        events = Signal.like(self.events)
        m.d.sync += events.eq(self.events)
        for event, count in zip(events, self.counts, strict=True):
            with m.If(event):
                m.d.sync += count.eq(count + 1)
        return m
