"""Defines the microinstructions of the SM2 core, and the map of its register file.

This is the contract between the compiler and the hardware. One instruction starts one operation on two
registers, waits a given number of cycles, and selects the next instruction.
"""

import enum

from amaranth.lib import data

DIGIT_BITS = 4
REGISTERS = 256
# A ROM of constants, of the same size, follows the registers and cannot be written. Both fill one block RAM.
ROM = range(REGISTERS, 2 * REGISTERS)
# From this address on, both hold tables. Reading a table adds the digit register to the address.
TABLE_BASE = REGISTERS // 2
TABLE_ENTRIES = 1 << DIGIT_BITS
# The registers that the result port reads.
RESULT_X, RESULT_Y = 5, 6


class Op(enum.IntEnum):
    NOTHING = 0
    ADD_P = 1
    SUBTRACT_P = 2
    ADD_N = 3
    SUBTRACT_N = 4
    CARRY = 5  # a + b mod 2^256; shifts the carry into the digit register
    BORROW = 6  # a - b mod 2^256; shifts the borrow into the digit register
    MULTIPLY_P = 8
    LOW = 9  # a b mod 2^256
    HIGH = 10  # a b div 2^256


PRODUCTS = (Op.MULTIPLY_P, Op.LOW, Op.HIGH)
DIFFERENCES = (Op.SUBTRACT_P, Op.SUBTRACT_N, Op.BORROW)
FLAGS = (Op.CARRY, Op.BORROW)


class Flow(enum.IntEnum):
    NEXT = 0
    JUMP = 1
    JUMP_IF_SET = 2  # the last bit shifted into the digit register
    JUMP_IF_CLEAR = 3
    LOOP = 4  # jumps `repeats` times, then falls through; loops do not nest
    HALT = 5  # `target` is the outcome


# An instruction starts `op`, waits `wait` more cycles, and then follows `flow`. There are no interlocks:
# the scheduler accounts for each result's latency.
INSTRUCTION = data.StructLayout(
    {"op": 4, "a": 9, "b": 9, "result": 8, "wait": 6, "flow": 3, "target": 11, "repeats": 6}
)
