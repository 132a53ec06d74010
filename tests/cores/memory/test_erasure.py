"""Checks in Amaranth's simulator that the lock erases every register and memory that holds a secret."""

import pytest
from amaranth import Fragment, Value
from amaranth.hdl import MemoryInstance
from amaranth.sim import Simulator

from liteseal.cores.memory.layout import Layout
from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.cores.memory.path import MemoryPath

pytestmark = pytest.mark.slow

SMALL = MemoryParameters(
    Layout(2048, tree=False),
    port_bits=64,
    cache_bytes=128,
    ways=1,
    lanes=2,
    digit_bits=32,
    tag_cache_bytes=0,
    correction=True,
)
SECRET_SUBMODULES = {"keys", "gcm", "reseal", "write_buffer"}


def iter_secret_storage(fragment, path=()):
    """Yield (name, value) of every wide register and writable memory row in submodules that hold secrets."""
    if SECRET_SUBMODULES & set(path):
        name = ".".join(map(str, path))
        if isinstance(fragment, MemoryInstance) and fragment._write_ports:
            yield from ((name, fragment._data[row]) for row in range(fragment._data.depth))
        for statement in fragment.statements.get("sync", ()):
            yield from (
                (f"{name}.{signal.name}", signal) for signal in statement._lhs_signals() if len(signal) >= 32
            )
    for child, name, _ in fragment.subfragments:
        yield from iter_secret_storage(child, (*path, name))


def test_lock_erases_all_secrets():
    path = MemoryPath(SMALL)
    design = Fragment.get(path, None)
    watched, bus, dram = list(iter_secret_storage(design)), path.bus, path.dram
    unmatched = SECRET_SUBMODULES - {part for name, _ in watched for part in name.split(".")}
    assert not unmatched, f"no storage found in submodules {sorted(unmatched)}"
    used = set()

    async def run_corrupt_dram(ctx):
        ctx.set(dram.cmd.ready, 1)
        ctx.set(dram.wdata.ready, 1)
        ctx.set(dram.rdata.data, 0xBAD)
        async for _, _, valid, write in ctx.tick().sample(dram.cmd.valid, dram.cmd.we):
            ctx.set(dram.rdata.valid, valid and not write)

    def find_nonzero_storage(ctx):
        return {name for name, value in watched if ctx.get(Value.cast(value))}

    async def store_word(ctx, line):
        for signal, value in (
            (bus.adr, line * 16),
            (bus.dat_w, 0xC0FFEE),
            (bus.sel, 15),
            (bus.we, 1),
            (bus.stb, 1),
        ):
            ctx.set(signal, value)
        ctx.set(bus.cyc, 1)
        while not ctx.get(bus.ack):
            used.update(find_nonzero_storage(ctx))
            await ctx.tick()
        await ctx.tick()
        ctx.set(bus.cyc, 0)

    async def run_testbench(ctx):
        ctx.set(path.entropy.valid, 1)
        ctx.set(path.entropy.payload, 0x600DCAFE)
        await ctx.tick().until(path.ready)
        await store_word(ctx, 0)
        await store_word(ctx, 2)
        for part in (
            "keys.key",
            "round_key",
            "powers",
            "sum",
            "operands",
            "products",
            "splitter",
            "write_buffer",
        ):
            assert any(part in name for name in used), part
        await store_word(ctx, 0)
        assert ctx.get(path.locked)
        for part in ("corrector.candidate", "corrector.pad_buffer"):
            assert any(part in name for name in used), part
        await ctx.tick().repeat(20)
        assert find_nonzero_storage(ctx) == set()

    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_process(run_corrupt_dram)
    simulator.add_testbench(run_testbench)
    simulator.run()
