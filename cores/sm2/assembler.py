"""Turns the SM2 core's routines into a list of microinstructions.

A routine is made of blocks of straight-line arithmetic, with loops and jumps between them. The scheduler
orders each block, and the assembler concatenates the blocks and resolves the labels.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from liteseal.cores.sm2.datapath import Timing
from liteseal.cores.sm2.expressions import Expression, OperationNode, Register
from liteseal.cores.sm2.instructions import INSTRUCTION, RESULT_X, RESULT_Y, TABLE_BASE, Flow, Op
from liteseal.cores.sm2.interface import SM2Outcome
from liteseal.cores.sm2.scheduler import schedule_block

Assignments = Iterable[tuple[Expression, Expression]]


@dataclass
class Instruction:
    """The fields of `INSTRUCTION`. The target may still be a label."""

    op: Op = Op.NOTHING
    a: int = 0
    b: int = 0
    result: int = 0
    wait: int = 0
    flow: Flow = Flow.NEXT
    target: int | str = 0
    repeats: int = 0


class Assembler:
    """Emits microinstructions. Every block waits for its own results, so blocks may run in any order."""

    def __init__(self, timing: Timing, zero: Register, scratch: range) -> None:
        self.timing = timing
        self.instructions: list[Instruction] = []
        self.labels: dict[str, int] = {}
        self._zero = zero
        self._scratch = scratch

    def add_label(self, name: str) -> None:
        self.labels[name] = len(self.instructions)

    def emit_block(
        self,
        assignments: Assignments = (),
        flags: Sequence[OperationNode] = (),
        *,
        repeat_count: int = 1,
        attempts: int = 1,
    ) -> None:
        """Emit `assignments` as one parallel assignment, executed `repeat_count` times.

        `flags` are shifted into the digit register. `attempts` is the number of schedules to try.
        """
        stores: dict[OperationNode, Register] = {}
        for register, value in assignments:
            assert isinstance(register, Register)
            if isinstance(value, OperationNode) and value not in stores and register.number < TABLE_BASE:
                stores[value] = register
            else:
                stores[OperationNode(Op.ADD_P, value, self._zero)] = register
        issues = schedule_block(stores, flags, self.timing, self._scratch, attempts)
        end = max(issue.cycle + self.timing.get_usable_cycle(issue.op) for issue in issues)
        if flags:
            end += not self.timing.parameters.short_stages  # the digit register has no bypass

        start = len(self.instructions)
        if issues[0].cycle:
            self.emit_wait(issues[0].cycle)
        for issue, next_cycle in zip(issues, [*(issue.cycle for issue in issues[1:]), end], strict=True):
            wait = next_cycle - issue.cycle - 1
            self.instructions.append(Instruction(issue.op, issue.a, issue.b, issue.result, wait))
        if repeat_count > 1:
            self.emit_loop(start, repeats=repeat_count - 1)

    def emit_loop(self, target: int | str, *, repeats: int) -> None:
        """Make the last instruction jump back to `target` `repeats` times, which must be at least 1."""
        last = self.instructions[-1]
        last.flow, last.target, last.repeats = Flow.LOOP, target, repeats

    def emit_wait(self, cycles: int) -> None:
        self.instructions.append(Instruction(wait=cycles - 1))

    def emit_jump(self, label: str, flow: Flow = Flow.JUMP) -> None:
        self.instructions.append(Instruction(flow=flow, target=label))

    def emit_jump_if_below(self, a: Expression, b: Expression, label: str) -> None:
        self.emit_block(flags=[OperationNode(Op.BORROW, a, b)])
        self.emit_jump(label, Flow.JUMP_IF_SET)

    def emit_jump_unless_below(self, a: Expression, b: Expression, label: str) -> None:
        self.emit_block(flags=[OperationNode(Op.BORROW, a, b)])
        self.emit_jump(label, Flow.JUMP_IF_CLEAR)

    def emit_halt(self, outcome: SM2Outcome) -> None:
        """Emit a halt with `outcome`, which leaves the result on the datapath's operand outputs."""
        wait = self.timing.operand_latency
        self.instructions.append(
            Instruction(a=RESULT_X, b=RESULT_Y, wait=wait, flow=Flow.HALT, target=outcome)
        )

    def encode_instructions(self) -> list[int]:
        words = []
        for instruction in self.instructions:
            target = instruction.target
            fields = vars(instruction) | {
                "target": self.labels[target] if isinstance(target, str) else target
            }
            word = 0
            for name, field in INSTRUCTION:
                if fields[name] >> field.width:
                    raise ValueError(f"instruction field {name} = {fields[name]} exceeds {field.width} bits")
                word |= fields[name] << field.offset
            words.append(word)
        return words
