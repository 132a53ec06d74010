"""On-chip SRAM that is cleared after a reset.

Block RAM keeps its contents through a reset, so the BIOS console or the next program could read what the
previous program left there. Clearing it in hardware covers every ROM and every bus master.
"""

from typing import Any

from litex.soc.interconnect import wishbone
from migen import If, Signal


class SelfClearingSram(wishbone.SRAM):
    """LiteX's SRAM of `size` bytes, cleared after a system reset and when `cpu_reset` rises.

    Clearing takes one cycle for each word, during which accesses to `bus` stall. It is skipped if nothing has
    been written, as at power-up, and if `init_ram` has given the memory initial contents.
    """

    def __init__(self, size: int, name: str, cpu_reset: Any, *, bursting: bool = False) -> None:
        port = wishbone.Interface(bursting=bursting)
        super().__init__(size, bus=port, name=name)
        self.bus = bus = wishbone.Interface(bursting=bursting)
        self._is_volatile = Signal()

        word_count = size // 4
        dirty, reset_pending, previous_cpu_reset = Signal(reset_less=True), Signal(reset=1), Signal()
        index = Signal(max=word_count + 1)
        # The port is idle in the last step, so that no ACK of the sweep reaches `bus`.
        is_last_step = index == word_count
        self.comb += If(
            reset_pending & dirty,
            port.cyc.eq(~is_last_step),
            port.stb.eq(~is_last_step),
            port.we.eq(1),
            port.sel.eq(0xF),
            port.adr.eq(index),
        ).Else(bus.connect(port))
        self.sync += [
            If(reset_pending, index.eq(index + 1)),
            If(reset_pending & (is_last_step | ~dirty), reset_pending.eq(0), dirty.eq(0), index.eq(0)),
            If(bus.cyc & bus.stb & bus.we & self._is_volatile, dirty.eq(1)),
            previous_cpu_reset.eq(cpu_reset),
            If(cpu_reset & ~previous_cpu_reset, reset_pending.eq(1)),
        ]

    def do_finalize(self) -> None:
        self.comb += self._is_volatile.eq(not self.mem.init)
