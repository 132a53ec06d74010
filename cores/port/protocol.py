"""The stream protocol of the symmetric cores: commands and their operands in, result words out.

A core that implements this protocol is independent of any bus. `registers` wraps any such core in the same
register interface.
"""

from collections.abc import Mapping, Sequence

from amaranth import Module, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

WORD_BITS = 32


class CommandCore(wiring.Component):
    """A core that executes commands in order. Its timing depends only on the commands.

    i : stream of `command` and `word`
        One beat per operand of a command, or one beat with any word if it has no operands.
    o : stream of words
        The results. Back-pressure stalls the core and loses nothing.
    busy : out
        The core has pending work that needs no further beat. While this and `i.valid` are low,
        no register changes.

    `operands` maps each valid opcode to its operand count. The opcode is the command's bits in
    `opcode_mask`. With `big_endian`, the first byte of a word is its most significant one.
    """

    big_endian = False

    def __init__(self, command: data.StructLayout, operands: Mapping[int, int], opcode_mask: int) -> None:
        self.command = command
        self.operands = operands
        self.opcode_mask = opcode_mask
        beat = data.StructLayout({"word": WORD_BITS, "command": command})
        super().__init__(
            {"i": In(stream.Signature(beat)), "o": Out(stream.Signature(WORD_BITS)), "busy": Out(1)}
        )


def shift_word_in(m: Module, registers: Sequence[Value], word: Value) -> None:
    """Shift `registers` down by one index, and load `word` into the last."""
    m.d.sync += [
        register.eq(next_value)
        for register, next_value in zip(registers, [*registers[1:], word], strict=True)
    ]
