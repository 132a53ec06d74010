"""AXI4 subordinate adapter: converts each beat of a burst into one access to the memory path.

One read burst and one write burst can be in progress at a time. Neither blocks on the other's master, so a
DMA engine may withhold its write data until it has read them. FIFOs on the data channels absorb stalls of
the master, and ensure that no output depends combinationally on an input.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, fifo, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.axi.channels import PROT_INSTRUCTION_BIT, Burst, Response, create_axi_signature
from liteseal.cores.memory.wishbone import INCREMENTING_BURST, create_bus_signature

# AxSIZE of a whole word.
_WORD_SIZE = 2
# A burst does not cross a 4 KiB boundary.
_PAGE_BITS = 12


class _BurstAddressGenerator(wiring.Component):
    """Accepts a burst from address `channel` and generates each beat's address. `step` advances one beat.

    `illegal` marks a burst that AXI4 forbids, and `consecutive` a beat that is followed by the next word.
    """

    def __init__(self, axi: Any, channel: str) -> None:
        self._channel_signals = {
            name: getattr(axi, channel + name)
            for name in ("valid", "ready", "id", "addr", "len", "size", "burst", "prot")
        }
        flags = dict.fromkeys(("active", "last", "illegal", "consecutive", "fetch"), Out(1))
        widths = {
            "id": Out(len(self._channel_signals["id"])),
            "address": Out(len(self._channel_signals["addr"])),
        }
        super().__init__({"step": In(1), **flags, **widths})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request, offset = self._channel_signals, self.address[:_PAGE_BITS]
        # `address_mask` selects the address bits that change during the burst.
        remaining, size, address_mask = Signal(8), Signal(2), Signal(_PAGE_BITS)
        wraps, length = request["burst"] == Burst.WRAP, request["len"]
        m.d.comb += [
            request["ready"].eq(~self.active),
            self.last.eq(remaining == 0),
            self.consecutive.eq(
                ~self.last & (size == _WORD_SIZE) & ((address_mask & ~offset)[_WORD_SIZE:] != 0)
            ),
        ]
        with m.If(~self.active):
            m.d.sync += [
                self.active.eq(request["valid"]),
                self.id.eq(request["id"]),
                self.address.eq(request["addr"]),
                self.fetch.eq(request["prot"][PROT_INSTRUCTION_BIT]),
                remaining.eq(length),
                size.eq(request["size"]),
                address_mask.eq(
                    Mux(wraps, length << request["size"][:2], Mux(request["burst"] == Burst.INCR, -1, 0))
                ),
                self.illegal.eq(
                    (request["size"] > _WORD_SIZE)
                    | (request["burst"] == Burst.RESERVED)
                    | wraps & ~length.matches(1, 3, 7, 15)
                ),
            ]
        with m.Elif(self.step):
            m.d.sync += [
                self.active.eq(~self.last),
                remaining.eq(remaining - 1),
                offset.eq(offset & ~address_mask | offset + (1 << size) & address_mask),
            ]
        return m


class AxiSubordinate(wiring.Component):
    """Converts 32-bit AXI4 to the memory path's `bus`.

    A beat that gets a bus error returns SLVERR and zeros, as does each beat of an illegal burst. A write
    response is SLVERR if any of its beats got a bus error.
    """

    def __init__(self, word_address_bits: int, id_bits: int) -> None:
        axi = create_axi_signature(word_address_bits + _WORD_SIZE, 32, id_bits)
        super().__init__({"axi": In(axi), "bus": Out(create_bus_signature(word_address_bits))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        axi, bus = self.axi, self.bus
        m.submodules.reader = reader = _BurstAddressGenerator(axi, "ar")
        m.submodules.writer = writer = _BurstAddressGenerator(axi, "aw")
        read_beat = Signal(data.StructLayout({"data": 32, "id": len(axi.rid), "error": 1, "last": 1}))
        m.submodules.read_fifo = read_fifo = fifo.SyncFIFO(width=read_beat.shape().size, depth=2)
        m.submodules.write_fifo = write_fifo = fifo.SyncFIFO(width=32 + 4, depth=2)

        # Arbitration switches only in a cycle without a request, so a cache burst ends with its AXI4 burst.
        writing, read_pending, write_pending = Signal(), Signal(), Signal()
        m.d.comb += [
            read_pending.eq(reader.active & read_fifo.w_rdy),
            write_pending.eq(writer.active & write_fifo.r_rdy & ~axi.bvalid),
        ]
        request_valid, illegal = (
            Mux(writing, write_pending, read_pending),
            Mux(writing, writer.illegal, reader.illegal),
        )
        with m.If(~request_valid & (read_pending | write_pending)):
            m.d.sync += writing.eq(~writing)
        done, error = request_valid & (illegal | bus.ack), illegal | bus.err
        m.d.comb += [
            bus.cyc.eq(request_valid & ~illegal),
            bus.stb.eq(bus.cyc),
            bus.we.eq(writing),
            bus.adr.eq(Mux(writing, writer.address, reader.address)[_WORD_SIZE:]),
            bus.fetch.eq(reader.fetch),
            bus.cti.eq(Mux(~writing & reader.consecutive, INCREMENTING_BURST, 0)),
            Cat(bus.dat_w, bus.sel).eq(write_fifo.r_data),
            reader.step.eq(done & ~writing),
            writer.step.eq(done & writing),
        ]

        head_beat = read_beat.shape()(Mux(read_fifo.r_rdy, read_fifo.r_data, 0))
        m.d.comb += [
            read_beat.data.eq(bus.dat_r),
            read_beat.id.eq(reader.id),
            read_beat.error.eq(error),
            read_beat.last.eq(reader.last),
            read_fifo.w_data.eq(read_beat),
            read_fifo.w_en.eq(reader.step),
            read_fifo.r_en.eq(axi.rready),
            axi.rvalid.eq(read_fifo.r_rdy),
            axi.rdata.eq(head_beat.data),
            axi.rid.eq(head_beat.id),
            axi.rresp.eq(Mux(head_beat.error, Response.SLVERR, Response.OKAY)),
            axi.rlast.eq(head_beat.last),
        ]

        failed = Signal()
        m.d.comb += [
            write_fifo.w_data.eq(Cat(axi.wdata, axi.wstrb)),
            write_fifo.w_en.eq(axi.wvalid),
            write_fifo.r_en.eq(writer.step),
            axi.wready.eq(write_fifo.w_rdy),
            axi.bresp.eq(Mux(failed, Response.SLVERR, Response.OKAY)),
        ]
        with m.If(writer.step):
            m.d.sync += [failed.eq(failed | error), axi.bid.eq(writer.id), axi.bvalid.eq(writer.last)]
        with m.If(axi.bvalid & axi.bready):
            m.d.sync += [failed.eq(0), axi.bvalid.eq(0)]
        return m
