"""Other cores' ports and the plain window, between a mock cache and a mock LiteDRAM."""

import random
from collections import deque
from types import SimpleNamespace

import pytest
from litedram.common import LiteDRAMNativePort
from litex.soc.interconnect import wishbone
from migen import Signal, passive, run_simulation

from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.soc.dram_ports import DramPorts
from liteseal.support.errors import InputError
from liteseal.support.sizes import KIB, MIB

CONFIG = SoCConfig(dram_bytes=8 * MIB, plain_window_bytes=MIB)
WINDOW_START, DATA_END = CONFIG.plain_window.start, CONFIG.layout.data_bytes
POISON = 0xBAD0_BAD0


class Bench:
    """One port of width `bits`. The line at `tampered` gets a bus error and, if `locks`, locks the engine."""

    def __init__(self, bits, tampered=None, locks=True):
        self.locks = locks
        self.size, self.tampered, self.random = bits // 8, tampered, random.Random(bits)
        self.sealed, self.plain, self.received, self.commands = {}, {}, [], []
        self.crossbar = SimpleNamespace(masters=[], get_port=self.get_port)
        self.memory = SimpleNamespace(
            bus=wishbone.Interface(), fetch=Signal(), ready=Signal(reset=1), violation=Signal()
        )
        self.port = self.get_port()
        self.ports = DramPorts(CONFIG, self.crossbar)
        self.bus, self.fetch = self.ports.connect_memory(self.memory)

    def get_port(self):
        address_bits = (2 * CONFIG.dram_bytes // self.size - 1).bit_length()
        self.crossbar.masters.append(LiteDRAMNativePort("both", address_bits, 8 * self.size))
        return self.crossbar.masters[-1]

    def run(self, *processes):
        drams = [self.run_dram_model(port) for port in self.crossbar.masters]
        run_simulation(self.ports, [*processes, self.run_cache_model(), self.monitor_read_data(), *drams])

    @passive
    def run_cache_model(self):
        bus = self.memory.bus
        while True:
            yield
            if not (yield bus.cyc) or not (yield bus.stb):
                continue
            offset = 4 * (yield bus.adr) % CONFIG.dram_bytes
            if offset // 64 * 64 == self.tampered or (yield self.memory.violation):
                yield [self.memory.violation.eq(self.locks), bus.err.eq(1), bus.dat_r.eq(POISON)]
            elif (yield bus.we):
                write_memory(self.sealed, offset, 4, (yield bus.dat_w), (yield bus.sel))
            else:
                yield bus.dat_r.eq(read_memory(self.sealed, offset, 4))
            yield bus.ack.eq(1)
            yield
            yield [bus.ack.eq(0), bus.err.eq(0)]

    @passive
    def run_dram_model(self, port):
        """Model LiteDRAM: transfer data after random delays, and drive other ports' data in between."""
        queue = deque()
        while True:
            if (yield port.wdata.ready):
                write_memory(
                    self.plain, queue.popleft()[1], self.size, (yield port.wdata.data), (yield port.wdata.we)
                )
            transfer = queue and self.random.random() < 0.5
            yield [port.wdata.ready.eq(bool(transfer and queue[0][0])), port.rdata.valid.eq(0)]
            yield port.rdata.data.eq(POISON)
            if transfer and not queue[0][0]:
                yield [
                    port.rdata.valid.eq(1),
                    port.rdata.data.eq(read_memory(self.plain, queue.popleft()[1], self.size)),
                ]
            if (yield port.cmd.valid) and (yield port.cmd.ready):
                queue.append(((yield port.cmd.we), self.size * (yield port.cmd.addr)))
                self.commands.append((queue[-1][1], (yield self.memory.violation)))
            yield port.cmd.ready.eq(self.random.random() < 0.7)
            yield

    @passive
    def monitor_read_data(self):
        while True:
            data = yield self.port.rdata.data
            if (yield self.port.rdata.valid):
                assert not (yield self.memory.violation)
                self.received.append(data)
            else:
                assert data == 0
            yield

    def send_command(self, offset, write=False):
        cmd = self.port.cmd
        yield from send_payload(cmd, cmd.addr.eq(offset // self.size), cmd.we.eq(write))

    def send_write_data(self, data, mask):
        wdata = self.port.wdata
        yield from send_payload(wdata, wdata.data.eq(data), wdata.we.eq(mask))

    def access_bus(self, offset, data=None, mask=0xF):
        """Access `offset` from the main bus. Return the data, or None after a bus error."""
        bus = self.bus
        yield [
            bus.adr.eq((MAIN_RAM_BASE + offset) // 4),
            bus.we.eq(data is not None),
            bus.dat_w.eq(data or 0),
        ]
        yield [bus.cyc.eq(1), bus.stb.eq(1), bus.sel.eq(mask)]
        yield
        for _ in range(500):
            if (yield bus.ack):
                result = None if (yield bus.err) else (yield bus.dat_r)
                yield [bus.cyc.eq(0), bus.stb.eq(0)]
                yield
                return result
            yield
        raise AssertionError("bus timeout: no ACK within 500 cycles")


def read_memory(memory, offset, size):
    return int.from_bytes(bytes(memory.get(offset + index, 0) for index in range(size)), "little")


def write_memory(memory, offset, size, data, mask):
    memory.update({offset + index: data >> 8 * index & 0xFF for index in range(size) if mask >> index & 1})


def send_payload(channel, *payload):
    yield [channel.valid.eq(1), *payload]
    yield
    for _ in range(500):
        if (yield channel.ready):
            break
        yield
    yield channel.valid.eq(0)


def wait_cycles(cycles):
    for _ in range(cycles):
        yield


@pytest.mark.slow
@pytest.mark.parametrize("bits", [8, 16, 32, 128, 512])
def test_port_reads_are_ordered_and_coherent(bits):
    bench, rng, model, expected = Bench(bits), random.Random(1), {}, []
    offsets = [0, 60, DATA_END - 4, WINDOW_START, CONFIG.dram_bytes - 4]

    def drive_traffic():
        for _ in range(40):
            offset, operation = rng.choice(offsets), rng.choice(["read", "read", "write", "store", "load"])
            word = offset + rng.randrange(4) & -bench.size
            if operation == "write":
                data, mask = rng.getrandbits(bits), rng.getrandbits(bench.size) | 1
                write_memory(model, word, bench.size, data, mask)
                yield from bench.send_command(word, write=True)
                yield from bench.send_write_data(data, mask)
            if operation in ("read", "write"):
                expected.append(read_memory(model, word, bench.size))
                yield from bench.send_command(word)
                continue
            for _ in range(500):
                if len(bench.received) < len(expected):
                    yield
            if operation == "store":
                data, mask = rng.getrandbits(32), rng.getrandbits(4)
                write_memory(model, offset, 4, data, mask)
                yield from bench.access_bus(offset, data, mask)
            else:
                assert (yield from bench.access_bus(offset)) == read_memory(model, offset, 4)
        yield from wait_cycles(150)

    bench.run(drive_traffic())
    assert bench.received == expected and any(expected)
    assert bench.sealed | bench.plain == model
    assert max(bench.sealed) < DATA_END and min(bench.plain) >= WINDOW_START


def test_read_after_write_returns_new_data():
    bench = Bench(16)

    def send_commands():
        for write in (False, True, False):
            yield from bench.send_command(2, write)
        yield from wait_cycles(120)

    bench.run(send_commands(), bench.send_write_data(0x1234, 3))
    assert bench.received == [0, 0x1234]


@pytest.mark.parametrize("delay", [0, 3, 30])
def test_late_write_data_stays_with_its_command(delay):
    bench = Bench(16)
    writes = {WINDOW_START: 0x1111, 0: 0x5EC2, WINDOW_START + 2: 0x2222, 2: 0x5EC3}

    def send_commands():
        for offset in writes:
            yield from bench.send_command(offset, write=True)

    def send_data():
        yield from wait_cycles(delay)
        for data in writes.values():
            yield from bench.send_write_data(data, 3)
        yield from wait_cycles(20)

    bench.run(send_commands(), send_data())
    assert (read_memory(bench.plain, WINDOW_START, 4), len(bench.plain)) == (0x2222_1111, 4)
    assert read_memory(bench.sealed, 0, 4) == 0x5EC3_5EC2


def test_tampered_line_stops_port_and_window():
    bench = Bench(16, tampered=64)
    bench.sealed[62] = 7

    def drive_traffic():
        for offset in (62, 64, WINDOW_START):
            yield from bench.send_command(offset)
        assert (yield bench.ports.stopped.status) == 1
        assert (yield from bench.access_bus(WINDOW_START)) is None
        assert (yield from bench.access_bus(WINDOW_START, 1)) is None

    bench.run(drive_traffic())
    assert (bench.received, bench.commands) == ([7], [])


def test_bus_error_stops_port_before_lock():
    bench = Bench(16, tampered=64, locks=False)

    def drive_traffic():
        yield from bench.send_command(64)
        yield from wait_cycles(20)
        assert (yield bench.ports.stopped.status) == 1

    bench.run(drive_traffic())
    assert bench.received == []


@pytest.mark.parametrize("delay", range(8))
def test_lock_during_window_access_does_not_hang(delay):
    bench = Bench(8)

    def trigger_lock():
        yield from wait_cycles(delay)
        yield bench.memory.violation.eq(1)

    bench.run(trigger_lock(), bench.access_bus(WINDOW_START, 1))
    assert not any(locked for _, locked in bench.commands)


@pytest.mark.parametrize(
    "offset", [DATA_END, CONFIG.layout.tags_offset, WINDOW_START - 2, CONFIG.dram_bytes + WINDOW_START]
)
def test_out_of_range_port_stops_without_lock(offset):
    bench = Bench(16)

    def drive_traffic():
        yield [bench.port.wdata.valid.eq(1), bench.port.wdata.we.eq(3)]
        yield from bench.send_command(offset, write=True)
        assert (yield from bench.access_bus(0)) == 0
        assert (yield bench.ports.stopped.status) == 1
        yield from wait_cycles(10)

    bench.run(drive_traffic())
    assert not bench.sealed and not bench.commands


def test_port_waits_for_key():
    bench = Bench(16)

    def drive_traffic():
        yield bench.memory.ready.eq(0)
        yield from bench.send_command(0)
        yield from wait_cycles(20)
        assert not bench.received
        yield bench.memory.ready.eq(1)
        yield from wait_cycles(20)

    bench.run(drive_traffic())
    assert bench.received == [0]


def test_fetch_from_window_gets_bus_error():
    bench = Bench(16)

    def drive_traffic():
        yield bench.fetch.eq(1)
        assert (yield from bench.access_bus(WINDOW_START)) is None
        assert (yield from bench.access_bus(0)) == 0 and (yield bench.memory.fetch)

    bench.run(drive_traffic())


@pytest.mark.parametrize("dram", [8 * MIB, 32 * MIB, 1024 * MIB])
@pytest.mark.parametrize("options", [{}, {"tag_bits": 64}, {"minor_bits": 14, "timestamp_bytes": KIB}])
def test_window_is_above_protected_layout(dram, options):
    for size in (64 * KIB, MIB, dram // 2):
        config = SoCConfig(dram_bytes=dram, plain_window_bytes=size, **options)
        assert config.layout.end <= config.plain_window.start == dram - size


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"plain_window_bytes": 3 * MIB}, "power of two"),
        ({"plain_window_bytes": 32 * MIB}, "half of the DRAM"),
        ({"plain_window_bytes": 8 * MIB, "protected_bytes": 24 * MIB}, "beside tags and timestamps"),
        ({"plain_window_bytes": MIB, "stock": True, "protection": False}, "stock"),
    ],
)
def test_invalid_window_size_is_rejected(options, cause):
    with pytest.raises(InputError, match=cause):
        SoCConfig(**options)
