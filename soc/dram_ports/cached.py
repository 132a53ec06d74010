"""Converts a native port's commands into accesses to the cache that the CPU also uses.

A port requests one word at a time, often only 16 bits, while the cache is fast only in bursts. A read
therefore fetches its whole line into a buffer, which serves the following reads. Any store to that line
invalidates the buffer, and writes are unbuffered, so a port never reads or leaves stale data.
"""

from typing import Any

from litedram.common import cmd_description, rdata_description, wdata_description
from litex.gen import LiteXModule
from litex.soc.interconnect import stream, wishbone
from migen import FSM, Array, Cat, If, Memory, Mux, NextState, NextValue, Replicate, Signal, log2_int

from liteseal.cores.memory.layout import LINE_BYTES


def split_value(value: Any, bits: int) -> Array:
    """Return `value` as an `Array` of `bits`-wide slices, least significant first."""
    return Array(value[start : start + bits] for start in range(0, len(value), bits))


class CachedPort(LiteXModule):
    """Accesses `size` bytes. `cmd` is accepted when it completes, and read data follows one cycle later.

    bus:        The Wishbone master. `memory_bus` is snooped for the stores of all masters.
    bus_error:  An access failed. No further command is served until reset.
    """

    def __init__(self, address_bits: int, data_bits: int, size: int, memory_bus: wishbone.Interface) -> None:
        self.cmd = stream.Endpoint(cmd_description(address_bits))
        self.wdata = stream.Endpoint(wdata_description(data_bits))
        self.rdata = stream.Endpoint(rdata_description(data_bits))
        self.bus = wishbone.Interface(bursting=True)
        self.bus_error = Signal()

        # The command's byte offset, and the number of bus words that it touches.
        self._offset, self._word_count = Signal(max=size), max(1, data_bits // 32)
        self.comb += self._offset.eq(self.cmd.addr << log2_int(data_bits // 8))
        self.fsm = FSM()
        self._add_read_path(memory_bus)
        self._add_write_path()
        self.fsm.act("ERROR", self.bus_error.eq(1))

    def _add_read_path(self, memory_bus: wishbone.Interface) -> None:
        cmd, bus, word_count, data_bits = self.cmd, self.bus, self._word_count, len(self.rdata.data)
        # Migen does not support single-row memories, so the widest ports buffer more than one line.
        line_words = max(LINE_BYTES // 4, 2 * word_count)
        word_bits, column_bits = log2_int(line_words), log2_int(word_count)
        request_word, request_line = self._offset[2 : 2 + word_bits], self._offset[2 + word_bits :]
        buffer_line, fill_count, buffer_valid = Signal(len(request_line)), Signal(word_bits + 1), Signal()

        buffer = Memory(32 * word_count, line_words // word_count)
        write_port, read_port = (
            buffer.get_port(write_capable=True, we_granularity=32),
            buffer.get_port(async_read=True),
        )
        self.specials += buffer, write_port, read_port

        # A store is snooped one cycle late, which is the earliest that any port can depend on it.
        snoop_valid, snoop_line = Signal(), Signal(len(buffer_line))
        self.sync += snoop_valid.eq(memory_bus.ack & memory_bus.we), snoop_line.eq(memory_bus.adr[word_bits:])
        fill_valid, snoop_hit = bus.ack & ~bus.err & ~bus.we, snoop_valid & (snoop_line == buffer_line)
        # PROMISE: FRESH - a store by any master invalidates the buffered line
        invalidate = snoop_hit | self.fsm.before_entering("AWAIT_LINE")
        self.sync += buffer_valid.eq(fill_valid | buffer_valid & ~invalidate)

        read_request, buffer_hit = (
            cmd.valid & ~cmd.we,
            buffer_valid & ~snoop_hit & (buffer_line == request_line),
        )
        read_done = read_request & buffer_hit & (fill_count > (request_word | word_count - 1))
        lane = self._offset[:2] >> log2_int(data_bits // 8)
        self.comb += [
            read_port.adr.eq(request_word[column_bits:]),
            write_port.adr.eq(fill_count[column_bits:word_bits]),
            write_port.dat_w.eq(Replicate(bus.dat_r, word_count)),
            write_port.we.eq(fill_valid << (fill_count & word_count - 1)),
            If(read_done, cmd.ready.eq(1)),
        ]
        self.sync += (
            self.rdata.valid.eq(read_done),
            self.rdata.data.eq(split_value(read_port.dat_r, data_bits)[lane]),
        )

        last = fill_count == line_words - 1
        self.fsm.act(
            "IDLE",
            If(
                read_request & ~buffer_hit,
                NextValue(buffer_line, request_line),
                NextValue(fill_count, 0),
                NextState("AWAIT_LINE"),
            ),
        )
        self.fsm.act(
            "AWAIT_LINE",
            bus.cyc.eq(1),
            bus.stb.eq(1),
            bus.sel.eq(0xF),
            bus.adr.eq(Cat(fill_count[:word_bits], buffer_line)),
            bus.cti.eq(Mux(last, wishbone.CTI_BURST_END, wishbone.CTI_BURST_INCREMENTING)),
            If(bus.err, NextState("ERROR")).Elif(
                bus.ack, NextValue(fill_count, fill_count + 1), If(last, NextState("IDLE"))
            ),
        )

    def _add_write_path(self) -> None:
        cmd, wdata, bus, word_count = self.cmd, self.wdata, self.bus, self._word_count
        word_index, data_bits = Signal(max=word_count + 1), len(wdata.data)
        if data_bits < 32:
            data, select = Replicate(wdata.data, 32 // data_bits), wdata.we << self._offset[:2]
        else:
            data, select = split_value(wdata.data, 32)[word_index], split_value(wdata.we, 4)[word_index]
        self.comb += bus.dat_w.eq(data)
        self.fsm.act(
            "IDLE", NextValue(word_index, 0), If(cmd.valid & cmd.we & wdata.valid, NextState("AWAIT_STORE"))
        )
        self.fsm.act(
            "AWAIT_STORE",
            bus.cyc.eq(1),
            bus.stb.eq(1),
            bus.we.eq(1),
            bus.sel.eq(select),
            bus.adr.eq(self._offset[2:] | word_index),
            If(bus.err, NextState("ERROR")).Elif(
                bus.ack,
                NextValue(word_index, word_index + 1),
                If(word_index == word_count - 1, cmd.ready.eq(1), wdata.ready.eq(1), NextState("IDLE")),
            ),
        )
