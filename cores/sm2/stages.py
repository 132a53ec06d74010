"""Builds the registers between the stages of the SM2 pipeline.

A stage can be omitted, so that one description yields both a high-frequency core and a low-latency one.
Data registers have no reset; the ERASE command flushes them with zeros instead.
"""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Signal, Value


def add_stage(m: Module, value: Value, name: str, *, present: bool = True) -> Value:
    """Return `value` delayed by one cycle, or undelayed if `present` is false."""
    signal = Signal(len(value), name=name, reset_less=True)
    m.d["sync" if present else "comb"] += signal.eq(value)
    return signal


def add_lookup_stage(
    m: Module, table: Sequence[int], index: Value, bits: int, *, present: bool = True
) -> Value:
    """Return `table[index]` through a stage. Bits that are equal in every entry share one flip-flop."""
    patterns = [sum((entry >> bit & 1) << row for row, entry in enumerate(table)) for bit in range(bits)]
    signals = {
        pattern: add_stage(m, Const(pattern, len(table)).bit_select(index, 1), "constant", present=present)
        for pattern in sorted(set(patterns))
    }
    return Cat(signals[pattern] for pattern in patterns)


def add_hold_register(m: Module, value: Value, name: str, *, enable: Value) -> Value:
    """Return a register that holds `value` from the last cycle in which `enable` was high."""
    signal = Signal(len(value), name=name, reset_less=True)
    with m.If(enable):
        m.d.sync += signal.eq(value)
    return signal


def add_delay_line(m: Module, pulse: Value, cycles: int) -> list[Value]:
    """Return the taps of a delay line of length `cycles`. Tap i is `pulse` delayed by i cycles."""
    taps = [pulse]
    for cycle in range(1, cycles + 1):
        taps.append(Signal(name=f"delay_{cycle}"))
        m.d.sync += taps[-1].eq(taps[-2])
    return taps
