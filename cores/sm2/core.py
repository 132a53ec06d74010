"""The top level of the SM2 core: its stream interface and its sequencer.

The user writes operands into the register file and issues a command. The sequencer then runs that command's
microprogram routine on the datapath, and halts with an outcome and a result.
"""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.gating import Idling
from liteseal.cores.sm2.datapath import LOAD, Datapath
from liteseal.cores.sm2.instructions import INSTRUCTION, Flow, Op
from liteseal.cores.sm2.interface import WORDS, Command, Operand, SM2Outcome
from liteseal.cores.sm2.parameters import CONFIGURATIONS, SM2Parameters
from liteseal.cores.sm2.program import build_initial_registers, build_microprogram

COMMAND_BITS = 4
SIGNATURE = wiring.Signature(
    {
        "select": In(stream.Signature(range(len(Operand)))),
        "operand": In(stream.Signature(32)),
        "command": In(stream.Signature(COMMAND_BITS)),
        "result": Out(stream.Signature(32)),
        "busy": Out(1),
        "outcome": Out(range(len(SM2Outcome))),
        "step": Out(INSTRUCTION["target"].shape),
    }
)


class SM2Core(wiring.Component):
    """Modular and point arithmetic on the SM2 curve. A number is eight words, most significant first.

    select:   the `Operand` that the next word belongs to.
    operand:  its words, then those of the following operands. They cannot be read back.
    command:  starts a `Command`. ERASE is accepted at any time; other commands only while not busy.
    result:   x, then y, repeating; zero while the core is busy.
    busy:     high from the cycle after a command until its result is valid. A reset starts ERASE.
    outcome:  the last command's `SM2Outcome`, when not busy.
    step:     the current microinstruction's address, to verify that control flow is independent of secrets.
    """

    def __init__(self, parameters: SM2Parameters = CONFIGURATIONS["compact"]) -> None:
        self.processor = _Processor(parameters)
        super().__init__(SIGNATURE)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        processor = self.processor
        wiring.connect(m, wiring.flipped(self), processor)
        accessed = self.select.valid | self.operand.valid | self.command.valid | self.result.ready
        m.submodules.processor = Idling(processor, accessed | processor.busy | processor.load.valid)
        return m


class _Processor(wiring.Component):
    """The core without its clock gate. Inputs are registered directly."""

    def __init__(self, parameters: SM2Parameters) -> None:
        self._parameters = parameters
        self.datapath = Datapath(parameters, build_initial_registers())
        self.load = Signal(LOAD)
        super().__init__(SIGNATURE)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.datapath = self.datapath
        launch = Signal(init=1)
        command = Signal(COMMAND_BITS, init=Command.ERASE)
        accepted = self.command.valid & self.command.ready
        m.d.comb += self.command.ready.eq(~self.busy | (self.command.payload == Command.ERASE))
        m.d.sync += launch.eq(accepted)
        with m.If(accepted):
            m.d.sync += command.eq(self.command.payload)
        self._build_sequencer(m, launch, command)
        self._load_operands(m)

        word_index = Signal(range(2 * WORDS))
        with m.If(self.busy):
            m.d.sync += word_index.eq(0)
        with m.Elif(self.result.ready):
            m.d.sync += word_index.eq(word_index + 1)
        x, y = self.datapath.operands
        m.d.comb += self.result.valid.eq(~self.busy)
        m.d.comb += self.result.payload.eq(Mux(self.busy, 0, Cat(y, x).word_select(~word_index, 32)))
        return m

    def _load_operands(self, m: Module) -> None:
        position = Signal(range(len(Operand) * WORDS + 1))
        m.d.comb += [self.select.ready.eq(~self.busy), self.operand.ready.eq(~self.busy)]
        m.d.comb += self.datapath.load.eq(self.load)
        m.d.sync += self.load.eq(0)
        with m.If(self.busy):
            m.d.sync += position.eq(0)
        with m.Elif(self.select.valid):
            m.d.sync += position.eq(self.select.payload * WORDS)
        with m.Elif(self.operand.valid & (position < len(Operand) * WORDS)):
            m.d.sync += [
                position.eq(position + 1),
                self.load.valid.eq(1),
                self.load.register.eq(position[3:]),
                self.load.word.eq(~position[:3]),
                self.load.data.eq(self.operand.payload),
            ]

    def _build_sequencer(self, m: Module, launch: Value, command: Value) -> None:
        program = build_microprogram(self._parameters)
        words = program.words
        m.submodules.microcode = microcode = memory.Memory(
            shape=INSTRUCTION.size, depth=len(words), init=words
        )
        fetch = microcode.read_port()
        instruction = INSTRUCTION(fetch.data)
        running = Signal()
        wait_count = Signal.like(instruction.wait)
        loop_count = Signal.like(instruction.repeats)
        # Block RAM output is slow, so both counts are compared a cycle before the next address needs them.
        wait_done, loop_done = Signal(), Signal()
        flag = self.datapath.digit[0]
        next_step = Signal.like(self.step)

        m.d.comb += [next_step.eq(self.step), fetch.addr.eq(next_step), self.busy.eq(launch | running)]
        m.d.sync += self.step.eq(next_step)
        with m.If(launch):
            m.d.comb += next_step.eq(Array(map(program.get_entry_address, range(1 << COMMAND_BITS)))[command])
            m.d.sync += [running.eq(1), wait_count.eq(0), loop_count.eq(0), wait_done.eq(0), loop_done.eq(0)]
        with m.Elif(running & (instruction.wait != 0) & ~wait_done):
            m.d.sync += [wait_count.eq(wait_count + 1), wait_done.eq(wait_count + 1 == instruction.wait)]
        with m.Elif(running):
            m.d.sync += [wait_count.eq(0), wait_done.eq(0)]
            jump_taken = Signal()
            m.d.comb += next_step.eq(Mux(jump_taken, instruction.target, self.step + 1))
            with m.Switch(instruction.flow):
                with m.Case(Flow.JUMP):
                    m.d.comb += jump_taken.eq(1)
                with m.Case(Flow.JUMP_IF_SET):
                    m.d.comb += jump_taken.eq(flag)
                with m.Case(Flow.JUMP_IF_CLEAR):
                    m.d.comb += jump_taken.eq(~flag)
                with m.Case(Flow.LOOP):
                    m.d.comb += jump_taken.eq(~loop_done)
                    m.d.sync += loop_done.eq(loop_count + 1 == instruction.repeats)
                    m.d.sync += loop_count.eq(Mux(jump_taken, loop_count + 1, 0))
                with m.Case(Flow.HALT):
                    m.d.comb += next_step.eq(self.step)
                    m.d.sync += [running.eq(0), self.outcome.eq(instruction.target)]

        m.d.comb += [
            self.datapath.op.eq(Mux(running & (wait_count == 0), instruction.op, Op.NOTHING)),
            self.datapath.a.eq(instruction.a),
            self.datapath.b.eq(instruction.b),
            self.datapath.result.eq(instruction.result),
        ]
