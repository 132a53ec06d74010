"""Renders the manual's timing diagrams by tracing the memory path in Amaranth's simulator.

Each column is a clock cycle. The design is the default one with a small memory. Its DRAM accepts a command in
every cycle and responds `LATENCY` cycles later, so the diagrams show the path's delays, not a DRAM chip's.
"""

from collections import deque
from typing import Any

from amaranth.sim import Simulator

from liteseal.cores.memory.layout import LINE_BYTES, Layout
from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.cores.memory.path import MemoryPath
from liteseal.support.sizes import KIB

LATENCY = 6
PARAMETERS = MemoryParameters(Layout(192 * KIB))
_ROWS = ("bus", "DRAM command", "DRAM data", "pads ready", "cipher", "gate shut")
_BEAT_BYTES = PARAMETERS.port_bits // 8
# Lines this far apart share a set of the cache.
_WAY_BYTES = PARAMETERS.cache_bytes // PARAMETERS.ways


class _Recorder:
    """Models the bus master and DRAM, and records a letter for each row in each cycle."""

    def __init__(self) -> None:
        self.path = MemoryPath(PARAMETERS)
        self.diagrams: list[str] = []
        self._columns: list[str] = []
        self._beats: dict[int, int] = {}
        # For each of the last `LATENCY` cycles, the requested beat and whether it is a write.
        self._pending: deque[tuple[int, bool] | None] = deque([None] * LATENCY)

    async def run_testbench(self, ctx: Any) -> None:
        path = self.path
        ctx.set(path.entropy.valid, 1)
        ctx.set(path.entropy.payload, 1)
        ctx.set(path.dram.cmd.ready, 1)
        await ctx.tick().until(path.ready)
        for line in range(2):
            await self._record_access(ctx, line * LINE_BYTES, write=True)
        ctx.set(path.flush, 1)
        await self._step_cycle(ctx)
        ctx.set(path.flush, 0)
        await self._wait_until_idle(ctx)

        self.diagrams.append(await self._record_access(ctx, 0))
        self.diagrams.insert(0, await self._record_access(ctx, LINE_BYTES))
        await self._record_access(ctx, LINE_BYTES, write=True)
        for way in range(1, PARAMETERS.ways):
            await self._record_access(ctx, way * _WAY_BYTES + LINE_BYTES)
        # The line before brings the timestamp block and the tag on chip.
        await self._record_access(ctx, PARAMETERS.cache_bytes)
        self.diagrams.append(await self._record_access(ctx, PARAMETERS.cache_bytes + LINE_BYTES))

    async def _record_access(self, ctx: Any, address: int, *, write: bool = False) -> str:
        """Access `address`, wait until the path is idle, and return the diagram."""
        bus, self._columns = self.path.bus, []
        for signal, value in (
            (bus.adr, address // 4),
            (bus.we, write),
            (bus.sel, 15),
            (bus.stb, 1),
            (bus.cyc, 1),
        ):
            ctx.set(signal, value)
        while not await self._step_cycle(ctx):
            pass
        ctx.set(bus.cyc, 0)
        await self._wait_until_idle(ctx)
        ruler = "".join(f"{cycle:<10}" for cycle in range(0, len(self._columns), 10))
        rows = {"cycle": ruler} | dict(
            zip(_ROWS, map("".join, zip(*self._columns, strict=True)), strict=True)
        )
        return "\n".join(f"{name:<13}{row}".rstrip() for name, row in rows.items())

    async def _wait_until_idle(self, ctx: Any) -> None:
        while ctx.get(self.path.busy):
            await self._step_cycle(ctx)

    async def _step_cycle(self, ctx: Any) -> bool:
        """Simulate and record one cycle. Return whether the bus cycle was acknowledged."""
        path, dram, due_beat = self.path, self.path.dram, self._pending.popleft()
        ctx.set(dram.rdata.valid, bool(due_beat and not due_beat[1]))
        ctx.set(dram.wdata.ready, bool(due_beat and due_beat[1]))
        if due_beat and due_beat[1]:
            self._beats[due_beat[0]] = ctx.get(dram.wdata.data)
        elif due_beat:
            ctx.set(dram.rdata.data, self._beats.get(due_beat[0], 0))
        command = (ctx.get(dram.cmd.addr), bool(ctx.get(dram.cmd.we))) if ctx.get(dram.cmd.valid) else None
        self._pending.append(command)

        acknowledged = bool(ctx.get(path.bus.ack))
        assert not ctx.get(path.bus.err)
        letters = (
            "A" if acknowledged else "=" if ctx.get(path.bus.cyc) else ".",
            _get_beat_letter(command),
            _get_beat_letter(due_beat),
            "=" if ctx.get(path.backend.gcm.cipher.pads.valid) else ".",
            self._get_cipher_letter(ctx),
            "=" if ctx.get(path.gate.unverified) else ".",
        )
        self._columns.append("".join(letters))
        await ctx.tick()
        return acknowledged

    def _get_cipher_letter(self, ctx: Any) -> str:
        cipher = self.path.backend.gcm
        if ctx.get(cipher.verdict.valid):
            return "V"
        if not ctx.get(cipher.task.valid):
            return "."
        letter = "b" if ctx.get(cipher.task.payload.location.is_block) else "d"
        return letter.upper() if ctx.get(cipher.task.payload.sealing) else letter


def _get_beat_letter(beat: tuple[int, bool] | None) -> str:
    if beat is None:
        return "."
    offset, layout = beat[0] * _BEAT_BYTES, PARAMETERS.layout
    letter = "d" if offset < layout.data_bytes else "b" if offset < layout.tags_offset else "t"
    return letter.upper() if beat[1] else letter


def render_diagrams() -> list[str]:
    """Return the diagrams of a miss with timestamp and tag on chip, one with neither, and one that evicts."""
    recorder = _Recorder()
    simulator = Simulator(recorder.path)
    simulator.add_clock(1e-6)
    simulator.add_testbench(recorder.run_testbench)
    simulator.run()
    return recorder.diagrams


if __name__ == "__main__":
    print(*render_diagrams(), sep="\n\n")
