"""CSR wrapper of the DMA engine for SM3, SM4 and Ascon, and its connections to those cores."""

from collections.abc import Mapping
from typing import Any

from amaranth.lib.enum import Enum
from amaranth.lib.wiring import Out
from litex.gen import LiteXModule
from litex.soc.interconnect import wishbone
from litex.soc.interconnect.csr import CSRField, CSRStatus, CSRStorage
from litex.soc.interconnect.csr_eventmanager import EventManager, EventSourcePulse

from liteseal.cores.dma.aligners import WORD_ADDRESS_BITS
from liteseal.cores.dma.engine import BUS, CORES, DESCRIPTIONS, DMA, PORT, Core, DMAOutcome
from liteseal.soc.bridge import AmaranthCore
from liteseal.soc.config import SoCConfig
from liteseal.soc.symmetric import CommandWrapper

# Not `dma`, which a user's design may already use as a module name.
DMA_PAGE = "crypto_dma"


def _create_enum_field(name: str, choices: type[Enum], description: str, offset: int) -> CSRField:
    values = [(choice.value, choice.name.lower(), DESCRIPTIONS[choice]) for choice in choices]
    return CSRField(name, (len(values) - 1).bit_length(), offset, description=description, values=values)


class DMAWrapper(LiteXModule):
    """Streams operands from memory to a core, and stores its results. `bus` is a master for the main bus."""

    def __init__(self, platform: Any, config: SoCConfig) -> None:
        self.status = CSRStatus(
            name="status",
            description="Whether a transfer is running, and how the last one ended.",
            fields=[
                CSRField("busy", description="A transfer is running. Erasing its core aborts it."),
                CSRField("present", reset=1, description="This SoC has the engine."),
                _create_enum_field("outcome", DMAOutcome, "Valid once `busy` is 0.", offset=4),
            ],
        )
        self.source = CSRStorage(32, name="source", description="Address of the operands, of any alignment.")
        self.destination = CSRStorage(
            32, name="destination", description="Address of the results, of any alignment. May be `source`."
        )
        self.words = CSRStorage(WORD_ADDRESS_BITS, name="words", description="The number of operand words.")
        self.control = CSRStorage(
            name="control",
            description="Starts a transfer. Write the core's command first.",
            fields=[
                CSRField(
                    "start", pulse=True, description="Latches all these registers. Ignored while `busy`."
                ),
                CSRField("store", description="Each operand has a result, which is stored at `destination`."),
                _create_enum_field("core", Core, "The core that receives the operands.", offset=4),
            ],
        )
        self.ev = EventManager()
        self.ev.done = EventSourcePulse(name="done", description="A transfer has completed or failed.")
        self.ev.finalize()

        self.bus = wishbone.Interface(data_width=32, address_width=32, addressing="word", bursting=True)
        self.core = AmaranthCore(platform, DMA(), f"liteseal_{DMA_PAGE}")
        engine = self.core.ports
        self.comb += [
            *(getattr(engine, field.name).eq(field) for field in self.control.fields.fields),
            engine.source.eq(self.source.storage),
            engine.destination.eq(self.destination.storage),
            engine.words.eq(self.words.storage),
            self.status.fields.busy.eq(engine.busy),
            self.status.fields.outcome.eq(engine.outcome),
            self.ev.done.trigger.eq(engine.done),
            *_connect_ports(BUS, engine.bus, self.bus, self.bus),
        ]

    def connect_cores(self, wrappers: Mapping[str, CommandWrapper], locked: Any) -> None:
        """Connect the cores in `wrappers`. A missing core behaves like one with no command loaded."""
        engine = self.core.ports
        # PROMISE: FAIL_STOP - the lock also aborts DMA transfers
        self.comb += engine.locked.eq(locked)
        for index, core in enumerate(CORES):
            if wrapper := wrappers.get(core.name.lower()):
                self.comb += _connect_ports(
                    PORT, getattr(engine.ports, str(index)), wrapper.dma, wrapper.core.ports
                )


def _connect_ports(signature: Any, engine: Any, sink: Any, source: Any) -> list[Any]:
    """Return statements that drive `sink` from the outputs of `engine`, and its inputs from `source`."""
    return [
        getattr(sink, name).eq(getattr(engine, name))
        if member.flow == Out
        else getattr(engine, name).eq(getattr(source, name))
        for name, member in signature.members.items()
    ]
