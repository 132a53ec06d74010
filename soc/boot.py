"""Hardware support for the boot ROM: the owner record, a one-way latch and a deadline timer.

The record determines whose images the SoC runs. It has a dedicated block RAM, so that it can be replaced in a
routed design. Its upper half contains the secrets, and reads as zeros once the ROM has closed the latch. The
latch also locks the flash filter and the registers that identify the running image. The deadline timer resets
the SoC if a new image does not confirm itself, so that the previous image boots again.
"""

import hashlib
import struct
from collections.abc import Sequence
from typing import Any

from litex.gen import LiteXModule
from litex.soc.interconnect.csr import CSRField, CSRStatus, CSRStorage
from migen import Cat, If, Memory, Mux, Signal, log2_int

from liteseal.cores.spi_flash.filter import SECTOR_BITS
from liteseal.soc.address_map import DEADLINE_BITS, RECORD_WORDS
from liteseal.soc.flash import FlashRegisters
from liteseal.soc.reset import ResetRecord
from liteseal.support.errors import InputError

_SLOTS = ((0, "none", "The serial port."), (1, "a", ""), (2, "b", ""))


def generate_placeholder_record() -> list[int]:
    """Return the record used for synthesis: pseudorandom words, which cannot be optimised and are unique."""
    random_bytes = hashlib.shake_128(b"LiteSeal owner's record").digest(4 * RECORD_WORDS)
    return list(struct.unpack(f"<{RECORD_WORDS}I", random_bytes))


class RecordMemory(LiteXModule):
    """The block RAM of the owner record. `word` is the data at `index`, with one cycle of latency."""

    def __init__(self) -> None:
        self._memory = Memory(32, RECORD_WORDS, init=generate_placeholder_record(), name="owner_record")
        port = self._memory.get_port()
        self.specials += self._memory, port
        self.index, self.word = port.adr, port.dat_r

    def set_contents(self, words: Sequence[int]) -> None:
        self._memory.init = list(words)

    def get_memories(self) -> list[Any]:
        """Hide the memory from LiteX, which would map it on the CSR bus and bypass the latch."""
        return []


class BootRegisters(LiteXModule):
    """The `boot` page. `record` has the interface of `RecordMemory`. `expired` requests a SoC reset."""

    def __init__(self, record: Any, clock_hz: int) -> None:
        self.record = record
        self.closed, self.expired = Signal(), Signal()
        self._add_registers()

        index = self.record_index.storage
        # Registered to match the read latency. Otherwise an index change would expose a secret for a cycle.
        is_secret = Signal()
        self.sync += is_secret.eq(index[-1])
        self.comb += record.index.eq(index)
        # PROMISE: BOOT_LOCKED - the secret half of the record is unreadable once the latch is closed
        self.comb += self.record_word.status.eq(Mux(self.closed & is_secret, 0, record.word))

        state = self.state.fields
        self.comb += state.closed.eq(self.closed)
        self.sync += If(self.close.re & ~self.closed, self.closed.eq(1), state.slot.eq(self.close.storage))
        lockable = (self.version, self.flash_read_start, self.flash_write_start, self.flash_end)
        digest = self.digest.status
        # PROMISE: BOOT_LOCKED - the image's version and digest, and the flash bounds, lock with the latch
        self.sync += If(
            ~self.closed,
            *(If(register.re, register.status.eq(register.r)) for register in lockable),
            If(self.digest_input.re, digest.eq(Cat(self.digest_input.storage, digest))),
        )
        self._add_deadline_timer(int(clock_hz) // 1000)

    def _add_deadline_timer(self, cycles_per_ms: int) -> None:
        prescaler, deadline_ms = Signal(max=cycles_per_ms), self.deadline.storage
        tick = prescaler == 0
        self.sync += [
            If(tick | self.deadline.re, prescaler.eq(cycles_per_ms - 1)).Else(prescaler.eq(prescaler - 1)),
            self.expired.eq(tick & (self.remaining.status == 1)),
            If(self.deadline.re, self.remaining.status.eq(deadline_ms)).Elif(
                tick & (self.remaining.status != 0), self.remaining.status.eq(self.remaining.status - 1)
            ),
        ]

    def _add_registers(self) -> None:
        self.record_index = CSRStorage(
            log2_int(RECORD_WORDS), name="record_index", description="Selects a word of the owner record."
        )
        self.record_word = CSRStatus(
            32,
            name="record_word",
            description="The selected word. Once `closed` is set, the upper half reads as zeros.",
        )
        self.close = CSRStorage(
            2, name="close", description="The first write after a reset sets `slot` and `closed`."
        )
        self.state = CSRStatus(
            name="state",
            description="How the running program was started.",
            fields=[
                CSRField("slot", size=2, values=_SLOTS, description="The boot source."),
                CSRField("closed", description="The boot key is unreadable, and the flash filter is on."),
            ],
        )
        self.version = _create_lockable_register(32, "version", "The version of the running image.")
        self.deadline = CSRStorage(
            DEADLINE_BITS,
            name="deadline",
            description="Resets the SoC after this many milliseconds. 0 cancels the reset.",
        )
        self.remaining = CSRStatus(DEADLINE_BITS, name="remaining", description="Milliseconds until reset.")
        self.digest_input = CSRStorage(
            32, name="digest_input", description="Until `closed` is set, a write shifts a word into `digest`."
        )
        self.digest = CSRStatus(256, name="digest", description="The SM3 digest of the image's payload.")
        self.flash_read_start, self.flash_write_start, self.flash_end = (
            _create_lockable_register(SECTOR_BITS + 1, name, description)
            for name, description in (
                ("flash_read_start", "The first 4 KiB flash sector that a program may read."),
                ("flash_write_start", "The first sector that it may erase or program."),
                ("flash_end", "The sector at which both ranges end."),
            )
        )
        self.reset = ResetRecord()


def _create_lockable_register(bits: int, name: str, description: str) -> Any:
    description += " Read-only once `closed` is set."
    return CSRStatus(bits, name=name, description=description, read_only=False)


def add_flash_boot(soc: Any, pads: Any, record: Any) -> None:
    """Add the `flash` and `boot` pages to `soc`. `pads` has `cs_n`, a two-bit `dq` and optionally `clk`."""
    reset = getattr(getattr(soc, "crg", None), "rst", None)
    if not isinstance(reset, Signal):
        raise InputError(
            "booting from flash needs a reset of the whole SoC, to fall back from an update: "
            "give the clock generator `crg` a signal `rst`"
        )
    soc.flash, soc.boot = FlashRegisters(), BootRegisters(record, soc.sys_clk_freq)
    soc.flash.attach_controller(soc.platform, pads, soc.sys_clk_freq, soc.boot)
    soc.comb += If(soc.boot.expired, reset.eq(1))
    soc.boot.reset.connect_sources(soc, soc.boot.expired)
    # This makes the BIOS call `flashboot`, which firmware/rom/bios.c overrides.
    soc.add_constant("FLASH_BOOT_ADDRESS", 0)
    soc.init_rom = _reject_stock_bios


def _reject_stock_bios(*_arguments: Any, **_options: Any) -> None:
    """Raise `InputError`: LiteX's `Builder` would put the stock BIOS, including its console, in the ROM."""
    raise InputError(
        "a SoC with flash=True needs its own ROM: "
        "call liteseal.firmware.boot.rom.install(soc, owner) before the Builder"
    )
