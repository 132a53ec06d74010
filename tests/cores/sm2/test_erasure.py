"""After ERASE, no flip-flop and no word of RAM depends on the core's earlier operands."""

import pytest

from liteseal.cores.sm2.core import SM2Core
from liteseal.cores.sm2.instructions import REGISTERS
from liteseal.cores.sm2.interface import Command, Operand
from liteseal.cores.sm2.parameters import CONFIGURATIONS
from liteseal.cores.sm2.program import build_microprogram
from tests.cores.sm2 import reference, testbench


def capture_states(parameters, command, secret):
    """Return the core's whole state in the middle of a multiplication by `secret`, and after ERASE."""
    core = SM2Core(parameters)
    simulator = testbench.create_simulator(core)
    ram = core.processor.datapath.registers
    # Amaranth has no public way to list a design's signals.
    state_elements = [*simulator._design.signal_lca, *(ram[number] for number in range(REGISTERS))]
    labels = build_microprogram(parameters).labels
    midpoint_address = labels["affine"] - 1 if command == Command.POINT_MULTIPLY else labels["comb"]
    snapshots = []

    async def run_testbench(ctx):
        operands = [secret, *reference.multiply_point(secret)]
        await testbench.start_command(ctx, core, command, Operand.K, operands)
        await ctx.tick().until(core.step == midpoint_address)
        snapshots.append([ctx.get(value) for value in state_elements])
        await testbench.start_command(ctx, core, Command.ERASE, Operand.K, [])
        await ctx.tick().until(~core.busy)
        snapshots.append([ctx.get(value) for value in state_elements])

    simulator.add_testbench(run_testbench)
    simulator.run()
    return snapshots


@pytest.mark.slow
@pytest.mark.parametrize("name", CONFIGURATIONS)
@pytest.mark.parametrize("command", ["POINT_MULTIPLY", "GENERATOR_MULTIPLY"])
def test_erase_leaves_no_secret_dependent_state(name, command):
    working_a, erased_a = capture_states(CONFIGURATIONS[name], Command[command], 3**160)
    working_b, erased_b = capture_states(CONFIGURATIONS[name], Command[command], 2 * 7**90)
    assert sum(a != b for a, b in zip(working_a, working_b, strict=True)) > 150
    assert erased_a == erased_b
