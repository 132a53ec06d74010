"""CSR wrapper of the SM2 core.

Operands have 256 bits and the bus has 32. Software writes the operands to one register, a word at a time,
writes a command, and reads the result from another register in the same way.
"""

from collections.abc import Mapping
from typing import Any

from litex.gen import LiteXModule, reverse_bytes
from litex.soc.interconnect.csr import CSR, CSRField, CSRStatus, CSRStorage
from litex.soc.interconnect.csr_eventmanager import EventManager, EventSourceProcess

from liteseal.cores.sm2.core import SM2Core
from liteseal.cores.sm2.interface import DESCRIPTIONS, Command, Operand, SM2Outcome
from liteseal.cores.sm2.parameters import CONFIGURATIONS
from liteseal.soc.bridge import AmaranthCore
from liteseal.soc.config import SoCConfig


def _create_enum_field(name: str, description: str, values: Mapping[Any, str], offset: int = 0) -> CSRField:
    field_values = [(member.value, member.name.lower(), text) for member, text in values.items()]
    return CSRField(name, max(values).bit_length(), offset, description=description, values=field_values)


class SM2Wrapper(LiteXModule):
    """Modular and point arithmetic on the SM2 curve. Numbers are 32 big-endian bytes, four to a word."""

    def __init__(self, platform: Any, config: SoCConfig) -> None:
        self.status = CSRStatus(
            name="status",
            description="Whether a command is running, and how the last one ended.",
            fields=[
                CSRField("busy", description="Every write but the command `erase` is ignored."),
                _create_enum_field(
                    "outcome", "Unless it is `ok`, the result is zero.", DESCRIPTIONS[SM2Outcome], offset=4
                ),
            ],
        )
        self.command = CSRStorage(
            name="command",
            description="A write starts a command. Points are affine, and (0, 0) represents infinity.",
            fields=[_create_enum_field("operation", "The operation to run.", DESCRIPTIONS[Command])],
        )
        self.select = CSRStorage(
            name="select",
            description="A write points `operand` at the first byte of an operand. A command selects `k`.",
            fields=[
                _create_enum_field(
                    "operand", "Only `erase` and writes change an operand.", DESCRIPTIONS[Operand]
                )
            ],
        )
        self.operand = CSR(32, name="operand")
        self.operand.description = (
            "The next four bytes of the operands, the first in bits 0 to 7. Words past the end of `y2` are "
            "ignored. Reads as zero."
        )
        self.result = CSRStatus(
            32,
            name="result",
            description="A read returns the next four bytes of x, then y, then x again. A modular command "
            "leaves its result in x. Reads as zero while the core is busy.",
        )
        self.ev = EventManager()
        self.ev.done = EventSourceProcess(
            name="done", edge="falling", description="A command, or the erase after a reset, has completed."
        )
        self.ev.finalize()

        self.core = AmaranthCore(platform, SM2Core(CONFIGURATIONS[config.sm2]), "liteseal_sm2")
        port = self.core.ports
        self.comb += [
            port.command.valid.eq(self.command.re),
            port.command.payload.eq(self.command.storage),
            port.select.valid.eq(self.select.re),
            port.select.payload.eq(self.select.storage),
            port.operand.valid.eq(self.operand.re),
            port.operand.payload.eq(reverse_bytes(self.operand.r)),
            port.result.ready.eq(self.result.we),
            self.result.status.eq(reverse_bytes(port.result.payload)),
            self.status.fields.busy.eq(port.busy),
            self.status.fields.outcome.eq(port.outcome),
            self.ev.done.trigger.eq(port.busy),
        ]
