"""The microprogram of the SM2 core, with one routine for each command.

The core's timing must not leak a secret scalar. So a jump depends on data only to reject an input, or for
the special cases of POINT_ADD and POINT_DOUBLE. Every other command runs the same instructions in the same
cycles for all inputs that it accepts.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from liteseal.cores.sm2 import comb, curve, formulas
from liteseal.cores.sm2.assembler import Assembler, Instruction
from liteseal.cores.sm2.datapath import Timing
from liteseal.cores.sm2.expressions import Expression, OperationNode, Register
from liteseal.cores.sm2.formulas import Point, double_value
from liteseal.cores.sm2.instructions import DIGIT_BITS, RESULT_X, RESULT_Y, ROM, TABLE_BASE, TABLE_ENTRIES, Op
from liteseal.cores.sm2.interface import Command, Operand, SM2Outcome
from liteseal.cores.sm2.parameters import SM2Parameters

K, X1, Y1, X2, Y2 = (Register(operand) for operand in Operand)
RESULT = (Register(RESULT_X), Register(RESULT_Y))
SCALAR, POWER, BASE_Y = Register(7), Register(8), Register(9)
SUM = Point(*map(Register, range(10, 14)))
STEP, STEP_ZZZ = Point(*map(Register, range(14, 18))), Register(18)
# The addition chain of an inversion: the powers 2^k - 1 of its operand, each from two earlier ones.
RUN_CHAIN = {
    1: (),
    2: (1, 1),
    3: (2, 1),
    4: (3, 1),
    7: (4, 3),
    14: (7, 7),
    28: (14, 14),
    31: (28, 3),
    32: (31, 1),
}
RUN_POWERS = dict(zip(RUN_CHAIN, map(Register, range(19, 28)), strict=True))
SCRATCH = range(28, 52)
# Each holds the scalar, shifted so that its top bit is the one under a tooth of the comb.
TEETH = [Register(number) for number in range(SCRATCH.stop, SCRATCH.stop + comb.TEETH)]

ZERO, ONE, HALF, TOP_BIT, B, P, N, N_INVERSE, N_R_SQUARED, NEXT_TOOTH = map(Register, range(96, 106))
CONSTANTS = {
    ZERO: 0,
    ONE: 1,
    HALF: (curve.P + 1) // 2,
    TOP_BIT: 2**255,
    B: curve.B,
    P: curve.P,
    N: curve.N,
    N_INVERSE: pow(curve.N, -1, 2**256),
    N_R_SQUARED: 2**512 % curve.N,  # converts a number to Montgomery form
    NEXT_TOOTH: 2**comb.SPACING,
}

# Reading one of these returns the entry that the digit register selects.
_TABLES = [Register(TABLE_BASE + table * TABLE_ENTRIES) for table in range(5)]
SELECTED, SELECTED_ZZZ = Point(*_TABLES[:4]), _TABLES[4]
# X and Y of each table of the comb.
COMB = [(Register(number), Register(number + TABLE_ENTRIES)) for number in ROM[:: 2 * TABLE_ENTRIES]]

WINDOWS = curve.BITS // DIGIT_BITS
WINDOW_ATTEMPTS = 300
COMB_ATTEMPTS = 40

MultiplyFunction = Callable[[Expression, Expression], Expression]


@dataclass(frozen=True)
class Microprogram:
    instructions: list[Instruction]
    words: list[int]
    labels: dict[str, int]

    def get_entry_address(self, code: int) -> int:
        """Return the start address of the routine for the command number `code`."""
        return self.labels[Command(code).name if code < len(Command) else SM2Outcome.BAD_COMMAND.name]


def build_initial_registers() -> dict[int, int]:
    """Return the initial contents of the register file, by address."""
    contents = {register.number: value for register, value in CONSTANTS.items()}
    for (xs, ys), table in zip(COMB, comb.build_tables(), strict=True):
        for digit, (x, y) in enumerate(table):
            contents |= {xs.number + digit: x, ys.number + digit: 2 * y % curve.P}
    return contents


@cache
def build_microprogram(parameters: SM2Parameters) -> Microprogram:
    asm = Assembler(Timing(parameters), ZERO, SCRATCH)
    for routine in (
        _emit_erase,
        _emit_modular_commands,
        _emit_point_add,
        _emit_point_multiply,
        _emit_generator_multiply,
        _emit_error_exits,
    ):
        routine(asm)
    return Microprogram(asm.instructions, asm.encode_instructions(), asm.labels)


def _emit_erase(asm: Assembler) -> None:
    asm.add_label(Command.ERASE.name)
    asm.emit_wait(asm.timing.get_usable_cycle(Op.MULTIPLY_P))  # it may have interrupted another command
    variables = [*range(TEETH[-1].number + 1), *range(TABLE_BASE, SELECTED_ZZZ.number + TABLE_ENTRIES)]
    asm.emit_block((Register(number), ZERO) for number in variables)
    # Products of zeros flush the multipliers, and sums of zeros the digit.
    products = [(Register(number), ZERO * ZERO) for number in SCRATCH[: asm.timing.parameters.multipliers]]
    asm.emit_block(products, [OperationNode(Op.CARRY, ZERO, ZERO) for _ in range(DIGIT_BITS)])
    asm.emit_halt(SM2Outcome.OK)


def _reduce_mod_n(value: Expression) -> Expression:
    return OperationNode(Op.ADD_N, value, ZERO)


def _multiply_montgomery(a: Expression, b: Expression) -> Expression:
    return formulas.multiply_montgomery(a, b, N, N_INVERSE)


def _emit_result(asm: Assembler, x: Expression, y: Expression = ZERO) -> None:
    asm.emit_block(zip(RESULT, (x, y), strict=True))
    asm.emit_halt(SM2Outcome.OK)


def _emit_modular_commands(asm: Assembler) -> None:
    # Adding zero reduces any 256-bit number, since both moduli exceed 2^255.
    results = {
        Command.ADD_P: (X1 + ZERO) + (Y1 + ZERO),
        Command.SUBTRACT_P: (X1 + ZERO) - (Y1 + ZERO),
        Command.MULTIPLY_P: X1 * Y1,
        Command.ADD_N: OperationNode(Op.ADD_N, _reduce_mod_n(X1), _reduce_mod_n(Y1)),
        Command.SUBTRACT_N: OperationNode(Op.SUBTRACT_N, _reduce_mod_n(X1), _reduce_mod_n(Y1)),
        Command.MULTIPLY_N: _multiply_montgomery(_multiply_montgomery(X1, N_R_SQUARED), Y1),
    }
    for command, result in results.items():
        asm.add_label(command.name)
        _emit_result(asm, result)

    asm.add_label(Command.INVERT_P.name)
    asm.emit_jump_if_below(X1 + ZERO, ONE, SM2Outcome.NO_INVERSE.name)
    _emit_inversion(asm, X1, curve.P, Expression.__mul__)
    _emit_result(asm, POWER)

    asm.add_label(Command.INVERT_N.name)
    asm.emit_jump_if_below(_reduce_mod_n(X1), ONE, SM2Outcome.NO_INVERSE.name)
    _emit_inversion(asm, _multiply_montgomery(X1, N_R_SQUARED), curve.N, _multiply_montgomery)
    _emit_result(asm, _multiply_montgomery(POWER, ONE))


def _emit_inversion(asm: Assembler, value: Expression, modulus: int, multiply: MultiplyFunction) -> None:
    """Emit POWER = value^(modulus - 2), splitting the exponent's ones into the longest runs of RUN_CHAIN."""

    def extend_exponent(power: Expression, zeros: int, ones: int, result: Register) -> None:
        """Append `zeros` zero bits and `ones` one bits to the exponent of `power`, into `result`."""
        squarings = zeros + ones
        if power != POWER:
            asm.emit_block([(POWER, multiply(power, power))])
            squarings -= 1
        if squarings:
            asm.emit_block([(POWER, multiply(POWER, POWER))], repeat_count=squarings)
        asm.emit_block([(result, multiply(POWER, RUN_POWERS[ones]))])

    asm.emit_block([(RUN_POWERS[1], value)])
    for length, parts in RUN_CHAIN.items():
        if parts:
            extend_exponent(RUN_POWERS[parts[0]], 0, parts[1], RUN_POWERS[length])
    runs = "|".join("1" * length for length in sorted(RUN_CHAIN, reverse=True))
    (_, first), *rest = re.findall(f"(0*)({runs})", f"{modulus - 2:b}")
    power = RUN_POWERS[len(first)]
    for zeros, ones in rest:
        extend_exponent(power, len(zeros), len(ones), POWER)
        power = POWER


def _require_on_curve(asm: Assembler, x: Expression, y: Expression) -> None:
    asm.emit_jump_unless_below(x, P, SM2Outcome.BAD_POINT.name)
    asm.emit_jump_unless_below(y, P, SM2Outcome.BAD_POINT.name)
    asm.emit_jump_unless_below(formulas.compute_curve_residue(x, y, B), ONE, SM2Outcome.BAD_POINT.name)


def _require_on_curve_or_infinity(asm: Assembler, x: Expression, y: Expression) -> None:
    finite, accepted = (f"{word} {len(asm.instructions)}" for word in ("finite", "accepted"))
    asm.emit_jump_unless_below(x, ONE, finite)
    asm.emit_jump_if_below(y, ONE, accepted)
    asm.add_label(finite)
    _require_on_curve(asm, x, y)
    asm.add_label(accepted)


def _to_jacobian(x: Expression, y: Expression) -> Point:
    return Point(x, double_value(y), ONE, ONE)


def _emit_point_add(asm: Assembler) -> None:
    asm.add_label(Command.CHECK_POINT.name)
    _require_on_curve(asm, X1, Y1)
    _emit_result(asm, ZERO)

    # No point of the curve has y = 0, so y = 0 identifies infinity once a point is validated.
    asm.add_label(Command.POINT_ADD.name)
    _require_on_curve_or_infinity(asm, X1, Y1)
    _require_on_curve_or_infinity(asm, X2, Y2)
    asm.emit_jump_if_below(Y1, ONE, "second point")
    asm.emit_jump_if_below(Y2, ONE, "first point")
    asm.emit_jump_unless_below(X1 - X2, ONE, "chord")
    asm.emit_jump_if_below(Y1 - Y2, ONE, "tangent")
    asm.add_label("chord")
    asm.emit_block(
        zip(SUM, formulas.add_points(_to_jacobian(X1, Y1), _to_jacobian(X2, Y2), ONE), strict=True)
    )
    asm.emit_jump("affine")
    asm.add_label("first point")
    _emit_result(asm, X1, Y1)
    asm.add_label("second point")
    asm.emit_jump_if_below(Y2, ONE, SM2Outcome.INFINITY.name)
    _emit_result(asm, X2, Y2)

    asm.add_label(Command.POINT_DOUBLE.name)
    _require_on_curve_or_infinity(asm, X1, Y1)
    asm.add_label("tangent")
    asm.emit_block(zip(SUM, formulas.double_point(_to_jacobian(X1, Y1)), strict=True))
    asm.emit_jump("affine")


def _get_table_entry(table: Expression, digit: int) -> Register:
    assert isinstance(table, Register)
    return Register(table.number + digit)


def _build_scalar_shifts(count: int) -> list[OperationNode]:
    """Shift the top `count` bits of SCALAR into the digit register. The last node is the shifted scalar."""
    shifts = [OperationNode(Op.CARRY, SCALAR, SCALAR)]
    while len(shifts) < count:
        shifts.append(OperationNode(Op.CARRY, shifts[-1], shifts[-1]))
    return shifts


def _require_scalar(asm: Assembler) -> None:
    asm.emit_jump_if_below(K, ONE, SM2Outcome.BAD_SCALAR.name)
    asm.emit_jump_unless_below(K, N, SM2Outcome.BAD_SCALAR.name)


def _make_scalar_odd(asm: Assembler, y: Expression) -> None:
    """Set SCALAR and BASE_Y to k and `y`, or to N - k and -y if k is even, selected by the digit register."""
    lowest_bit = OperationNode(Op.LOW, K, TOP_BIT)
    choices = [(SELECTED.x, OperationNode(Op.SUBTRACT_N, ZERO, K), K), (SELECTED.y, ZERO - y, y)]
    asm.emit_block(
        [(_get_table_entry(table, odd), values[odd]) for table, *values in choices for odd in (0, 1)],
        [OperationNode(Op.CARRY, bits, bits) for bits in [ZERO] * (DIGIT_BITS - 1) + [lowest_bit]],
    )
    asm.emit_block([(SCALAR, SELECTED.x), (BASE_Y, SELECTED.y)])


def _emit_point_multiply(asm: Assembler) -> None:
    """Emit a fixed-window multiplication over signed odd digits: four doublings and one addition per window.

    An odd k is the sum of (2 v - 15) 16^i, where the v are the hexadecimal digits of 2^255 + (k >> 1).
    Before the last addition, the sum is between 16 and N - 16 times the point, and the addend within 15
    times. The last sum could equal its addend only for k = N + 26. So `add_points` hits no special case.
    """
    asm.add_label(Command.POINT_MULTIPLY.name)
    _require_scalar(asm)
    _require_on_curve(asm, X1, Y1)
    _make_scalar_odd(asm, Y1)
    _emit_window_tables(asm, _to_jacobian(X1, BASE_Y))

    shifts = _build_scalar_shifts(DIGIT_BITS - 1)
    asm.emit_block([(SCALAR, shifts[-1])], [OperationNode(Op.BORROW, ZERO, ONE), *shifts])
    shifts = _build_scalar_shifts(DIGIT_BITS)
    asm.emit_block([*zip(SUM, SELECTED, strict=True), (SCALAR, shifts[-1])], shifts)

    asm.add_label("window")
    point = SUM
    for _ in range(DIGIT_BITS):
        point = formulas.double_point(point)
    point = formulas.add_points(point, SELECTED, SELECTED_ZZZ)
    assignments = [*zip(SUM, point, strict=True), (SCALAR, shifts[-1])]
    asm.emit_block(assignments, shifts, repeat_count=WINDOWS - 1, attempts=WINDOW_ATTEMPTS)

    asm.add_label("affine")
    asm.emit_jump_if_below(SUM.z, ONE, SM2Outcome.INFINITY.name)
    _emit_inversion(asm, SUM.z, curve.P, Expression.__mul__)
    _emit_result(asm, *formulas.to_affine(SUM, POWER, HALF))


def _emit_window_tables(asm: Assembler, base: Point) -> None:
    """Emit code that sets entry v of the tables to (2 v - 15) `base`."""
    step = formulas.double_point(base)
    asm.emit_block(zip((*SUM, *STEP, STEP_ZZZ), (*base, *step, step.z * step.zz), strict=True))
    for digit in range(TABLE_ENTRIES // 2, TABLE_ENTRIES):
        zzz = SUM.z * SUM.zz
        entries = {digit: SUM, TABLE_ENTRIES - 1 - digit: SUM._replace(y=ZERO - SUM.y)}
        assignments: list[tuple[Expression, Expression]] = [
            (_get_table_entry(table, index), value)
            for index, point in entries.items()
            for table, value in zip(_TABLES, (*point, zzz), strict=True)
        ]
        if digit < TABLE_ENTRIES - 1:
            assignments += zip(SUM, formulas.add_points(SUM, STEP, STEP_ZZZ), strict=True)
        asm.emit_block(assignments)


def _emit_generator_multiply(asm: Assembler) -> None:
    """Emit the method of `comb`. While one table's entry is added, the digit for the next is shifted in."""

    def emit_step(point: Point | None, next_table: int) -> None:
        teeth = TEETH[DIGIT_BITS * next_table :][:DIGIT_BITS]
        shifts = [OperationNode(Op.CARRY, tooth, tooth) for tooth in teeth]
        assignments = [*(zip(SUM, point, strict=True) if point else ()), *zip(teeth, shifts, strict=True)]
        asm.emit_block(assignments, shifts, attempts=COMB_ATTEMPTS)

    asm.add_label(Command.GENERATOR_MULTIPLY.name)
    _require_scalar(asm)
    _make_scalar_odd(asm, ONE)
    signs = [OperationNode(Op.CARRY, OperationNode(Op.HIGH, SCALAR, TOP_BIT), TOP_BIT)]
    while len(signs) < len(TEETH):
        signs.append(OperationNode(Op.LOW, signs[-1], NEXT_TOOTH))
    asm.emit_block(zip(TEETH, signs, strict=True), signs[:1])
    emit_step(None, 0)
    emit_step(Point(*COMB[0], ONE, ONE), 1)
    asm.emit_jump("lower teeth")

    asm.add_label("comb")
    emit_step(formulas.add_affine_point(formulas.double_point(SUM), *COMB[0]), 1)
    asm.add_label("lower teeth")
    for table in range(1, len(COMB)):
        emit_step(formulas.add_affine_point(SUM, *COMB[table]), (table + 1) % len(COMB))
    asm.emit_loop("comb", repeats=comb.SPACING - 1)

    asm.emit_block([(SUM.y, SUM.y * BASE_Y)])
    asm.emit_jump("affine")


def _emit_error_exits(asm: Assembler) -> None:
    for outcome in SM2Outcome:
        if outcome != SM2Outcome.OK:
            asm.add_label(outcome.name)
            asm.emit_block((register, ZERO) for register in RESULT)
            asm.emit_halt(outcome)
