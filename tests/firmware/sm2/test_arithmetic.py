"""Both backends against Python integers and the affine formulas."""

import itertools
import operator

import pytest

from liteseal.benchmarks.accelerators.sm2_calls import OPERATIONS, encode_number, encode_point
from liteseal.cores.sm2.curve import G, N, P
from tests.cores.sm2 import reference
from tests.cores.sm2.reference import INFINITY, OFF_CURVE_POINTS, POINT, SCALARS
from tests.firmware.statuses import Status

pytestmark = pytest.mark.slow

MODULI = {"p": P, "n": N}
FUNCTIONS = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul}


def test_modular_arithmetic(library):
    calls, expected = [], []
    for name, m in MODULI.items():
        edges = [1, m - 1, 2**256 - 1]
        pairs = [*itertools.product(edges, [0, m, *edges])]
        if library.backend == "software":
            pairs += itertools.pairwise(reference.generate_edge_case_numbers(3000))
        for (operation, function), (a, b) in itertools.product(FUNCTIONS.items(), pairs):
            calls.append(("modular", OPERATIONS[f"{operation}_{name}"], encode_number(a), encode_number(b)))
            expected.append(encode_number(function(a, b) % m))
        calls += [("modular", OPERATIONS[f"invert_{name}"], encode_number(a), b"") for a in edges]
        expected += [encode_number(pow(a, -1, m)) for a in edges]
    assert library.get_outputs(*calls) == expected


def test_point_addition_and_doubling_special_cases(library):
    points = [INFINITY, G, reference.negate_point(G), reference.find_point(0)]
    pairs = list(itertools.product(points, points))
    calls = [("add", encode_point(p), encode_point(q)) for p, q in pairs] + [
        ("double", encode_point(p)) for p in points
    ]
    sums = [reference.add_points(p, q) for p, q in pairs] + [reference.add_points(p, p) for p in points]
    assert library.get_outputs(*calls) == [encode_point(total) for total in sums]


def test_software_multiplication_with_edge_case_scalars(on_host):
    scalars = [*SCALARS.values(), *range(3, 35), *range(N - 35, N)]
    outputs = on_host().get_outputs(*(("multiply", encode_number(k), encode_point(POINT)) for k in scalars))
    assert outputs == [encode_point(reference.multiply_point(k, POINT)) for k in scalars]


def test_invalid_operands_are_rejected(library):
    bad_keys = [
        *(("multiply", encode_number(k), encode_point(G)) for k in (0, N, 2**256 - 1)),
        *(("multiply", encode_number(1), encode_point(p)) for p in (*OFF_CURVE_POINTS, INFINITY)),
        *(("decode_public_key", b"\4" + encode_point(p)) for p in (*OFF_CURVE_POINTS, INFINITY)),
        *(("add", encode_point(G), encode_point(p)) for p in OFF_CURVE_POINTS),
        *(("double", encode_point(p)) for p in OFF_CURVE_POINTS),
        *(("set_key", encode_number(d)) for d in (0, N - 1, N)),
    ]
    bad_arguments = [
        ("modular", OPERATIONS[f"invert_{name}"], encode_number(m), b"") for name, m in MODULI.items()
    ]
    bad_arguments.append(("modular", b"\x08", encode_number(1), encode_number(1)))
    bad_encodings = [
        ("decode_public_key", bytes_) for bytes_ in (b"", encode_point(G), b"\2" + encode_point(G))
    ]
    groups = {
        Status.BAD_KEY: bad_keys,
        Status.BAD_ARGUMENT: bad_arguments,
        Status.BAD_ENCODING: bad_encodings,
    }
    responses = library(*itertools.chain(*groups.values()))
    assert [(a.status, a.output) for a in responses] == [
        (s, b"") for s, calls in groups.items() for _ in calls
    ]
