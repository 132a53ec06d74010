"""Encrypts several blocks with AES-128 at once.

In counter mode no block depends on another, so the blocks of a line are encrypted in parallel, one per lane.
The lanes run in lockstep under one key. They need the same round key in the same cycle, so they share one
key expansion.
"""

import math
from itertools import pairwise
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.aes.field import gf_power
from liteseal.cores.aes.rounds import ROUNDS, derive_next_round_key, double_bytes, finish_round
from liteseal.cores.aes.sbox import sub_bytes
from liteseal.cores.gating import Gated
from liteseal.cores.words import split_value

LATENCY = ROUNDS + 1


class AesLanes(wiring.Component):
    """Parallel AES-128 datapaths that compute one round per cycle and share one key expansion.

    A pass takes `LATENCY` cycles, independent of the data. With one stage, the next pass may start once
    `results` is valid. With more `stages`, the rounds are divided among them and a pass may start every
    `interval` cycles. Byte i of a block or key is bits 8i to 8i+7. Reset clears every register.

    key:     Sampled only in the cycle of `start`.
    start:   Lane mask. Each selected lane loads its entry of `blocks`.
    ready:   Asserting `start` while this is low aborts the latest pass.
    busy:    High from the cycle after `start` until every pass has completed.
    done:    High for the first cycle in which the `results` of a pass are valid.
    results: A lane holds its result at least until that lane is started again.
    """

    def __init__(self, lanes: int = 4, stages: int = 1) -> None:
        if lanes < 1:
            raise ValueError(f"invalid lanes {lanes}: must be at least 1")
        if not 1 <= stages <= ROUNDS:
            raise ValueError(f"invalid stages {stages}: must be 1 to {ROUNDS}")
        self.lanes = lanes
        self.stages = stages
        self.interval = LATENCY if stages == 1 else math.ceil(ROUNDS / stages)
        super().__init__(
            {
                "key": In(128),
                "start": In(lanes),
                "blocks": In(128).array(lanes),
                "ready": Out(1),
                "busy": Out(1),
                "done": Out(1),
                "results": Out(128).array(lanes),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        core = Module()
        # No stage has more rounds than the first, so none is loaded before it has finished.
        bounds = [math.ceil(ROUNDS * index / self.stages) for index in range(self.stages + 1)]
        stages = [_Stage(self.lanes, range(*rounds)) for rounds in pairwise(bounds)]
        load, key, blocks = self.start, self.key, [block ^ self.key for block in self.blocks]
        for index, stage in enumerate(stages):
            core.submodules[f"stage{index}"] = stage
            core.d.comb += [stage.load.eq(load), stage.key.eq(key)]
            core.d.comb += [port.eq(block) for port, block in zip(stage.blocks, blocks, strict=True)]
            load, key, blocks = stage.finishing, stage.next_key, stage.next_states

        first_stage, last_stage = stages[0], stages[-1]
        core.d.comb += self.busy.eq(Cat(stage.running for stage in stages).any())
        if self.stages == 1:
            core.d.comb += self.ready.eq(~self.busy)
            core.d.comb += [
                result.eq(state) for result, state in zip(self.results, last_stage.states, strict=True)
            ]
            core.d.sync += self.done.eq(last_stage.finishing.any() & ~self.start.any())
        else:
            core.d.comb += self.ready.eq(first_stage.running == first_stage.finishing)
            core.d.sync += self.done.eq(last_stage.finishing.any())
            for result, finishing, state in zip(
                self.results, last_stage.finishing, last_stage.next_states, strict=True
            ):
                with core.If(finishing):
                    core.d.sync += result.eq(state)

        m = Module()
        m.submodules.gated = Gated(core, self.start.any() | self.busy | self.done)
        return m


class _Stage(wiring.Component):
    """One round datapath, which the loaded lanes iterate once for each of `rounds`.

    `finishing` is the mask of lanes for which `next_states` and `next_key` are the final iteration's output.
    """

    def __init__(self, lanes: int, rounds: range) -> None:
        self._rounds = rounds
        super().__init__(
            {
                "load": In(lanes),
                "key": In(128),
                "blocks": In(128).array(lanes),
                "running": Out(lanes),
                "finishing": Out(lanes),
                "states": Out(128).array(lanes),
                "next_key": Out(128),
                "next_states": Out(128).array(lanes),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        is_iterative = len(self._rounds) > 1
        # PROMISE: FAIL_STOP - round keys and states are resettable registers, so a reset erases them.
        round_key = Signal(128)
        round_constant = Signal(8, init=gf_power(2, self._rounds[0]))
        last_iteration = Signal(init=not is_iterative)
        last_round = last_iteration if self._rounds.stop == ROUNDS else Const(0)

        m.d.comb += self.finishing.eq(Mux(last_iteration, self.running, 0))
        m.d.comb += self.next_key.eq(derive_next_round_key(m, round_key, round_constant))
        substituted = split_value(sub_bytes(m, Cat(*self.states)), 128)
        for lane, state in enumerate(self.states):
            m.d.comb += self.next_states[lane].eq(
                finish_round(m, substituted[lane], self.next_key, last_round)
            )
            with m.If(self.load[lane]):
                m.d.sync += state.eq(self.blocks[lane])
            if is_iterative:
                with m.Elif(self.running[lane]):
                    m.d.sync += state.eq(self.next_states[lane])

        with m.If(last_iteration):
            m.d.sync += self.running.eq(0)
        if is_iterative:
            m.d.sync += [
                round_key.eq(self.next_key),
                round_constant.eq(double_bytes(m, round_constant)),
                last_iteration.eq(round_constant == gf_power(2, self._rounds[-2])),
            ]
        with m.If(self.load.any()):
            m.d.sync += [
                self.running.eq(self.load),
                round_key.eq(self.key),
                round_constant.eq(round_constant.init),
                last_iteration.eq(last_iteration.init),
            ]
        return m
