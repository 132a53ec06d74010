"""Tests the DMA engine with the real SM4 core, on a bus with random wait states and injected errors."""

import itertools
import random

import pytest
from amaranth import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from liteseal.cores.dma.aligners import BURST_WORDS
from liteseal.cores.dma.engine import CORES, DMA, Core, DMAOutcome
from liteseal.cores.port.registers import RegisterPort
from liteseal.cores.sm4.core import SM4
from liteseal.cores.sm4.operations import SM4Operation
from liteseal.sim.core_model import CoreModel

pytestmark = pytest.mark.slow
KEY = b"sixteen byte key"
MEMORY_BYTES = 1024
INCREMENTING = 0b010


class DMASystem(wiring.Component):
    """The engine and one `RegisterPort`, connected as in the SoC."""

    def __init__(self):
        self._dma, self._port = DMA(), RegisterPort(SM4())
        members = {name: member for name, member in self._dma.signature.members.items() if name != "ports"}
        strobes = dict.fromkeys(("write_command", "write_data", "erase"), In(1))
        super().__init__(members | strobes | {"word": In(32), "core_busy": Out(1), "operand": Out(32)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.dma, m.submodules.port = dma, port = self._dma, self._port
        wiring.connect(m, wiring.flipped(self.bus), dma.bus)
        for name in ("start", "core", "source", "words", "store", "destination", "locked"):
            m.d.comb += getattr(dma, name).eq(getattr(self, name))
        for name in ("busy", "done", "outcome"):
            m.d.comb += getattr(self, name).eq(getattr(dma, name))
        dma_port = dma.ports[CORES.index(Core.SM4)]
        for name in ("data_out", "room", "available", "busy", "loaded"):
            m.d.comb += getattr(dma_port, name).eq(getattr(port, name))
        m.d.comb += [
            port.erase.eq(self.erase),
            port.write_command.eq(self.write_command),
            port.command.eq(self.word),
            port.write_data.eq(self.write_data | dma_port.write_data),
            port.data_in.eq(Mux(dma_port.write_data, dma_port.data_in, self.word)),
            port.read_data.eq(dma_port.read_data),
            self.core_busy.eq(port.busy),
            self.operand.eq(dma_port.data_in),
        ]
        return m


class DMABench:
    def __init__(self, gated_clocks=True):
        self.system = DMASystem()
        self.model = CoreModel(self.system, gated_clocks=gated_clocks, optimise=False)

    def pulse_strobe(self, name, word=0):
        self.model.set(self.system.word, word)
        for level in (1, 0):
            self.model.set(getattr(self.system, name), level)
            self.model.tick()

    def prepare_transfer(self, memory, operation=SM4Operation.ECB_ENCRYPT, key=KEY):
        self.memory = bytearray(memory)
        self.model.set(self.system.locked, 0)
        self.pulse_strobe("erase")
        self.model.until(self.system.core_busy, 0)
        self.pulse_strobe("write_command", SM4Operation.KEY.value)
        for offset in range(0, len(key), 4):
            self.pulse_strobe("write_data", int.from_bytes(key[offset : offset + 4], "little"))
        self.pulse_strobe("write_command", operation.value)

    def run_transfer(
        self, source, destination, length, *, core=Core.SM4, waits=None, error_addresses=(), inputs=None
    ):
        """Return the outcome, and log the bus in `accesses`. `inputs` maps cycles to port values."""
        system, model, bus = self.system, self.model, self.system.bus
        waits = waits or itertools.repeat(0)
        job = {"core": core.value, "source": source, "words": length // 4, "start": 1}
        job |= {"store": destination is not None, "destination": destination or 0}
        inputs = {0: job, 1: {"start": 0}} | (inputs or {})
        self.accesses, pending_request, wait_cycles, next_burst_address, burst_length = [], None, 0, None, 0
        for cycle in range(20_000):
            for name, value in inputs.get(cycle, {}).items():
                model.set(getattr(system, name), value)
            if model.get(system.done):
                break
            request = [model.get(port) for port in (bus.adr, bus.we, bus.sel, bus.cti, bus.dat_w)]
            request[-1] *= request[1]
            requesting = model.get(bus.cyc) and model.get(bus.stb)
            assert pending_request is None or (requesting and request == pending_request), (
                "request changed before its response"
            )
            assert next_burst_address is None or (requesting and request[0] == next_burst_address), (
                "burst did not continue"
            )
            if requesting and pending_request is None:
                pending_request, wait_cycles = request, next(waits)
            responding = requesting and wait_cycles == 0
            wait_cycles, burst_length = wait_cycles - 1, burst_length + responding if requesting else 0
            assert burst_length <= BURST_WORDS, "bus held for more than BURST_WORDS accesses"
            bus_error = responding and pending_request[0] in error_addresses
            model.set(bus.ack, responding)
            model.set(bus.err, bus_error)
            model.set(
                bus.dat_r,
                self._access_memory(*pending_request) if responding and not bus_error else 0xDEADBEEF,
            )
            if responding:
                self.accesses.append((cycle, *pending_request[:3]))
                next_burst_address, pending_request = (
                    pending_request[0] + 1 if pending_request[3] == INCREMENTING and not bus_error else None,
                    None,
                )
            model.tick()
        else:
            pytest.fail("the transfer timed out")
        model.set(system.erase, 0)
        model.tick()
        assert [model.get(port) for port in (system.busy, bus.cyc, bus.dat_w, system.operand)] == [0] * 4
        return DMAOutcome(model.get(system.outcome))

    def _access_memory(self, adr, we, sel, _cti, dat_w):
        for lane in range(4):
            if we and sel >> lane & 1:
                self.memory[4 * adr + lane] = dat_w >> 8 * lane & 0xFF
        return int.from_bytes(self.memory[4 * adr : 4 * adr + 4], "little")

    def get_accessed_addresses(self, we):
        return [adr for _, adr, writes, _ in self.accesses if writes == we]


@pytest.fixture(scope="module")
def bench():
    return DMABench()


def encrypt_ecb(text):
    return Cipher(algorithms.SM4(KEY), modes.ECB()).encryptor().update(text)


def generate_wait_states(rng):
    choices = rng.choice([[0], [1], [0, 0, 0, 1, 2], [0, 0, 0, 0, 0, 0, 60]])
    return (rng.choice(choices) for _ in itertools.count())


def list_word_addresses(address, length):
    return sorted({byte // 4 for byte in range(address, address + length)})


def test_unaligned_transfer_accesses_only_buffer_once(bench):
    rng = random.Random(1)
    for source_offset, offset, length in itertools.product(range(4), range(5), (0, 16, 48, 208)):
        memory, source = rng.randbytes(MEMORY_BYTES), 4 * rng.randrange(16) + source_offset
        destination = source if offset == 4 else 512 + 4 * rng.randrange(16) + offset
        bench.prepare_transfer(memory)
        assert (
            bench.run_transfer(source, destination, length, waits=generate_wait_states(rng)) == DMAOutcome.OK
        )
        result = encrypt_ecb(memory[source : source + length])
        assert bench.memory == memory[:destination] + result + memory[destination + length :]
        assert (bench.get_accessed_addresses(0), bench.get_accessed_addresses(1)) == (
            list_word_addresses(source, length),
            list_word_addresses(destination, length),
        )


def test_core_none_writes_zeros_without_reads(bench):
    bench.prepare_transfer(b"\xff" * MEMORY_BYTES)
    assert bench.run_transfer(0, 7, 100, core=Core.NONE) == DMAOutcome.OK
    assert (bench.memory, bench.get_accessed_addresses(0)) == (
        b"\xff" * 7 + bytes(100) + b"\xff" * (MEMORY_BYTES - 107),
        [],
    )


def test_bus_error_ends_transfer(bench):
    rng = random.Random(2)
    for error_address in list_word_addresses(3, 96) + list_word_addresses(513, 96):
        bench.prepare_transfer(bytes(MEMORY_BYTES))
        assert (
            bench.run_transfer(3, 513, 96, waits=generate_wait_states(rng), error_addresses=[error_address])
            == DMAOutcome.BUS_ERROR
        )
        assert [adr for _, adr, *_ in bench.accesses].index(error_address) == len(bench.accesses) - 1
        assert (encrypt_ecb(bytes(96))).startswith(bench.memory[513:609].rstrip(b"\0"))


@pytest.mark.parametrize(
    ("port", "outcome"), [("locked", DMAOutcome.LOCKED), ("erase", DMAOutcome.CORE_FAULT)]
)
def test_lock_or_erase_aborts_within_one_burst(bench, port, outcome):
    for abort_cycle in range(2, 150):
        bench.prepare_transfer(bytes(MEMORY_BYTES))
        inputs = {abort_cycle: {port: 1}, abort_cycle + 1: {"erase": 0}}
        assert bench.run_transfer(0, 512, 256, waits=itertools.repeat(1), inputs=inputs) == outcome
        # An erasure takes four cycles to reach the engine.
        assert sum(cycle > abort_cycle + 4 for cycle, *_ in bench.accesses) <= BURST_WORDS


@pytest.mark.parametrize(
    ("core", "operation", "destination", "length"),
    [
        pytest.param(Core.SM3, SM4Operation.CTR, 512, 64, id="absent core"),
        pytest.param(Core.SM4, SM4Operation.HASH, 512, 64, id="no results"),
        pytest.param(Core.SM4, SM4Operation.CTR, None, 512, id="results not consumed"),
        pytest.param(Core.SM4, SM4Operation.CTR, 512, 24, id="partial block"),
        pytest.param(Core.SM4, SM4Operation.DIGEST, None, 64, id="no operands"),
    ],
)
def test_stalled_transfer_reports_core_fault(bench, core, operation, destination, length):
    bench.prepare_transfer(bytes(MEMORY_BYTES), operation)
    assert bench.run_transfer(0, destination, length, core=core) == DMAOutcome.CORE_FAULT


def test_start_ignored_while_busy(bench):
    bench.prepare_transfer(bytes(MEMORY_BYTES))
    second_start = {30: {"start": 1, "destination": 0, "core": Core.NONE.value}, 31: {"start": 0}}
    assert bench.run_transfer(0, 512, 128, inputs=second_start) == DMAOutcome.OK
    assert bench.memory[:640] == bytes(512) + encrypt_ecb(bytes(128))


@pytest.mark.parametrize("operation", [SM4Operation.GCM_ENCRYPT, SM4Operation.CBC_ENCRYPT])
def test_access_trace_independent_of_key_and_data(bench, operation):
    logs = []
    for memory in (bytes(MEMORY_BYTES), b"\xff" * MEMORY_BYTES, random.Random(3).randbytes(MEMORY_BYTES)):
        bench.prepare_transfer(memory, operation, key=memory[:16])
        assert bench.run_transfer(1, 514, 256, waits=itertools.repeat(1)) == DMAOutcome.OK
        logs.append(bench.accesses)
    assert logs[0] == logs[1] == logs[2]


def test_gated_clock_is_cycle_equivalent(bench):
    def run_random_transfers(dma_bench):
        rng = random.Random(4)
        for _ in range(40):
            dma_bench.prepare_transfer(
                rng.randbytes(MEMORY_BYTES), rng.choice([SM4Operation.CTR, SM4Operation.GCM_DECRYPT])
            )
            dma_bench.model.tick(rng.randrange(40))
            options = {
                "core": rng.choice([*Core, Core.SM4, Core.SM4]),
                "error_addresses": [rng.randrange(256)],
            }
            arguments = rng.randrange(256), rng.choice([None, 512, 515]), 8 * rng.randrange(20)
            yield (
                dma_bench.run_transfer(*arguments, waits=generate_wait_states(rng), **options),
                dma_bench.accesses,
                dma_bench.memory,
            )

    gated = list(run_random_transfers(bench))
    assert len({outcome for outcome, *_ in gated}) == 3
    assert gated == list(run_random_transfers(DMABench(gated_clocks=False)))
