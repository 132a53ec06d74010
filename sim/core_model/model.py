"""Lets Python drive one Amaranth core at Verilator's speed.

The core is compiled into a shared library, which is cached and loaded into this process. Python then reads
and writes the ports in the model's memory, and waiting for a signal is a loop in C++.
"""

import ctypes
import shutil
import weakref
from pathlib import Path

from amaranth.hdl import Signal, Value, ValueLike
from amaranth.lib import wiring

from liteseal.cores.verilog import generate_verilog_file, list_ports
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.errors import LiteSealError

_DRIVER = Path(__file__).with_name("core_model.cpp")
_VERILATOR_FLAGS = (
    *("--cc", "--exe", "--build", "--top-module", "bench", "--prefix", "Vbench", "-o", "model.so"),
    *("-O3", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--x-assign", "0", "--x-initial", "0"),
    *("-CFLAGS", "-fPIC -fvisibility=hidden", "-LDFLAGS", "-shared"),
    # One translation unit: parsing Verilator's headers takes longer than compiling most generated files.
    *("-MAKEFLAGS", "VM_PARALLEL_BUILDS=0"),
)


class CoreModel:
    """A simulation of `core` that starts just after a reset. The compiled model is cached.

    The interface resembles a testbench for Amaranth's simulator, without `await`:

        model = CoreModel(core)
        model.set(core.start, 1)
        model.tick()
        model.until(core.done)
        print(model.get(core.result), model.cycles)

    Values are unsigned integers, and a port with a data layout is one flat number. For a run of a few
    thousand cycles, a large core is faster without `optimise`: it compiles in a fraction of the time.
    With `waveform`, every signal is written to that FST file, which is complete once the model is finalised.
    """

    def __init__(
        self,
        core: wiring.Component,
        *,
        gated_clocks: bool = True,
        optimise: bool = True,
        waveform: Path | None = None,
    ) -> None:
        if waveform:
            # Raises if the file is not writable; Verilator would fail silently.
            waveform.write_bytes(b"")
        ports = [(name, member.flow, signal) for name, member, signal in list_ports(core) if len(signal)]
        verilog = generate_verilog_file(core, "core", gated_clocks=gated_clocks)
        self._library = library = ctypes.CDLL(
            str(_build_library(verilog, ports, optimise, traced=bool(waveform)))
        )
        library.core_open.restype = library.core_port.restype = ctypes.c_void_p
        library.core_until.restype = ctypes.c_uint64
        self._handle = ctypes.c_void_p(library.core_open(bytes(waveform) if waveform else None))
        weakref.finalize(self, library.core_close, self._handle)
        self._ports: dict[int, tuple[Signal, ctypes.Array[ctypes.c_char]]] = {}
        for index, (_name, _flow, signal) in enumerate(ports):
            storage = ctypes.c_char * ((len(signal) + 7) // 8)
            self._ports[id(signal)] = signal, storage.from_address(library.core_port(self._handle, index))
        self._settled = False
        self.cycles = 0
        for _name, flow, signal in ports:
            if flow == wiring.In:
                self.set(signal, signal.init)
        self.reset()
        self.cycles = 0

    def set(self, port: ValueLike, value: int) -> None:
        signal, storage = self._ports[id(Value.cast(port))]
        storage.raw = (value & (1 << len(signal)) - 1).to_bytes(len(storage), "little")
        self._settled = False

    def get(self, port: ValueLike) -> int:
        if not self._settled:
            self.tick(0)
        return int.from_bytes(self._ports[id(Value.cast(port))][1].raw, "little")

    def tick(self, cycles: int = 1) -> None:
        self._library.core_tick(self._handle, ctypes.c_uint64(cycles))
        self._settled = True
        self.cycles += cycles

    def until(self, port: ValueLike, value: int = 1, *, limit: int = 10_000_000) -> int:
        """Tick until `port`, of at most 8 bits, equals `value`. Returns the number of cycles.

        Raises `LiteSealError` after `limit` cycles.
        """
        signal, storage = self._ports[id(Value.cast(port))]
        if len(storage) > 1:
            raise ValueError(f"{signal.name} is wider than 8 bits")
        cycles = int(self._library.core_until(self._handle, storage, value, ctypes.c_uint64(limit)))
        self._settled = True
        self.cycles += cycles
        if self.get(port) != value:
            raise LiteSealError(f"{signal.name} did not become {value} within {limit} cycles")
        return cycles

    def reset(self) -> None:
        """Apply one cycle of reset."""
        self._library.core_reset(self._handle)
        self._settled = True
        self.cycles += 1

    def save_snapshot(self) -> None:
        """Save the model's state. `restore_snapshot` can return to it any number of times."""
        self._library.core_save(self._handle)

    def restore_snapshot(self) -> None:
        self._library.core_restore(self._handle)
        self._settled = False


def _build_library(
    verilog: Path, ports: list[tuple[str, wiring.Flow, Signal]], optimise: bool, *, traced: bool
) -> Path:
    # Numbered ports, so that nothing depends on how Verilator mangles a name in C++.
    declarations = "".join(
        f", {'input' if flow == wiring.In else 'output'} [{len(signal) - 1}:0] p{index}"
        for index, (_name, flow, signal) in enumerate(ports)
    )
    connections = "".join(f", .\\{name} (p{index})" for index, (name, _flow, _signal) in enumerate(ports))
    sources = {
        "bench.v": f"module bench(input clk, input rst{declarations});\n"
        f"  core core(.clk(clk), .rst(rst){connections});\nendmodule\n",
        "ports.inc": "".join(f"&model.p{index},\n" for index in range(len(ports))),
    }

    flags = [
        *_VERILATOR_FLAGS,
        "-MAKEFLAGS",
        f"OPT_FAST=-O{int(optimise)}",
        *(["--trace-fst"] if traced else []),
    ]

    def compile_model(entry: Path) -> None:
        with tools.create_build_directory() as build_directory:
            for name, text in sources.items():
                (build_directory / name).write_text(text)
            shutil.copy(verilog, build_directory)
            shutil.copy(_DRIVER, build_directory)
            tools.run_verilator([*flags, "bench.v", verilog.name, _DRIVER.name], build_directory)
            shutil.copy(build_directory / "obj_dir" / "model.so", entry)

    key = compute_digest(verilog, sources, _DRIVER, flags, tools.VERILATOR.get_version())
    return get_or_build("core-model", key, compile_model) / "model.so"
