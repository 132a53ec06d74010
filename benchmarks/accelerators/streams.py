"""Drives the streams of an isolated command core in Verilator, with bytes as input and output.

Benchmarks keep the input valid in every cycle, so that only the core limits throughput. Tests insert stalls
on both streams, to show that the result does not depend on them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from liteseal.cores.port.protocol import WORD_BITS, CommandCore
from liteseal.sim.core_model import CoreModel

_WORD_BYTES = WORD_BITS // 8


@dataclass(frozen=True)
class StreamCommand:
    """The fields of a command, and the operands for one or more executions of it."""

    fields: dict[str, Any]
    operands: bytes = b""


def build_command(operation: Any, operands: bytes = b"", **fields: Any) -> StreamCommand:
    return StreamCommand({"operation": operation, **fields}, operands)


class CoreStreams:
    """Byte-level driver for the input and output streams of `core`."""

    def __init__(self, core: CommandCore) -> None:
        self.core = core
        self.model = CoreModel(core)
        self.model.until(core.busy, 0)

    def run_commands(
        self, commands: Sequence[StreamCommand], stalls: Iterable[tuple[bool, bool]] = ()
    ) -> tuple[bytes, int]:
        """Execute `commands`. Return the output bytes and the cycle count until the core is idle.

        Each pair in `stalls` covers one cycle: whether to delay the next input beat, and the next result.
        """
        core, model, stalls = self.core, self.model, iter(stalls)
        beats = [beat for command in commands for beat in self._encode_beats(command)][::-1]
        results, start, input_valid = bytearray(), model.cycles, False
        while beats or model.get(core.busy):
            stall_input, stall_output = next(stalls, (False, False))
            input_valid = bool(beats) and (input_valid or not stall_input)
            model.set(core.i.valid, input_valid)
            model.set(core.i.payload, beats[-1] if input_valid else 0)
            model.set(core.o.ready, not stall_output)
            if input_valid and model.get(core.i.ready):
                beats.pop()
                input_valid = False
            if not stall_output and model.get(core.o.valid):
                results += model.get(core.o.payload).to_bytes(
                    _WORD_BYTES, "big" if core.big_endian else "little"
                )
            model.tick()
        model.set(core.i.valid, 0)
        return bytes(results), model.cycles - start

    def measure_cycles_per_block(self, block: StreamCommand, block_count: int = 16) -> float:
        """Return the marginal cycles of one more back-to-back execution of `block`."""
        return (
            self.run_commands([block] * 2 * block_count)[1] - self.run_commands([block] * block_count)[1]
        ) / block_count

    def _encode_beats(self, command: StreamCommand) -> list[int]:
        chunks = [
            command.operands[offset : offset + _WORD_BYTES]
            for offset in range(0, len(command.operands), _WORD_BYTES)
        ]
        words = [int.from_bytes(chunk, "big" if self.core.big_endian else "little") for chunk in chunks]
        return [
            self.core.command.const(dict(command.fields.items())).as_bits() << WORD_BITS | word
            for word in words or [0]
        ]
