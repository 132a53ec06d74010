"""The operands, commands and outcomes of the SM2 core. Their values are part of the register interface."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any

WORDS = 8  # 32-bit words per number, most significant first


class Operand(IntEnum):
    """The write-only registers."""

    K = 0
    X1 = 1
    Y1 = 2
    X2 = 3
    Y2 = 4


class Command(IntEnum):
    """Points are affine, and (0, 0) stands for infinity. Modular operands may be any 256-bit numbers."""

    ERASE = 0
    ADD_P = 1
    SUBTRACT_P = 2
    MULTIPLY_P = 3
    INVERT_P = 4
    ADD_N = 5
    SUBTRACT_N = 6
    MULTIPLY_N = 7
    INVERT_N = 8
    CHECK_POINT = 9
    POINT_ADD = 10
    POINT_DOUBLE = 11
    POINT_MULTIPLY = 12
    GENERATOR_MULTIPLY = 13


class SM2Outcome(IntEnum):
    """The completion status of a command. Unless it is OK, the result is zero."""

    OK = 0
    INFINITY = 1
    BAD_POINT = 2
    BAD_SCALAR = 3
    NO_INVERSE = 4
    BAD_COMMAND = 5


DESCRIPTIONS: Mapping[type[IntEnum], Mapping[Any, str]] = {
    Operand: {
        Operand.K: "The scalar.",
        Operand.X1: "x of the first point, or the first number.",
        Operand.Y1: "y of the first point, or the second number.",
        Operand.X2: "x of the second point.",
        Operand.Y2: "y of the second point.",
    },
    Command: {
        Command.ERASE: "Aborts any command, and zeroes the operands, the result and all intermediate values.",
        Command.ADD_P: "x1 + y1 mod p.",
        Command.SUBTRACT_P: "x1 - y1 mod p.",
        Command.MULTIPLY_P: "x1 y1 mod p.",
        Command.INVERT_P: "1 / x1 mod p.",
        Command.ADD_N: "x1 + y1 mod n.",
        Command.SUBTRACT_N: "x1 - y1 mod n.",
        Command.MULTIPLY_N: "x1 y1 mod n.",
        Command.INVERT_N: "1 / x1 mod n.",
        Command.CHECK_POINT: "Accepts (x1, y1) if it is on the curve, which infinity is not.",
        Command.POINT_ADD: "(x1, y1) + (x2, y2). Infinity and equal or opposite points change its time.",
        Command.POINT_DOUBLE: "2 (x1, y1).",
        Command.POINT_MULTIPLY: "k (x1, y1), for k from 1 to n - 1 and a point that `check_point` accepts.",
        Command.GENERATOR_MULTIPLY: "k G, for k from 1 to n - 1. A table in ROM makes it faster.",
    },
    SM2Outcome: {
        SM2Outcome.OK: "The result is valid.",
        SM2Outcome.INFINITY: "The result is the point at infinity.",
        SM2Outcome.BAD_POINT: "A point is off the curve, or a coordinate is not below p.",
        SM2Outcome.BAD_SCALAR: "k is 0, or not below n.",
        SM2Outcome.NO_INVERSE: "x1 is a multiple of the modulus.",
        SM2Outcome.BAD_COMMAND: "No command has this number.",
    },
}
