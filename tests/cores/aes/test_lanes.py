import random

import pytest
from amaranth.sim import Simulator
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from liteseal.cores.aes.lanes import LATENCY, AesLanes
from liteseal.sim.core_model import CoreModel
from tests.vectors import load_cases

pytestmark = pytest.mark.slow


def encrypt_block(key, block):
    cipher = Cipher(algorithms.AES(key.to_bytes(16, "little")), modes.ECB())
    return int.from_bytes(cipher.encryptor().update(block.to_bytes(16, "little")), "little")


@pytest.fixture(scope="module")
def aes():
    core = AesLanes(2)
    return core, CoreModel(core, optimise=False)


def start_pass(aes, mask, key, blocks):
    core, model = aes
    inputs = [core.start, core.key, *core.blocks]
    for port, value in zip(inputs, [mask, key, *blocks], strict=True):
        model.set(port, value)
    model.tick()
    for port in inputs:
        model.set(port, 0)


def wait_for_results(aes):
    core, model = aes
    assert 1 + model.until(core.busy, 0) == LATENCY
    return [model.get(result) for result in core.results]


def test_nist_vectors_on_every_lane(aes):
    for case in load_cases("aes128-ecb"):
        key, block, expected = (
            int.from_bytes(bytes.fromhex(case[field]), "little")
            for field in ("key", "plaintext", "ciphertext")
        )
        start_pass(aes, 0b11, key, [block, block])
        assert wait_for_results(aes) == [expected, expected], case["name"]


def test_idle_lane_holds_result(aes):
    start_pass(aes, 0b11, 1, [2, 3])
    wait_for_results(aes)
    start_pass(aes, 0b10, 4, [5, 6])
    assert wait_for_results(aes) == [encrypt_block(1, 2), encrypt_block(4, 6)]


@pytest.mark.parametrize("delay", range(LATENCY))
def test_start_aborts_running_pass(aes, delay):
    start_pass(aes, 0b11, 1, [2, 3])
    aes[1].tick(delay)
    start_pass(aes, 0b01, 4, [5, 6])
    assert not aes[1].get(aes[0].done)
    assert wait_for_results(aes)[0] == encrypt_block(4, 5)


def test_reset_erases_idle_lanes(aes):
    core, model = aes
    start_pass(aes, 0b11, 1, [2, 3])
    model.tick(20)
    model.reset()
    assert [model.get(result) for result in core.results] == [0, 0]


@pytest.mark.parametrize("stages, interval", [(4, 3), (10, 1)])
def test_pipeline_accepts_pass_every_interval(stages, interval):
    core, rng = AesLanes(1, stages), random.Random(stages)
    started, finished = [], []

    async def run_testbench(ctx):
        for cycle in range(3 * interval + LATENCY):
            if ctx.get(core.done):
                finished.append((cycle - LATENCY, ctx.get(core.results[0])))
            ctx.set(core.start, len(started) < 3 and ctx.get(core.ready))
            if ctx.get(core.start):
                key, block = rng.getrandbits(128), rng.getrandbits(128)
                ctx.set(core.key, key)
                ctx.set(core.blocks[0], block)
                started.append((cycle, encrypt_block(key, block)))
            await ctx.tick()

    simulator = Simulator(core)
    simulator.add_clock(1e-6)
    simulator.add_testbench(run_testbench)
    simulator.run()
    assert finished == started
    assert [cycle for cycle, _ in started] == [0, interval, 2 * interval] and core.interval == interval
