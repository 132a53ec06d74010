"""The simulated SoC with a DMA reader, the BIST and two frame buffers, each on a LiteDRAM port of its own."""

from typing import Any

from litedram.frontend.dma import LiteDRAMDMAReader
from litex.gen import LiteXModule
from litex.soc.cores.video import VideoFrameBuffer, VideoTimingGenerator
from litex.soc.interconnect.csr import CSRStatus, CSRStorage
from migen import Cat, ClockDomain, ClockDomainsRenamer, ClockSignal, If, Mux, ResetSignal, Signal

from liteseal.sim.verilator.system import SimulatedSoC
from liteseal.soc.config import SoCConfig

# The pixel clock is the system clock times `step` / 2^STEP_BITS.
STEP_BITS = 16
CHECKSUM_FACTOR = 33
FORMATS = {16: "rgb565", 32: "rgb888"}


class _DmaAccumulator(LiteXModule):
    """LiteDRAM's DMA reader, with the count and the sum of the words that it has read."""

    def __init__(self, port: Any) -> None:
        self.dma = LiteDRAMDMAReader(port, with_csr=True)
        self.words, self.sum = CSRStatus(32, name="words"), CSRStatus(32, name="sum")
        words, total, source = self.words.status, self.sum.status, self.dma.source
        self.comb += source.ready.eq(1)
        self.sync += If(source.valid, words.eq(words + 1), total.eq(total + source.data))


class _Display(LiteXModule):
    """LiteX's frame buffer, and a monitor that checks as many pixels as the `expected` CSR specifies.

    `underruns` counts the pixel clocks with a missing pixel. `checksum` covers the green channel.
    """

    def __init__(self, port: Any, domain: ClockDomain, pixel_format: str) -> None:
        self.timing = ClockDomainsRenamer(domain.name)(VideoTimingGenerator("640x480@60Hz"))
        self.buffer = VideoFrameBuffer(port, clock_domain=domain.name, format=pixel_format)
        self.step, self.expected = CSRStorage(STEP_BITS, name="step"), CSRStorage(32, name="expected")
        self.shown, self.underruns, self.checksum = (
            CSRStatus(32, name=name) for name in ("shown", "underruns", "checksum")
        )
        pixel, shown, checksum = self.buffer.source, self.shown.status, self.checksum.status
        self.comb += self.timing.source.connect(self.buffer.vtg_sink), pixel.ready.eq(1)
        pixel_sync = getattr(self.sync, domain.name)
        pixel_sync += If(
            pixel.de & (shown != self.expected.storage),
            If(pixel.valid, shown.eq(shown + 1), checksum.eq(checksum * CHECKSUM_FACTOR + pixel.g)).Else(
                self.underruns.status.eq(self.underruns.status + 1)
            ),
        )

        # The frame buffer skips its first frame, so the pixel clock runs at full rate during that frame.
        first_frame_done = Signal()
        pixel_sync += If(self.timing.source.valid & self.timing.source.last, first_frame_done.eq(1))
        phase, tick, step = Signal(STEP_BITS), Signal(), self.step.storage
        self.sync += Cat(phase, tick).eq(Mux(first_frame_done, phase + step, Cat(phase, step != 0)))
        self.comb += domain.clk.eq(ClockSignal() | ~(tick | ResetSignal())), domain.rst.eq(ResetSignal())


class PortsSoC(SimulatedSoC):
    def __init__(self, config: SoCConfig, **options: Any) -> None:
        super().__init__(config, **options)
        crossbar = self.sdram.crossbar
        self.adder = _DmaAccumulator(crossbar.get_port("read", data_width=32))
        for bits, pixel_format in FORMATS.items():
            domain = ClockDomain(f"pixel{bits}")
            self.clock_domains += domain
            setattr(self, f"display{bits}", _Display(crossbar.get_port(), domain, pixel_format))

    def add_sdram(self, *args: Any, **options: Any) -> None:
        super().add_sdram(*args, with_bist=True, **options)
