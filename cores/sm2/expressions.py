"""Lets the SM2 formulas be written as ordinary Python arithmetic.

Here `a * b` computes nothing. It records the product as a node in an expression graph, from which the
scheduler derives the operations and their dependencies.
"""

from dataclasses import dataclass

from liteseal.cores.sm2.instructions import Op


class Expression:
    """An element of GF(P) under +, - and *. Other operations are written `OperationNode(op, a, b)`."""

    def __add__(self, other: Expression) -> OperationNode:
        return OperationNode(Op.ADD_P, self, other)

    def __sub__(self, other: Expression) -> OperationNode:
        return OperationNode(Op.SUBTRACT_P, self, other)

    def __mul__(self, other: Expression) -> OperationNode:
        return OperationNode(Op.MULTIPLY_P, self, other)


@dataclass(frozen=True)
class Register(Expression):
    """The value of a register at the start of the block that reads it."""

    number: int


@dataclass(frozen=True, eq=False)
class OperationNode(Expression):
    op: Op
    a: Expression
    b: Expression
