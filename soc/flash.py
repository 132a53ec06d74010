"""CSR interface to the board's SPI flash.

The flash is off chip and untrusted, so it is not memory-mapped: no code executes from it, and software works
only on its own copy of each byte. Commands are sent one byte at a time. Data is read on two lines, which all
common chips support without configuration.
"""

import math
from typing import Any

from litex.gen import LiteXModule
from litex.soc.interconnect import stream
from litex.soc.interconnect.csr import CSRField, CSRStatus, CSRStorage
from migen import Cat, If, Signal

from liteseal.cores.spi_flash.controller import WORD_BITS, FlashController
from liteseal.soc.adapter.flash import connect_pads
from liteseal.soc.bridge import AmaranthCore

# A bit is sampled half a period after its launch edge, which leaves 20 ns for the chip and the pins.
MAX_CLOCK_HZ = 25_000_000


class FlashRegisters(LiteXModule):
    """The `flash` page. Without `attach_controller` it only provides the register map."""

    def __init__(self) -> None:
        self.control = CSRStorage(
            name="control",
            description="Change it only between transfers.",
            fields=[
                CSRField("select", description="Selects the chip."),
                CSRField(
                    "listen", description="Releases the chip's data input, which then carries data too."
                ),
            ],
        )
        self.send = CSRStorage(
            8,
            name="send",
            description="A write generates eight clock cycles, and sends the byte unless `listen` is set.",
        )
        self.fetch = CSRStorage(
            16, name="fetch", description="A write starts a read of this many words. Requires `listen`."
        )
        self.status = CSRStatus(
            name="status",
            description="Every transfer produces one word.",
            fields=[CSRField("available", description="`data` holds a word.")],
        )
        self.data = CSRStatus(
            WORD_BITS,
            name="data",
            description="A read pops one word. The last byte received is the most significant.",
        )

    def attach_controller(self, platform: Any, pads: Any, clock_hz: float, boot: Any) -> None:
        """Drive `pads` through the flash filter, whose bounds and lock are those of the `boot` page."""
        half_period = math.ceil(clock_hz / (2 * MAX_CLOCK_HZ))
        self.core = AmaranthCore(platform, FlashController(half_period), "liteseal_flash")
        core = self.core.ports
        connect_pads(self, platform.device, pads, core.pads, core.sampled)
        # PROMISE: FLASH_LOCKED - the filter locks with the boot key, and its bounds are then read-only
        self.comb += [
            core.locked.eq(boot.closed),
            core.bounds.read_start.eq(boot.flash_read_start.status),
            core.bounds.write_start.eq(boot.flash_write_start.status),
            core.bounds.end.eq(boot.flash_end.status),
        ]

        request = core.request
        sending, remaining_words = Signal(), Signal.like(self.fetch.storage)
        self.comb += [
            core.select.eq(self.control.fields.select),
            core.listen.eq(self.control.fields.listen),
            request.valid.eq(sending | (remaining_words != 0)),
            request.data.eq(self.send.storage),
            request.is_word.eq(~sending),
        ]
        self.sync += [
            If(
                request.valid & request.ready,
                If(sending, sending.eq(0)).Else(remaining_words.eq(remaining_words - 1)),
            ),
            If(self.send.re, sending.eq(1)),
            If(self.fetch.re, remaining_words.eq(self.fetch.storage)),
        ]

        # The next word arrives while this one waits for the CPU.
        self.receive_buffer = receive_buffer = stream.Buffer([("data", WORD_BITS)])
        word = receive_buffer.source.data
        self.comb += [
            receive_buffer.sink.valid.eq(core.response.valid),
            receive_buffer.sink.data.eq(core.response.payload),
            core.response.ready.eq(receive_buffer.sink.ready),
            self.status.fields.available.eq(receive_buffer.source.valid),
            self.data.status.eq(Cat(word[24:32], word[16:24], word[8:16], word[0:8])),
            receive_buffer.source.ready.eq(self.data.we),
        ]
