"""Assigns an issue cycle and a result register to each operation of a block.

A product takes many cycles, so the core is fast only if other operations hide that latency. This list
scheduler issues an operation as soon as its operands and a unit are available, and prioritises the critical
path. The schedule depends only on the formulas and the core's parameters, never on data.
"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise

from liteseal.cores.sm2.datapath import Timing
from liteseal.cores.sm2.expressions import Expression, OperationNode, Register
from liteseal.cores.sm2.instructions import PRODUCTS, TABLE_BASE, Op

# For each operation, its predecessors and the minimum issue distance from each, in cycles.
Constraints = dict[OperationNode, dict[OperationNode, int]]


@dataclass(frozen=True)
class Issue:
    cycle: int
    op: Op
    a: int
    b: int
    result: int


def schedule_block(
    stores: Mapping[OperationNode, Register],
    flags: Sequence[OperationNode],
    timing: Timing,
    scratch: range,
    attempts: int = 1,
) -> list[Issue]:
    """Schedule `stores` as one parallel assignment, and shift `flags` into the digit register in order.

    The first attempt prioritises by the longest path to the end of the block. Further `attempts` perturb the
    priorities at random, from a fixed seed. Returns the shortest schedule.
    """
    predecessors = _build_constraints(stores, flags, timing)
    path_lengths = _compute_path_lengths(predecessors, timing)
    rng = random.Random(0)
    spread = timing.get_usable_cycle(Op.MULTIPLY_P)
    priorities = {operation: float(path_length) for operation, path_length in path_lengths.items()}
    best = _assign_cycles(predecessors, priorities, timing)
    for _ in range(attempts - 1):
        trial_priorities = {
            operation: priority + spread * (rng.random() - 0.5) for operation, priority in priorities.items()
        }
        cycles = _assign_cycles(predecessors, trial_priorities, timing)
        if _get_schedule_length(cycles, timing) <= _get_schedule_length(best, timing):
            best, priorities = cycles, trial_priorities
    return _allocate_registers(best, stores, timing, scratch)


def _get_schedule_length(cycles: Mapping[OperationNode, int], timing: Timing) -> int:
    return max(
        (cycle + timing.get_usable_cycle(operation.op) for operation, cycle in cycles.items()), default=0
    )


def _build_constraints(
    stores: Mapping[OperationNode, Register], flags: Sequence[OperationNode], timing: Timing
) -> Constraints:
    predecessors: Constraints = {}

    def visit_operation(operation: OperationNode) -> None:
        if operation not in predecessors:
            sources = [source for source in (operation.a, operation.b) if isinstance(source, OperationNode)]
            for source in sources:
                visit_operation(source)
            predecessors[operation] = {source: timing.get_usable_cycle(source.op) for source in sources}

    def add_ordering(first: OperationNode, second: OperationNode, cycles: int) -> None:
        if first is not second:
            predecessors[second][first] = max(cycles, predecessors[second].get(first, cycles))

    for operation in (*stores, *flags):
        visit_operation(operation)
    for first, second in pairwise(flags):
        add_ordering(first, second, 1)
    # Write-after-read: a reader of a register's or the digit's old value precedes the write of the new one.
    writers = {register: operation for operation, register in stores.items()}
    for reader in predecessors:
        for source in (reader.a, reader.b):
            if isinstance(source, Register):
                overwriters = [writers[source]] if source in writers else []
                for writer in overwriters + list(flags[:1] if source.number >= TABLE_BASE else []):
                    add_ordering(reader, writer, 1 - timing.get_write_cycle(writer.op))
    return predecessors


def _compute_path_lengths(predecessors: Constraints, timing: Timing) -> dict[OperationNode, int]:
    """Return the minimum number of cycles from each operation's issue to the end of the block."""
    path_lengths = {operation: timing.get_usable_cycle(operation.op) for operation in predecessors}
    for operation in reversed(list(TopologicalSorter(predecessors).static_order())):
        for predecessor, cycles in predecessors[operation].items():
            path_lengths[predecessor] = max(path_lengths[predecessor], cycles + path_lengths[operation])
    return path_lengths


def _assign_cycles(
    predecessors: Constraints, priorities: Mapping[OperationNode, float], timing: Timing
) -> dict[OperationNode, int]:
    """In order of `priorities`, assign each operation the first cycle that has its operands and resources."""
    cycles: dict[OperationNode, int] = {}
    issue_slots: set[int] = set()
    write_slots: set[int] = set()
    busy_multipliers: dict[int, int] = {}
    saturated_cycles: set[int] = set()
    write_cycles = {op: timing.get_write_cycle(op) for op in {operation.op for operation in predecessors}}
    interval = timing.plan.interval

    def assign_cycle(operation: OperationNode) -> None:
        for predecessor in sorted(predecessors[operation], key=priorities.__getitem__, reverse=True):
            if predecessor not in cycles:
                assign_cycle(predecessor)
        cycle = max([0, *(cycles[predecessor] + gap for predecessor, gap in predecessors[operation].items())])
        passes = interval if operation.op in PRODUCTS else 0
        while (
            cycle in issue_slots
            or cycle + write_cycles[operation.op] in write_slots
            or not saturated_cycles.isdisjoint(range(cycle, cycle + passes))
        ):
            cycle += 1
        cycles[operation] = cycle
        issue_slots.add(cycle)
        write_slots.add(cycle + write_cycles[operation.op])
        for busy_cycle in range(cycle, cycle + passes):
            busy_multipliers[busy_cycle] = busy_multipliers.get(busy_cycle, 0) + 1
            if busy_multipliers[busy_cycle] == timing.parameters.multipliers:
                saturated_cycles.add(busy_cycle)

    for operation in sorted(predecessors, key=priorities.__getitem__, reverse=True):
        if operation not in cycles:
            assign_cycle(operation)
    return cycles


def _allocate_registers(
    cycles: Mapping[OperationNode, int],
    stores: Mapping[OperationNode, Register],
    timing: Timing,
    scratch: range,
) -> list[Issue]:
    ordered_operations = sorted(cycles, key=cycles.__getitem__)
    last_use: dict[Expression, int] = {}
    for operation in ordered_operations:
        last_use[operation] = cycles[operation] + timing.get_write_cycle(operation.op)
        last_use[operation.a] = last_use[operation.b] = cycles[operation]

    allocation: dict[Expression, int] = {}
    live_until = dict.fromkeys(scratch, -1)

    def get_register_number(value: Expression) -> int:
        return value.number if isinstance(value, Register) else allocation[value]

    issues = []
    for operation in ordered_operations:
        cycle = cycles[operation]
        if operation not in stores:
            allocation[operation] = next(number for number in scratch if live_until[number] < cycle)
            live_until[allocation[operation]] = last_use[operation]
        elif stores[operation].number >= TABLE_BASE and any(
            operation in (reader.a, reader.b) for reader in ordered_operations
        ):
            raise ValueError("a table entry can be read only through the digit register")
        else:
            allocation[operation] = stores[operation].number
        issues.append(
            Issue(
                cycle,
                operation.op,
                get_register_number(operation.a),
                get_register_number(operation.b),
                allocation[operation],
            )
        )
    return issues
