"""An SPI master in mode 0 that reads on one or two data lines. Its only path to the pins is the filter."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.spi_flash.filter import SAMPLE_LATENCY, FlashFilter, SectorBounds

WORD_BITS = 32
# The minimum deselect time, in half periods of the SPI clock. Common chips need up to 100 ns.
_DESELECT_HALF_PERIODS = 8


class FlashController(wiring.Component):
    """The SPI clock has a period of 2 * `half_period` cycles. Every pad needs one register in each direction.

    select:    Selects the chip. A request waits for it.
    listen:    Releases IO0, and receives on both data lines.
    request:   One transfer: 8 clock periods that send `data`, or 16 with `is_word`.
    response:  One word per transfer. The last bit received is the least significant.

    `locked`, `bounds` and `sampled` are those of `FlashFilter`.
    """

    select: In(1)
    listen: In(1)
    request: In(wiring.Signature({"valid": Out(1), "ready": In(1), "data": Out(8), "is_word": Out(1)}))
    response: Out(stream.Signature(WORD_BITS))
    locked: In(1)
    bounds: In(wiring.Signature({name: Out(field.shape) for name, field in SectorBounds.as_shape()}))
    pads: Out(wiring.Signature(dict.fromkeys(("select", "clock", "data", "drive"), Out(1))))
    sampled: In(2)

    def __init__(self, half_period: int) -> None:
        if half_period < 1:
            raise ValueError(f"invalid half_period {half_period}: must be at least 1")
        self._half_period = half_period
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.filter = flash_filter = FlashFilter()
        host, word = flash_filter.host, self.response.payload
        m.d.comb += [flash_filter.locked.eq(self.locked), flash_filter.sampled.eq(self.sampled)]
        for name in self.bounds.signature.members:
            m.d.comb += flash_filter.bounds[name].eq(getattr(self.bounds, name))
        for name in self.pads.signature.members:
            m.d.comb += getattr(self.pads, name).eq(flash_filter.chip[name])

        # PROMISE: FLASH_LOCKED - the chip sees every deselect, so it and the filter start a command together
        deselect_cycles = _DESELECT_HALF_PERIODS * self._half_period
        select_delay = Signal(range(deselect_cycles + 1), init=deselect_cycles)
        with m.If(~self.select):
            m.d.sync += select_delay.eq(deselect_cycles)
        with m.Elif(select_delay != 0):
            m.d.sync += select_delay.eq(select_delay - 1)

        output_bits, remaining_periods = Signal(8), Signal(range(WORD_BITS // 2 + 1))
        divider, rising_edges = Signal(range(self._half_period)), Signal(SAMPLE_LATENCY + 1)
        toggles = (remaining_periods != 0) & (divider == self._half_period - 1)
        clock = Signal()
        m.d.comb += [host.clock.eq(clock), host.data.eq(output_bits[-1]), host.drive.eq(~self.listen)]
        m.d.comb += host.select.eq(select_delay == 0)
        m.d.sync += divider.eq(Mux(toggles | (remaining_periods == 0), 0, divider + 1))
        m.d.sync += rising_edges.eq(Cat(toggles & ~host.clock, rising_edges))
        with m.If(toggles):
            m.d.sync += clock.eq(~clock)
        with m.If(toggles & host.clock):
            m.d.sync += [output_bits.eq(output_bits << 1), remaining_periods.eq(remaining_periods - 1)]
        with m.If(rising_edges[-1]):
            received = flash_filter.received
            m.d.sync += word.eq(Mux(self.listen, Cat(received, word), Cat(received[1], word)))

        with m.FSM():
            with m.State("IDLE"):
                m.d.comb += self.request.ready.eq(host.select)
                with m.If(self.request.valid & self.request.ready):
                    m.d.sync += output_bits.eq(self.request.data)
                    m.d.sync += remaining_periods.eq(Mux(self.request.is_word, WORD_BITS // 2, 8))
                    m.next = "TRANSFER"
            with m.State("TRANSFER"), m.If((remaining_periods == 0) & ~rising_edges[:-1].any()):
                m.next = "RESPOND"
            with m.State("RESPOND"):
                m.d.comb += self.response.valid.eq(1)
                with m.If(self.response.ready):
                    m.next = "IDLE"
        return m
