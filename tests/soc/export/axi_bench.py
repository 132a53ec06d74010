"""cocotb testbench: an exported memory between cocotbext-axi's master and slave."""

import logging
import os
import random

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge, gather, with_timeout
from cocotbext.axi import AxiBurstType, AxiBus, AxiMaster, AxiProt, AxiResp, AxiSlave
from cocotbext.axi.axi_channels import AxiBTransaction, AxiRTransaction

USABLE_BYTES, ROUNDS = int(os.environ["USABLE"]), int(os.environ["ROUNDS"])
# One address range per master. Ranges that are 512 bytes apart map to the same cache set.
ADDRESS_RANGES = [
    range(start, start + 192) for start in (0, 0x200, 0xFA0, 0x8000, 0x1_0200, USABLE_BYTES - 192)
]
TIMEOUT = {"timeout_time": 120_000 * ROUNDS, "timeout_unit": "step"}
PAYLOADS = {
    "s_axi_r": ("id", "data", "resp", "last"),
    "s_axi_b": ("id", "resp"),
    "m_axi_ar": ("addr", "len"),
    "m_axi_aw": ("addr", "len"),
    "m_axi_w": ("data", "strb", "last"),
}


class Dram:
    """DRAM model with random per-beat latency, so that reads and writes are reordered where possible."""

    def __init__(self, clock):
        self.clock, self.bytes, self.failing = clock, bytearray(2 * USABLE_BYTES), False

    async def _insert_random_delay(self):
        if random.random() < 0.1:
            await ClockCycles(self.clock, random.randrange(1, 20))

    async def read(self, address, length):
        await self._insert_random_delay()
        if self.failing:
            raise OSError("injected SLVERR")
        return bytes(self.bytes[address : address + length])

    async def write(self, address, data):
        await self._insert_random_delay()
        self.bytes[address : address + len(data)] = data


class Bench:
    def __init__(self, dut):
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.CRITICAL)
        self.dut, self.dram, self.max_burst_length = dut, Dram(dut.clk), 0
        self.master = AxiMaster(AxiBus.from_prefix(dut, "s_axi"), dut.clk, dut.rst)
        self.slave = AxiSlave(AxiBus.from_prefix(dut, "m_axi"), dut.clk, dut.rst, target=self.dram)
        for endpoint in (self.master, self.slave):
            for name in ("aw", "w", "b", "ar", "r"):
                side = endpoint.read_if if name in ("ar", "r") else endpoint.write_if
                getattr(side, f"{name}_channel").set_pause_generator(generate_pauses())
        cocotb.start_soon(Clock(dut.clk, 2, "step").start())
        cocotb.start_soon(self._monitor_protocol())

    async def start(self, *, with_key=True):
        dut, self.memory = self.dut, bytearray(USABLE_BYTES)
        dut.rst.value, dut.flush.value, dut.entropy__valid.value = 1, 0, 0
        await ClockCycles(dut.clk, 3)
        dut.rst.value, self.dram.failing = 0, False
        await ClockCycles(dut.clk, 1)
        while with_key and not dut.ready.value:
            dut.entropy__valid.value, dut.entropy__payload.value = 1, random.getrandbits(32)
            await ClockCycles(dut.clk, 1)

    async def _monitor_protocol(self):
        """Check that valid payloads are stable until accepted, and that no write starts after the lock."""
        dut, stalled, was_locked = self.dut, {}, False
        channels = {
            prefix: [getattr(dut, prefix + name) for name in ("valid", "ready", *names)]
            for prefix, names in PAYLOADS.items()
        }
        while True:
            await RisingEdge(dut.clk)
            for prefix, (valid, ready, *payload) in channels.items():
                current = [int(signal.value) for signal in payload] if valid.value else None
                previous = stalled.pop(prefix, None)
                if dut.rst.value or not (current or previous):
                    continue
                assert previous in (None, current), f"{prefix} changed while stalled"
                if prefix == "m_axi_aw":
                    assert previous or not was_locked, "a write started after the lock"
                    self.max_burst_length = max(self.max_burst_length, current[1] + 1)
                if not ready.value:
                    stalled[prefix] = current
            was_locked = bool(dut.locked.value)

    async def flush(self):
        self.dut.flush.value = 1
        await ClockCycles(self.dut.clk, 1)
        self.dut.flush.value = 0
        await ClockCycles(self.dut.clk, 1)
        while self.dut.busy.value:
            await ClockCycles(self.dut.clk, 1)

    async def write(self, address, data, **options):
        result = await with_timeout(self.master.write(address, data, **options), 40_000, "step")
        if result.resp == AxiResp.OKAY:
            self.memory[address : address + len(data)] = data
        return result.resp

    async def read(self, address, length, **options):
        return await with_timeout(self.master.read(address, length, **options), 40_000, "step")

    async def issue_random_burst(self, address_range):
        """Issue a random burst. Check that no byte is wrong, and that an error implies the lock."""
        address = random.choice(address_range)
        length, size = (
            random.randrange(1, min(address_range.stop - address, 80) + 1),
            random.choice([0, 1, 2, 2, 2]),
        )
        was_locked = bool(self.dut.locked.value)
        if random.random() < 0.5:
            response = await self.write(address, random.randbytes(length), size=size)
        else:
            result, expected = await self.read(address, length, size=size), self.memory[address:][:length]
            response = result.resp
            assert result.data == expected or response == AxiResp.SLVERR
            assert all(
                actual in (0, expected_byte)
                for actual, expected_byte in zip(result.data, expected, strict=True)
            )
            assert not (was_locked and any(result.data))
        assert response == AxiResp.SLVERR or not was_locked
        assert response == AxiResp.OKAY or self.dut.locked.value
        return response

    async def generate_traffic(self, access_count):
        async def run_master(address_range):
            for _ in range(access_count):
                # A write that fails partway leaves the range undefined, so only one more access follows.
                if await self.issue_random_burst(address_range) != AxiResp.OKAY:
                    await self.issue_random_burst(address_range)
                    return

        await gather(*(run_master(address_range) for address_range in ADDRESS_RANGES))

    async def fill_memory(self):
        for address_range in ADDRESS_RANGES[:3]:
            assert await self.write(address_range.start, random.randbytes(64)) == AxiResp.OKAY
        await self.flush()


def generate_pauses():
    while True:
        probability = random.choice([0, 0, 0.3, 0.8])
        yield from (random.random() < probability for _ in range(50))


@cocotb.test(**TIMEOUT)
async def bursts_under_back_pressure(dut):
    bench = Bench(dut)
    await bench.start()
    for _ in range(ROUNDS):
        await bench.generate_traffic(5)
        await bench.flush()
    for address_range in ADDRESS_RANGES:
        assert (await bench.read(address_range.start, len(address_range))).data == bench.memory[
            address_range.start : address_range.stop
        ]
    assert not dut.locked.value and not dut.dram_error.value and bench.max_burst_length > 1
    chunks = {
        bytes(bench.memory[offset : offset + 8])
        for address_range in ADDRESS_RANGES
        for offset in address_range[::8]
    }
    # A chunk that is mostly zeros may match by chance, where ciphertext borders on unwritten DRAM.
    plaintext_chunks = [chunk for chunk in chunks if chunk.count(0) <= 2]
    assert len(plaintext_chunks) > 20 and not any(chunk in bench.dram.bytes for chunk in plaintext_chunks)


@cocotb.test(**TIMEOUT)
async def burst_types_and_error_responses(dut):
    bench, line = Bench(dut), random.randbytes(64)
    await bench.start(with_key=False)
    assert (await bench.read(0, 8)).resp == AxiResp.SLVERR
    await bench.start()
    await bench.write(64, line)
    for length, size in ((8, 2), (32, 2), (64, 2), (16, 1), (8, 0)):
        wrapped = await bench.read(68, length, burst=AxiBurstType.WRAP, size=size)
        assert wrapped.data == line[4:length] + line[:4]
    await bench.write(136, line[:16], burst=AxiBurstType.WRAP)
    await bench.write(144, line[16:32], burst=AxiBurstType.FIXED)
    assert (await bench.read(128, 24)).data == line[8:16] + line[:8] + line[28:32] + bytes(4)
    assert (await bench.read(64, 12, burst=AxiBurstType.FIXED)).data == 3 * line[:4]

    assert await bench.write(64, bytes(12), burst=AxiBurstType.WRAP) == AxiResp.SLVERR
    assert await bench.write(USABLE_BYTES, line) == AxiResp.SLVERR
    for result in (await bench.read(64, 12, burst=AxiBurstType.WRAP), await bench.read(USABLE_BYTES, 12)):
        assert (result.resp, result.data) == (AxiResp.SLVERR, bytes(12))
    assert (await bench.read(64, 64)).data == line and not dut.locked.value

    await bench.flush()
    bench.dram.bytes[64:128] = line
    assert (await bench.read(64, 4, prot=AxiProt.INSTRUCTION)).resp == AxiResp.SLVERR
    assert (int(dut.violation__address.value), int(dut.violation__access.value)) == (64, 1)


async def spoof_line(bench, _):
    bench.dram.bytes[:64] = random.randbytes(64)


async def replay_snapshot(bench, snapshot):
    bench.dram.bytes[:] = snapshot


async def inject_read_errors(bench, _):
    bench.dram.failing = True


async def inject_spurious_responses(bench, _):
    for _ in range(3):
        await bench.slave.read_if.r_channel.send(
            AxiRTransaction(rdata=random.getrandbits(32), rlast=1, rid=1)
        )
        await bench.slave.write_if.b_channel.send(AxiBTransaction(bid=1))


@cocotb.test(**TIMEOUT)
async def malicious_controller_is_detected(dut):
    bench = Bench(dut)
    for attack in ROUNDS * [spoof_line, replay_snapshot, inject_read_errors, inject_spurious_responses]:
        await bench.start()
        await bench.fill_memory()
        snapshot = bytes(bench.dram.bytes)
        await bench.fill_memory()
        traffic = cocotb.start_soon(bench.generate_traffic(3))
        await ClockCycles(dut.clk, random.randrange(1, 400))
        attackers = [cocotb.start_soon(attack(bench, snapshot))]
        await traffic
        if not dut.locked.value:
            await bench.flush()
            # The traffic may have overwritten the tampered data.
            attackers.append(cocotb.start_soon(attack(bench, snapshot)))
        assert (await bench.read(0, 64)).resp == AxiResp.SLVERR, attack.__name__
        assert dut.locked.value and (dut.dram_error.value or attack is not inject_read_errors)
        await bench.generate_traffic(1)
        await bench.flush()
        # An attacker with pending responses would corrupt the next round's fill.
        for attacker in attackers:
            attacker.cancel()
