"""LiteX wrapper of the memory path, between the main bus and a LiteDRAM port.

To the CPU it is ordinary RAM. Its registers let software flush the caches, read counters and read the cause
of a violation. None of them exposes the key or disables protection.
"""

import enum
from typing import Any

from litex.gen import LiteXModule
from litex.soc.interconnect import stream, wishbone
from litex.soc.interconnect.csr import CSRField, CSRStatus, CSRStorage
from litex.soc.interconnect.csr_eventmanager import EventManager, EventSourceLevel

from liteseal.cores.memory.events import COUNTER_BITS, Event
from liteseal.cores.memory.interfaces import Access, Cause
from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.cores.memory.path import MemoryPath
from liteseal.soc.bridge import AmaranthCore
from liteseal.soc.config import reject_weak_scheme
from liteseal.support.errors import InputError


def _create_enum_field(name: str, choices: type[enum.Enum], description: str, **options: int) -> CSRField:
    values = [(choice.value, choice.name.lower(), "") for choice in choices]
    size = max(choice.value for choice in choices).bit_length()
    return CSRField(name, size=size, description=description, values=values, **options)


class SealedMemory(LiteXModule):
    """Protected main memory on `port`, a LiteDRAM native port. Without protection the registers are the same.

    bus:        The Wishbone slave. An error is ACK and ERR together.
    fetch:      Input: the access on `bus` is an instruction fetch.
    entropy:    A stream from which four words are read after each reset, for the key.
    ready:      The key has been generated. Until then every access gets a bus error.
    violation:  The engine has locked.

    `taps` is for simulators: it adds the `key`, `root`, `contents` and `counters` of `MemoryPath`.
    Without it, a `parameters.scheme` other than sealed is rejected.
    """

    def __init__(self, platform: Any, parameters: MemoryParameters, port: Any, *, taps: bool = False) -> None:
        if not taps:
            reject_weak_scheme(parameters.scheme)
        if port.data_width != parameters.port_bits or port.address_width < parameters.port_address_bits:
            raise InputError(
                f"the LiteDRAM port has {port.data_width} data and {port.address_width} address bits, but "
                f"this memory needs {parameters.port_bits} and at least {parameters.port_address_bits}"
            )
        self.bus = wishbone.Interface(data_width=32, address_width=32, addressing="word", bursting=True)
        self.entropy = stream.Endpoint([("data", 32)])
        self.core = AmaranthCore(platform, MemoryPath(parameters, taps=taps), "liteseal_memory")
        core = self.core.ports
        self.fetch, self.ready, self.violation = core.bus.fetch, core.ready, core.locked
        # PROMISE: KEY_STAYS_INSIDE - the key has a port only in simulators, and never a CSR
        if taps:
            self.key, self.root, self.contents = core.taps.key, core.taps.root, core.contents
            self.counters = {event: getattr(core.counts, str(event.value)) for event in Event}

        to_core = ("cyc", "stb", "we", "adr", "sel", "dat_w", "cti", "bte")
        self.comb += [getattr(core.bus, name).eq(getattr(self.bus, name)) for name in to_core]
        # PROMISE: PRECISE - the cache's ERR goes to the bus together with its ACK
        self.comb += [getattr(self.bus, name).eq(getattr(core.bus, name)) for name in ("dat_r", "ack", "err")]
        self.comb += [
            core.entropy.valid.eq(self.entropy.valid),
            core.entropy.payload.eq(self.entropy.data),
            self.entropy.ready.eq(core.entropy.ready),
            port.cmd.valid.eq(core.dram.cmd.valid),
            port.cmd.we.eq(core.dram.cmd.we),
            port.cmd.addr.eq(core.dram.cmd.addr),
            core.dram.cmd.ready.eq(port.cmd.ready),
            port.wdata.valid.eq(core.dram.wdata.valid),
            port.wdata.data.eq(core.dram.wdata.data),
            port.wdata.we.eq(core.dram.wdata.we),
            core.dram.wdata.ready.eq(port.wdata.ready),
            core.dram.rdata.valid.eq(port.rdata.valid),
            core.dram.rdata.data.eq(port.rdata.data),
            port.rdata.ready.eq(1),
        ]
        self._add_registers(core, parameters.protection)

    def _add_registers(self, core: Any, protection: bool) -> None:
        self.status = CSRStatus(
            name="status",
            description="The state of the memory path.",
            fields=[
                CSRField(
                    "ready", description="The key has been generated. Until then every access gets an error."
                ),
                CSRField(
                    "locked", description="There was a violation. Every access gets an error until reset."
                ),
                CSRField("busy", description="A flush or a write-back is in progress."),
                CSRField("protected", reset=int(protection), description="The engine is built in."),
            ],
        )
        self.control = CSRStorage(
            name="control",
            description="Commands. None disables protection.",
            fields=[
                CSRField(
                    "flush", pulse=True, description="Writes back and invalidates every cache; poll `busy`."
                )
            ],
        )
        self.violation_address = CSRStatus(
            32,
            name="violation_address",
            description="The byte offset in DRAM of the line that caused the lock.",
        )
        self.violation_record = CSRStatus(
            name="violation",
            description="The cause of the lock. Zero until then.",
            fields=[
                _create_enum_field("access", Access, "The type of access that failed."),
                _create_enum_field("cause", Cause, "A tag mismatch, or a major counter overflow.", offset=8),
            ],
        )
        self.counter_select = CSRStorage(
            name="counter_select",
            description="Selects the event that `counter` reports.",
            fields=[_create_enum_field("event", Event, "The counted event.")],
        )
        self.counter = CSRStatus(COUNTER_BITS, name="counter", description="The count since reset. It wraps.")
        self.ev = EventManager()
        self.ev.violation = EventSourceLevel(name="violation", description="The engine has locked.")
        self.ev.finalize()

        self.comb += [
            self.status.fields.ready.eq(core.ready),
            self.status.fields.locked.eq(core.locked),
            self.status.fields.busy.eq(core.busy),
            core.flush.eq(self.control.fields.flush),
            self.violation_address.status.eq(core.violation.address),
            self.violation_record.fields.access.eq(core.violation.access),
            self.violation_record.fields.cause.eq(core.violation.cause),
            core.counter_select.eq(self.counter_select.fields.event),
            self.counter.status.eq(core.counter),
            # PROMISE: FAIL_STOP - the lock raises an interrupt
            self.ev.violation.trigger.eq(core.locked),
        ]
