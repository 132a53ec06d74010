"""The registers of error correction and of the scrubber. Each page exists only if its feature is enabled."""

from typing import Any

from litex.gen import LiteXModule
from litex.soc.interconnect.csr import CSRStatus, CSRStorage
from litex.soc.interconnect.csr_eventmanager import EventManager, EventSourcePulse
from migen import If

from liteseal.cores.memory.interfaces import DEFAULT_SCRUB_INTERVAL


class CorrectionRegisters(LiteXModule):
    """Reports corrected errors to software. `core` is the ports of a `MemoryPath` with correction.

    The position and value of the error stay inside the engine.
    """

    def __init__(self, core: Any) -> None:
        self.address = CSRStatus(
            32,
            name="address",
            description="The byte offset in DRAM of the last line or timestamp block that was corrected. "
            "`seal.counter` has the count.",
        )
        self.ev = EventManager()
        self.ev.corrected = EventSourcePulse(name="corrected", description="An error has been corrected.")
        self.ev.finalize()
        self.comb += self.ev.corrected.trigger.eq(core.corrected.valid)
        self.sync += If(core.corrected.valid, self.address.status.eq(core.corrected.payload))


class ScrubberRegisters(LiteXModule):
    """The `patrol` page, which sets the scrub interval. `core` is the ports of a scrubbing `MemoryPath`."""

    def __init__(self, core: Any) -> None:
        self.interval = CSRStorage(
            32,
            reset=DEFAULT_SCRUB_INTERVAL,
            name="interval",
            description="Idle cycles of the scrubber after each line. 0 disables it.",
        )
        self.rounds = CSRStatus(32, name="rounds", description="The number of completed passes over memory.")
        self.comb += [core.pace.interval.eq(self.interval.storage), self.rounds.status.eq(core.pace.rounds)]
