"""The memory path in Verilator, with a bus master on one side and a DRAM on the other."""

import ctypes
import enum
import mmap
import random
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from amaranth import Signal, Value

from liteseal.cores.memory.events import Event
from liteseal.cores.memory.interfaces import Access, Cause
from liteseal.cores.memory.parameters import QUARTERS, MemoryParameters
from liteseal.cores.memory.path import MemoryPath
from liteseal.sim.core_model import CoreModel
from liteseal.sim.verilator.model import build_observer
from liteseal.support.errors import LiteSealError

TIMEOUT_CYCLES = 5_000_000


class BenchTimeoutError(LiteSealError):
    """The memory path did not respond within `TIMEOUT_CYCLES`."""


class BenchState(ctypes.Structure):
    """The state shared with bench.cpp."""

    _ACCESS_FIELDS = ("address", "words", "acknowledged", "errors", "write", "fetch", "select")
    ASSERTION_COUNTERS = ("writes_after_lock", "data_without_ack", "data_not_ready")
    _fields_ = (
        ("cycles", ctypes.c_uint64),
        *((name, ctypes.c_uint32) for name in ("stall_percent", "latency", *_ACCESS_FIELDS)),
        ("data", ctypes.c_uint32 * 16),
        *((name, ctypes.c_uint32) for name in ASSERTION_COUNTERS),
    )


class LogEntryKind(enum.IntEnum):
    READ = 0
    WRITE = 1
    SEAL = 2


class LogEntry(ctypes.Structure):
    """A beat that DRAM has served, at `offset`; or a seal, with its `nonce`."""

    _fields_ = (
        ("kind", ctypes.c_uint32),
        ("offset", ctypes.c_uint32),
        ("cycle", ctypes.c_uint64),
        ("nonce", ctypes.c_uint8 * 12),
    )


@dataclass(frozen=True)
class ViolationRecord:
    address: int
    access: Access
    cause: Cause


class MemoryBench(CoreModel):
    """Starts ready, with a key drawn from `seed`. Addresses are byte offsets, and `dram` is writable.

    DRAM responds at least `latency` cycles after a command, and stalls each channel in `stall_percent` of
    the cycles. Every run checks the per-cycle assertions, and raises `LiteSealError` if one has failed.
    """

    def __init__(
        self,
        parameters: MemoryParameters,
        *,
        seed: int = 0,
        stall_percent: int = 0,
        latency: int = 6,
        gated_clocks: bool = True,
    ) -> None:
        self.parameters = parameters
        self.path = path = MemoryPath(parameters, taps=True)
        super().__init__(path, gated_clocks=gated_clocks)
        self.state = BenchState(stall_percent=stall_percent, latency=latency)
        self.dram = mmap.mmap(-1, parameters.port_bits // 8 << parameters.port_address_bits)
        self._entropy = random.Random(seed)
        self._entries = (LogEntry * 256)()

        self._native = native = ctypes.CDLL(str(build_observer([Path(__file__).with_name("bench.cpp")])))
        native.bench_open.restype = ctypes.c_void_p
        dram = ctypes.byref(ctypes.c_char.from_buffer(self.dram))
        model = (self._handle, self._library.core_tick)
        self._bench = ctypes.c_void_p(
            native.bench_open(ctypes.byref(self.state), *model, dram, _to_u64(seed + 1))
        )
        weakref.finalize(self, native.bench_close, self._bench)
        for names, _member, port in path.signature.flatten(path):
            if len(Value.cast(port)):
                storage = self._get_port_storage(port)
                native.bench_wire(
                    self._bench, ".".join(map(str, names)).encode(), storage, _to_u64(len(storage))
                )
        self.restart()

    def _get_port_storage(self, port: Value) -> ctypes.Array[ctypes.c_char]:
        return self._ports[id(Value.cast(port))][1]

    def restart(self, *, with_key: bool = True) -> None:
        """Reset the path and the DRAM controller, but not DRAM's contents. Supply a key if `with_key`."""
        self.abort_access()
        self.reset()
        self._native.bench_reset(self._bench)
        if with_key:
            self.supply_key()

    def save_snapshot(self) -> None:
        """Take a snapshot, valid until a restart. It covers DRAM writes by the path and `tamper_dram`."""
        super().save_snapshot()
        self._native.bench_save(self._bench)

    def restore_snapshot(self) -> None:
        super().restore_snapshot()
        self._native.bench_restore(self._bench)

    def tamper_dram(self, offset: int, data: bytes) -> None:
        self._native.bench_tamper(self._bench, _to_u64(offset), data, _to_u64(len(data)))

    def supply_key(self) -> None:
        entropy = self.path.entropy
        while self.get(entropy.ready):
            self.set(entropy.payload, self._entropy.getrandbits(32))
            self.set(entropy.valid, 1)
            self.run(1)
        self.set(entropy.valid, 0)
        self._wait_until(self.path.ready, 1)

    def run(self, cycles: int, port: Value | None = None, value: int = 1) -> None:
        """Run for `cycles`, or until the current access ends, or until the narrow `port` equals `value`."""
        self.tick(0)
        self._native.bench_run(
            self._bench, _to_u64(cycles), None if port is None else self._get_port_storage(port), value
        )
        for assertion in BenchState.ASSERTION_COUNTERS:
            if getattr(self.state, assertion):
                raise LiteSealError(f"assertion {assertion} failed by cycle {self.state.cycles}")

    def _wait_until(self, port: Signal, value: int) -> None:
        self.run(TIMEOUT_CYCLES, port, value)
        if self.get(port) != value:
            raise BenchTimeoutError(
                f"timeout at cycle {self.state.cycles}: {port.name} did not become {value}"
            )

    def begin_load(self, address: int, size: int = 4, *, fetch: bool = False) -> None:
        """Start a burst of `size` bytes at `address`, which `run` advances and `finish_access` completes."""
        state = self.state
        state.address, state.words, state.acknowledged, state.errors = address, size // 4, 0, 0
        state.write, state.fetch, state.select = False, fetch, 0xF

    def begin_store(self, address: int, data: bytes, select: int = 0xF) -> None:
        """Start storing the whole words of `data` at `address`, each with the byte mask `select`."""
        self.begin_load(address, len(data))
        self.state.write, self.state.select = True, select
        ctypes.memmove(self.state.data, data, len(data))

    @property
    def accessing(self) -> bool:
        return bool(self.state.acknowledged < self.state.words)

    def abort_access(self) -> None:
        """Abort the current access, as a master does when it is reset."""
        self.state.words = self.state.acknowledged

    def finish_access(self) -> bytes | None:
        """Complete the current access. Return its data, or None if any word got a bus error."""
        if self.accessing:
            self.run(TIMEOUT_CYCLES)
        if self.accessing:
            raise BenchTimeoutError(
                f"timeout at cycle {self.state.cycles}: no response for {self.state.address:#x}"
            )
        return None if self.state.errors else bytes(self.state.data)[: 4 * self.state.words]

    def load(self, address: int, size: int = 4, *, fetch: bool = False) -> bytes | None:
        self.begin_load(address, size, fetch=fetch)
        return self.finish_access()

    def store(self, address: int, data: bytes, select: int = 0xF) -> bool:
        self.begin_store(address, data, select)
        return self.finish_access() is not None

    def begin_flush(self) -> None:
        self.set(self.path.flush, 1)
        self.run(1)
        self.set(self.path.flush, 0)

    def wait_until_idle(self) -> None:
        """Wait until any flush and all write-backs have completed."""
        self._wait_until(self.path.busy, 0)

    def flush(self) -> None:
        self.begin_flush()
        self.wait_until_idle()

    def set_dram_logging(self, enabled: bool = True) -> None:
        """Set whether the log also records DRAM beats."""
        self._native.bench_log_dram(self._bench, enabled)

    def drain_log(self) -> Iterator[LogEntry]:
        while count := self._native.bench_take_log(self._bench, self._entries, _to_u64(len(self._entries))):
            yield from [LogEntry.from_buffer_copy(entry) for entry in self._entries[:count]]

    def drain_sealed_nonces(self) -> list[bytes]:
        """Drain the log, and return the nonces of the seals that the cipher has started."""
        return [bytes(entry.nonce) for entry in self.drain_log() if entry.kind == LogEntryKind.SEAL]

    def read_counter(self, event: Event) -> int:
        return self.get(self.path.counts[event])

    @property
    def key(self) -> bytes:
        return self.get(self.path.taps.key).to_bytes(16, "little")

    @property
    def root(self) -> bytes:
        """The root's blocks, each as four rows with 14-bit minors."""
        tap, quarters = self.path.taps.root, []
        for quarter in range(self.parameters.timestamp_slots[-1] * QUARTERS):
            self.set(tap.quarter, quarter)
            quarters.append(self.get(tap.data).to_bytes(16, "little"))
        return b"".join(quarters)

    @property
    def violation(self) -> ViolationRecord | None:
        record = self.path.violation
        if not self.get(self.path.locked):
            return None
        return ViolationRecord(
            self.get(record.address), Access(self.get(record.access)), Cause(self.get(record.cause))
        )


def _to_u64(value: int) -> ctypes.c_uint64:
    return ctypes.c_uint64(value)
