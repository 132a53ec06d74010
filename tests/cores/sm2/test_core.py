"""The SM2 core in Verilator, against integers and the affine formulas."""

import itertools
import operator

import pytest

from liteseal.benchmarks.accelerators.sm2_model import SM2Model
from liteseal.cores.sm2.core import SM2Core
from liteseal.cores.sm2.curve import G, N, P
from liteseal.cores.sm2.interface import Command, SM2Outcome
from liteseal.cores.sm2.parameters import CONFIGURATIONS
from tests.cores.sm2 import reference, testbench
from tests.cores.sm2.reference import INFINITY, OFF_CURVE_POINTS, POINT, SCALARS, generate_edge_case_numbers
from tests.cores.sm2.test_comb import LAST_ENTRIES, generate_comb_scalars

pytestmark = pytest.mark.slow

MULTIPLICATIONS = (Command.POINT_MULTIPLY, Command.GENERATOR_MULTIPLY)


@pytest.fixture(scope="module", params=CONFIGURATIONS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def sm2(name):
    return SM2Model(CONFIGURATIONS[name])


def run_point_multiply(sm2, k, point):
    return sm2.run_command(Command.POINT_MULTIPLY, k=k, x1=point[0], y1=point[1])


def get_expected_response(point):
    return (SM2Outcome.INFINITY if point == INFINITY else SM2Outcome.OK, *point)


@pytest.mark.parametrize("modulus", ["P", "N"])
@pytest.mark.parametrize("operation", ["ADD", "SUBTRACT", "MULTIPLY"])
def test_modular_arithmetic_correct_and_constant_time(sm2, operation, modulus):
    m = {"P": P, "N": N}[modulus]
    function = {"ADD": operator.add, "SUBTRACT": operator.sub, "MULTIPLY": operator.mul}[operation]
    edges = [0, 1, 2, m - 1, m, m + 1, 2**128 - 1, 2**255, 2**256 - 1]
    cycle_counts = set()
    for a, b in [*itertools.product(edges, edges), *itertools.pairwise(generate_edge_case_numbers(400))]:
        response = sm2.run_command(Command[f"{operation}_{modulus}"], x1=a, y1=b)
        assert response[:3] == (SM2Outcome.OK, function(a, b) % m, 0), (hex(a), hex(b))
        cycle_counts.add(response.cycles)
    assert len(cycle_counts) == 1


@pytest.mark.parametrize(("command", "m"), [(Command.INVERT_P, P), (Command.INVERT_N, N)], ids=["P", "N"])
def test_inversion_correct_and_constant_time(sm2, command, m):
    responses = {
        a: sm2.run_command(command, x1=a)
        for a in [1, 2, m - 1, m + 1, 2**256 - 1, *generate_edge_case_numbers(3)]
    }
    assert {a: response.x for a, response in responses.items()} == {a: pow(a, -1, m) for a in responses}
    assert len({response.cycles for response in responses.values()}) == 1
    for zero in (0, m):
        assert sm2.run_command(command, x1=zero)[:3] == (SM2Outcome.NO_INVERSE, 0, 0)


def test_addition_and_doubling_special_cases(sm2):
    points = [INFINITY, G, reference.negate_point(G), POINT, reference.find_point(0)]
    for p, q in itertools.product(points, points):
        response = sm2.run_command(Command.POINT_ADD, x1=p[0], y1=p[1], x2=q[0], y2=q[1])
        assert response[:3] == get_expected_response(reference.add_points(p, q))
    for p in points:
        assert sm2.run_command(Command.POINT_DOUBLE, x1=p[0], y1=p[1])[:3] == get_expected_response(
            reference.add_points(p, p)
        )


def test_point_multiply_correct_and_constant_time(sm2, name):
    # For scalars near 0 and N, a naive window method adds a point to itself.
    edges = [3, 15, 16, 17, 26, 30, N - 2, N - 6, N - 26, N - 30, N // 2]
    cases = [(k, POINT) for k in SCALARS.values()] + [(k, G) for k in edges] + [(5, reference.find_point(0))]
    cycle_counts = set()
    for k, point in cases:
        response = run_point_multiply(sm2, k, point)
        assert response[:3] == get_expected_response(reference.multiply_point(k, point)), hex(k)
        cycle_counts.add(response.cycles)
    assert len(cycle_counts) == 1
    assert cycle_counts.pop() <= {"compact": 50_000, "fast": 10_000}[name]


def test_generator_multiply_correct_and_constant_time(sm2, name):
    # These read every entry of the ROM, and the last ones come closest to adding a point to itself.
    scalars = [
        *SCALARS.values(),
        N - 2,
        *generate_comb_scalars(),
        *(N + 2 * e for e in LAST_ENTRIES if e < 0),
    ]
    responses = [sm2.run_command(Command.GENERATOR_MULTIPLY, k=k, x1=k, y1=1) for k in scalars]
    assert [response[:3] for response in responses] == [
        get_expected_response(reference.multiply_point(k)) for k in scalars
    ]
    (cycles,) = {response.cycles for response in responses}
    assert cycles <= {"compact": 16_000, "fast": 4_300}[name]
    assert sm2.run_command(Command.ADD_N, y1=0).x == scalars[-1], "an operand has changed"


@pytest.mark.parametrize("command", MULTIPLICATIONS, ids=lambda command: command.name)
def test_instruction_trace_independent_of_scalar(sm2, command):
    def trace_steps(k):
        sm2.start_command(command, k=k, x1=POINT[0], y1=POINT[1])
        steps = []
        while sm2.model.get(sm2.core.busy):
            assert sm2.model.get(sm2.core.result.payload) == 0
            sm2.model.tick()
            steps.append(sm2.model.get(sm2.core.step))
        return steps

    first, *others = (trace_steps(k) for k in list(SCALARS.values())[:7])
    assert len(set(first)) > 300
    assert all(other == first for other in others)


@pytest.mark.parametrize("k", [0, N, N + 1, 2**256 - 1])
def test_out_of_range_scalar_rejected(sm2, k):
    for command in MULTIPLICATIONS:
        assert sm2.run_command(command, k=k, x1=G[0], y1=G[1])[:3] == (SM2Outcome.BAD_SCALAR, 0, 0)


@pytest.mark.parametrize("point", OFF_CURVE_POINTS)
def test_off_curve_point_rejected(sm2, point):
    rejection = (SM2Outcome.BAD_POINT, 0, 0)
    for command in (Command.CHECK_POINT, Command.POINT_DOUBLE, Command.POINT_ADD, Command.POINT_MULTIPLY):
        assert sm2.run_command(command, k=1, x1=point[0], y1=point[1], x2=G[0], y2=G[1])[:3] == rejection
    assert sm2.run_command(Command.POINT_ADD, x1=0, y1=0, x2=point[0], y2=point[1])[:3] == rejection


def test_infinity_rejected_as_public_key(sm2):
    assert sm2.run_command(Command.CHECK_POINT, x1=G[0], y1=G[1]).outcome == SM2Outcome.OK
    assert sm2.run_command(Command.CHECK_POINT, x1=0, y1=0).outcome == SM2Outcome.BAD_POINT
    assert run_point_multiply(sm2, 1, INFINITY).outcome == SM2Outcome.BAD_POINT


def test_unknown_command_rejected(sm2):
    for code in range(len(Command), 16):
        assert sm2.run_command(code)[:3] == (SM2Outcome.BAD_COMMAND, 0, 0)


def test_busy_core_ignores_operands_and_commands(sm2):
    sm2.start_command(Command.POINT_DOUBLE, x1=G[0], y1=G[1])
    assert sm2.run_command(Command.ADD_P, x1=1, y1=2)[:3] == get_expected_response(reference.add_points(G, G))


@pytest.mark.parametrize("by_reset", [False, True], ids=["command", "reset"])
def test_erase_aborts_multiplication_at_any_cycle(sm2, by_reset):
    for cycles in [0, 1, 2, *range(900, 940, 3)]:
        sm2.start_command(Command.POINT_MULTIPLY, k=SCALARS["dense"], x1=G[0], y1=G[1])
        sm2.model.tick(cycles)
        if by_reset:
            sm2.model.reset()
        else:
            sm2.start_command(Command.ERASE)
        assert sm2.wait_until_idle() < 300
        assert sm2.run_command(Command.ADD_P)[:3] == (SM2Outcome.OK, 0, 0)
        assert sm2.run_command(Command.POINT_MULTIPLY, x1=G[0], y1=G[1]).outcome == SM2Outcome.BAD_SCALAR
    assert run_point_multiply(sm2, 7, G)[:3] == get_expected_response(reference.multiply_point(7))
    assert sm2.run_command(Command.GENERATOR_MULTIPLY)[:3] == get_expected_response(
        reference.multiply_point(7)
    )


def test_gated_clock_is_cycle_equivalent(sm2, name):
    calls = [(Command.MULTIPLY_N, *POINT), (Command.CHECK_POINT, *POINT), (Command.CHECK_POINT, 1, 2)]
    gated = [sm2.run_command(command, x1=x, y1=y) for command, x, y in calls]
    assert testbench.run_commands(SM2Core(CONFIGURATIONS[name]), *calls) == gated
