"""CSR wrappers of SM3, SM4 and Ascon.

All three consume commands and words, and produce words. They have the same registers, which differ only in
the command encodings, so they share one driver.
"""

from collections.abc import Mapping
from enum import Enum
from types import SimpleNamespace
from typing import Any

from amaranth.lib import data
from litex.gen import LiteXModule
from litex.soc.interconnect.csr import CSR, CSRField, CSRStatus, CSRStorage
from litex.soc.interconnect.csr_eventmanager import EventManager, EventSourcePulse
from migen import Mux, Signal

from liteseal.cores.ascon import programs as ascon_programs
from liteseal.cores.ascon.core import Ascon
from liteseal.cores.port.protocol import WORD_BITS, CommandCore
from liteseal.cores.port.queue import DEPTH
from liteseal.cores.port.registers import RegisterPort
from liteseal.cores.sm3 import core as sm3
from liteseal.cores.sm4 import operations as sm4_operations
from liteseal.cores.sm4.core import SM4
from liteseal.soc.bridge import AmaranthCore
from liteseal.soc.config import SoCConfig

_COMMAND_FIELDS = {
    "operation": "The operation to run.",
    "variant": "The algorithm variant.",
    "length": "The number of valid bytes in the final block. Must be less than the block size.",
}
_COUNT_BITS = DEPTH.bit_length()


class CommandWrapper(LiteXModule):
    """A `RegisterPort` on the CSR bus. `descriptions` explains each value of the command's fields."""

    def __init__(self, platform: Any, core: CommandCore, name: str, descriptions: Mapping[Any, str]) -> None:
        self.control = CSRStorage(
            name="control",
            description="Erases the core.",
            fields=[
                CSRField(
                    "erase",
                    pulse=True,
                    description="Aborts all commands, and clears `error`, the key, the state and both "
                    "queues. Do not write again until `busy` is 0, which takes at most 40 cycles.",
                )
            ],
        )
        self.status = CSRStatus(
            name="status",
            description="The state of the core and the levels of its queues.",
            fields=[
                CSRField("busy", description="A command is running or queued."),
                CSRField(
                    "error",
                    description="An unknown command, a command before the previous one had all its operands, "
                    "an unexpected operand, a write to a full queue, or a read from an empty one. The core "
                    "has been erased, and ignores every access until `erase`.",
                ),
                CSRField("loaded", description="A command was written since the core was last erased."),
                CSRField("room", size=_COUNT_BITS, offset=8, description="Free words in the input queue."),
                CSRField("available", size=_COUNT_BITS, offset=16, description="Words in the output queue."),
            ],
        )
        self.command = CSRStorage(
            name="command",
            description="Commands run in order, so the next may be written immediately. A command with "
            "operands runs once for each complete set. A command without operands occupies one queue word.",
            fields=[_create_command_field(name, field, descriptions) for name, field in core.command],
        )
        self.data_in = CSR(WORD_BITS, name="data_in")
        self.data_in.description = "The next operand: four bytes, the first in bits 0 to 7. Reads as zero."
        self.data_out = CSRStatus(
            WORD_BITS, name="data_out", description="A read pops the oldest result, in the same byte order."
        )
        self.ev = EventManager()
        self.ev.done = EventSourcePulse(
            name="done", description="Every command has completed, or `error` was set."
        )
        self.ev.finalize()

        self.core = AmaranthCore(platform, RegisterPort(core), f"liteseal_{name}")
        port = self.core.ports
        # The DMA engine's interface to the same queues.
        self.dma = dma = SimpleNamespace(write_data=Signal(), data_in=Signal(WORD_BITS), read_data=Signal())
        self.comb += [
            port.erase.eq(self.control.fields.erase),
            port.write_command.eq(self.command.re),
            port.command.eq(self.command.storage),
            port.write_data.eq(self.data_in.re | dma.write_data),
            port.data_in.eq(Mux(dma.write_data, dma.data_in, self.data_in.r)),
            port.read_data.eq(self.data_out.we | dma.read_data),
            self.data_out.status.eq(port.data_out),
            self.ev.done.trigger.eq(port.done),
            *(field.eq(getattr(port, field.name)) for field in self.status.fields.fields),
        ]


def _create_command_field(name: str, field: data.Field, descriptions: Mapping[Any, str]) -> CSRField:
    members = field.shape if isinstance(field.shape, type) and issubclass(field.shape, Enum) else ()
    values = [(member.value, member.name.lower(), descriptions[member]) for member in members]
    return CSRField(name, field.width, field.offset, description=_COMMAND_FIELDS[name], values=values or None)


class SM3Wrapper(CommandWrapper):
    """SM3's compression function. Software pads the message."""

    def __init__(self, platform: Any, config: SoCConfig) -> None:
        super().__init__(platform, sm3.SM3(), "sm3", sm3.DESCRIPTIONS)


class SM4Wrapper(CommandWrapper):
    """SM4 in ECB, CBC, CTR and GCM."""

    def __init__(self, platform: Any, config: SoCConfig) -> None:
        super().__init__(platform, SM4(config.sm4_rounds), "sm4", sm4_operations.DESCRIPTIONS)


class AsconWrapper(CommandWrapper):
    """Ascon's ciphers and hash functions."""

    def __init__(self, platform: Any, config: SoCConfig) -> None:
        super().__init__(platform, Ascon(config.ascon_rounds), "ascon", ascon_programs.DESCRIPTIONS)
