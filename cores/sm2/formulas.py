"""The point formulas of the SM2 core, which `scheduler` compiles directly into microcode.

Adding two affine points needs a division, which costs hundreds of products. So a point stores its denominator
as a third coordinate Z, and one final inversion removes it.

A point (x, y) is held in Jacobian form, as X = x Z^2 and Y = 2 y Z^3. The factor 2 removes most small
constants from the formulas. Z^2 is stored with the point: it is computed while the last product of one
operation is still in flight, and is ready for the first of the next (the pre-operation of Hu et al.).
Independent products are grouped into rounds, which parallel multipliers share.
"""

from typing import NamedTuple

from liteseal.cores.sm2.expressions import Expression, OperationNode
from liteseal.cores.sm2.instructions import Op


class Point(NamedTuple):
    x: Expression
    y: Expression
    z: Expression
    zz: Expression


def double_value(value: Expression) -> Expression:
    return value + value


def double_point(p: Point) -> Point:
    """Return 2 p, in 8 products. As a = -3, the tangent's slope is 3 (X - Z^2)(X + Z^2) / (Y Z)."""
    slope_third = (p.x - p.zz) * (p.x + p.zz)
    yy = p.y * p.y
    z = p.y * p.z

    slope = double_value(slope_third) + slope_third
    slope_squared = slope * slope
    xyy = p.x * yy
    yyyy = yy * yy

    x = slope_squared - double_value(xyy)
    y = double_value(slope) * (xyy - x) - yyyy
    return Point(x, y, z, z * z)


def add_points(p: Point, q: Point, q_zzz: Expression) -> Point:
    """Return p + q, in 14 products, for p != q and neither at infinity. For p = -q, Z is 0."""
    u1 = p.x * q.zz
    u2 = q.x * p.zz
    p_zzz = p.z * p.zz

    s1 = p.y * q_zzz
    s2 = q.y * p_zzz
    return _add_scaled_points(u1, s1, u2, s2, p.z * q.z)


def add_affine_point(p: Point, x: Expression, y: Expression) -> Point:
    """Return p + (x, y), where the second point has Z = 1, in 11 products."""
    return _add_scaled_points(p.x, p.y, x * p.zz, y * (p.z * p.zz), p.z)


def _add_scaled_points(
    u1: Expression, s1: Expression, u2: Expression, s2: Expression, z1z2: Expression
) -> Point:
    """Return the sum of the points (u1, s1) and (u2, s2), which are scaled to the same Z, `z1z2`."""
    delta_x, delta_y = u2 - u1, s2 - s1
    double_delta_x = double_value(delta_x)
    i = double_delta_x * double_delta_x
    z = z1z2 * double_delta_x
    delta_y_squared = delta_y * delta_y

    j = delta_x * i
    v = u1 * i

    x = delta_y_squared - (j + double_value(v))
    y = double_value(delta_y) * (v - x) - double_value(s1) * j
    return Point(x, y, z, z * z)


def to_affine(p: Point, z_inverse: Expression, half: Expression) -> tuple[Expression, Expression]:
    """Return the affine coordinates (X / Z^2, Y / 2 Z^3) of `p`."""
    zz_inverse = z_inverse * z_inverse
    return p.x * zz_inverse, (p.y * half * z_inverse) * zz_inverse


def compute_curve_residue(x: Expression, y: Expression, b: Expression) -> Expression:
    """Return y^2 - (x^3 - 3 x + b), which is 0 on the curve."""
    return (y * y + (double_value(x) + x - b)) - x * x * x


def multiply_montgomery(a: Expression, b: Expression, n: Expression, n_inverse: Expression) -> Expression:
    """Return a b / 2^256 mod n. The multiple of n has the low half of a b, so only the high halves differ."""
    multiple = OperationNode(Op.LOW, OperationNode(Op.LOW, a, b), n_inverse)
    return OperationNode(Op.SUBTRACT_N, OperationNode(Op.HIGH, a, b), OperationNode(Op.HIGH, multiple, n))
