"""The CPU register interface of a `CommandCore`.

A stream has back-pressure, but the CSR bus does not. So the core has an input and an output queue, and the
driver reads `room` before it writes. An access that violates the protocol erases the core, so that a driver
error never leaves a partial key or a wrong result.
"""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.gating import Cleared, Idling
from liteseal.cores.port.protocol import WORD_BITS, CommandCore
from liteseal.cores.port.queue import DEPTH, WipedQueue
from liteseal.cores.words import swap_bytes


class RegisterPort(wiring.Component):
    """Adds input and output queues of `DEPTH` words to `core`, so that the bus and the core run in parallel.

    Words have the byte order of a little-endian load from a byte string. Strobes last one cycle and are at
    least two cycles apart.

    write_command, command : in
        Starts a command. A command with operands stays selected, and repeats for each further operand set.
    write_data, data_in : in
        The next operand.
    read_data, data_out : in, out
        Pops the oldest result. `data_out` is zero while the output queue is empty.
    erase : in
        Clears `error`, and every register and RAM of the core and the queues.
    busy, room, available : out
        Work is pending; the number of words that may be written; the number that may be read.
    loaded : out
        A command has been written since the last erasure.
    error : out
        An access violated the protocol. The core was erased, and ignores accesses until `erase`.
    done : out
        High for one cycle when the last command has finished, and when `error` is set.
    """

    def __init__(self, core: CommandCore) -> None:
        self.core = core
        strobes = ("write_command", "write_data", "read_data", "erase")
        flags = ("busy", "loaded", "error", "done")
        super().__init__(
            {name: In(1) for name in strobes}
            | {"command": In(core.command), "data_in": In(WORD_BITS), "data_out": Out(WORD_BITS)}
            | {name: Out(1) for name in flags}
            | {"room": Out(range(DEPTH + 1)), "available": Out(range(DEPTH + 1))}
        )

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        clear = Signal()
        queued = _QueuedCore(self.core)
        m.submodules.queued = Cleared(queued, clear)

        # Accesses are registered first: that keeps the bus off the core's paths.
        erase = Signal()
        m.d.sync += [
            queued.write_command.eq(self.write_command & ~self.error),
            queued.write_data.eq(self.write_data & ~self.error),
            queued.read_data.eq(self.read_data & ~self.error),
            erase.eq(self.erase),
            clear.eq(erase | queued.protocol_error),
        ]
        with m.If(self.write_command):
            m.d.sync += queued.command.eq(self.command)
        with m.If(self.write_data):
            m.d.sync += queued.data_in.eq(self.data_in)
        with m.If(erase | self.error):
            m.d.sync += queued.data_in.eq(0)

        with m.If(erase):
            m.d.sync += self.error.eq(0)
        with m.Elif(queued.protocol_error):
            m.d.sync += self.error.eq(1)
        m.d.sync += self.done.eq(queued.finished | (queued.protocol_error & ~self.error))

        m.d.comb += [
            self.busy.eq(queued.busy | queued.write_command | queued.write_data | erase | clear),
            self.loaded.eq(queued.loaded),
            self.room.eq(queued.room),
            self.available.eq(queued.available),
            self.data_out.eq(queued.data_out),
        ]
        # No register of an idle port changes, so hardware needs no enable.
        accessed = self.write_command | self.write_data | self.read_data | self.erase
        return Idling(m, accessed | self.busy | queued.read_data | queued.finished | self.done)


class _QueuedCore(wiring.Component):
    """The logic that an erasure resets: the core, its queues and the protocol checker."""

    def __init__(self, core: CommandCore) -> None:
        self._core = core
        flags = ("busy", "loaded", "protocol_error", "finished")
        super().__init__(
            {name: In(1) for name in ("write_command", "write_data", "read_data")}
            | {"command": In(core.command), "data_in": In(WORD_BITS), "data_out": Out(WORD_BITS)}
            | {name: Out(1) for name in flags}
            | {"room": Out(range(DEPTH + 1)), "available": Out(range(DEPTH + 1))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        m.submodules.beats = beats = WipedQueue(core.i.payload.shape())
        m.submodules.results = results = WipedQueue(WORD_BITS)
        wiring.connect(m, beats.o, core.i)
        wiring.connect(m, core.o, results.i)
        m.d.comb += [
            beats.i.payload.word.eq(self._convert_byte_order(self.data_in)),
            beats.i.payload.command.eq(self.command),
            self.data_out.eq(Mux(results.o.valid, self._convert_byte_order(results.o.payload), 0)),
            results.o.ready.eq(self.read_data),
            self.busy.eq(beats.wiping | beats.o.valid | core.busy),
            self.room.eq(Mux(beats.wiping, 0, DEPTH - beats.level)),
            self.available.eq(results.level),
        ]

        opcode_valid, operand_count = self._decode_command(m, self.command)
        operand_index = Signal.like(operand_count)
        completion_pending = Signal()
        with m.If(self.write_command):
            m.d.sync += self.loaded.eq(1)
            m.d.comb += beats.i.valid.eq(operand_count == 0)
            m.d.comb += self.protocol_error.eq(~opcode_valid | (operand_index != 0))
        with m.If(self.write_data):
            m.d.sync += operand_index.eq(Mux(operand_index == operand_count - 1, 0, operand_index + 1))
            m.d.comb += beats.i.valid.eq(1)
            m.d.comb += self.protocol_error.eq(~self.loaded | (operand_count == 0))
        with m.If((beats.i.valid & ~beats.i.ready) | (self.read_data & ~results.o.valid)):
            m.d.comb += self.protocol_error.eq(1)

        m.d.comb += self.finished.eq(
            completion_pending & ~self.busy & (operand_index == 0) & ~self.write_data & ~self.write_command
        )
        with m.If(beats.i.valid):
            m.d.sync += completion_pending.eq(1)
        with m.Elif(self.finished):
            m.d.sync += completion_pending.eq(0)
        return m

    def _convert_byte_order(self, word: Value) -> Value:
        return swap_bytes(word) if self._core.big_endian else word

    def _decode_command(self, m: Module, command: data.View) -> tuple[Signal, Signal]:
        """Return whether `command` is valid for the core, and its operand count."""
        operand_counts = self._core.operands
        opcode_valid, operand_count = Signal(), Signal(range(max(operand_counts.values()) + 1))
        with m.Switch(command.as_value() & self._core.opcode_mask):
            for count in sorted(set(operand_counts.values())):
                with m.Case(*(opcode for opcode in operand_counts if operand_counts[opcode] == count)):
                    m.d.comb += [opcode_valid.eq(1), operand_count.eq(count)]
        return opcode_valid, operand_count
