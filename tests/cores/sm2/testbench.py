"""Drives the SM2 core in Amaranth's simulator, where its clock never stops, as on a board."""

from amaranth.sim import Simulator

from liteseal.cores.sm2.interface import WORDS, Operand, SM2Outcome


def create_simulator(core):
    simulator = Simulator(core)
    simulator.add_clock(1e-6)
    return simulator


async def start_command(ctx, core, command, first_operand, numbers):
    async def send_payload(port, payload):
        ctx.set(port.payload, payload)
        ctx.set(port.valid, 1)
        await ctx.tick().until(port.ready)
        ctx.set(port.valid, 0)
        ctx.set(port.payload, 0)

    if numbers:
        await send_payload(core.select, first_operand)
    for number in numbers:
        for word in reversed(range(WORDS)):
            await send_payload(core.operand, number >> 32 * word)
    await send_payload(core.command, command)


def run_commands(core, *calls):
    """Return (outcome, x, y, cycles) for each (command, x1, y1, ...) of `calls`."""
    responses = []

    async def run_testbench(ctx):
        for command, *numbers in calls:
            await start_command(ctx, core, command, Operand.X1, numbers)
            cycles = result = 0
            while ctx.get(core.busy):
                await ctx.tick()
                cycles += 1
            for _ in range(2 * WORDS):
                await ctx.tick().repeat(2)  # an idle core keeps its result
                result = result << 32 | ctx.get(core.result.payload)
                ctx.set(core.result.ready, 1)
                await ctx.tick()
                ctx.set(core.result.ready, 0)
            responses.append((SM2Outcome(ctx.get(core.outcome)), *divmod(result, 2**256), cycles))

    simulator = create_simulator(core)
    simulator.add_testbench(run_testbench)
    simulator.run()
    return responses
