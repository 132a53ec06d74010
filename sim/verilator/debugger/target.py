"""Stops, inspects and resumes the simulated program. `target.cpp` is the simulator's side.

The two exchange lines of decimal numbers. At a stop the simulator sends its reason, the cycles, x0 to x31,
the pc and further details. It then responds to `read ADDRESS COUNT` in hex, until it receives `step` or
`continue` with a list of breakpoints. While it runs, any line halts it. Closing the socket detaches from it.
"""

import contextlib
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from liteseal.firmware.toolchain.library import build_headers
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.runs import Observer
from liteseal.sim.verilator.model import build_observer
from liteseal.soc.config import MAIN_RAM_BASE

_REGISTER_COUNT = 33


class Breakpoint(NamedTuple):
    """A breakpoint or a watchpoint, with the `kind` of gdb's Z packet."""

    kind: int
    address: int
    size: int


@dataclass(frozen=True)
class StopState:
    """The program's state before the instruction at the pc."""

    # breakpoint, halt, watchpoint (kind, address), trap (mcause, mtval) or violation (offset, access, cause).
    reason: str
    details: tuple[int, ...]
    # x0 to x31, and the pc.
    registers: tuple[int, ...]
    cycles: int


class DebugTarget:
    """The simulator must load `observer` and inherit `child_socket`. It first stops at the entry point.

    `payload_path` holds the contents of main RAM at that point, if they were not written by the CPU.
    """

    def __init__(self, program: Program, payload_path: Path | None) -> None:
        library = build_observer([Path(__file__).with_suffix(".cpp")], [build_headers() / "liteseal"])
        self._socket, self.child_socket = socket.socketpair()
        self._reader = self._socket.makefile("rb")
        self.observer = Observer(
            library, f"{self.child_socket.fileno()} {program.entry} {MAIN_RAM_BASE} {payload_path or ''}"
        )

    def fileno(self) -> int:
        """Return a descriptor that becomes readable when the program stops or ends."""
        return self._socket.fileno()

    def wait_for_stop(self) -> StopState | None:
        """Block until the program stops, and return its state. Return None if the simulator has exited."""
        fields = self._receive_line().split()
        if not fields:
            return None
        cycles, *numbers = map(int, fields[1:])
        return StopState(
            fields[0], tuple(numbers[_REGISTER_COUNT:]), tuple(numbers[:_REGISTER_COUNT]), cycles
        )

    def read_memory(self, address: int, count: int) -> bytes:
        self._send_line("read", address, count)
        return bytes.fromhex(self._receive_line())

    def resume(self, breakpoints: Iterable[Breakpoint], *, step: bool) -> None:
        self._send_line(
            "step" if step else "continue", *(number for point in breakpoints for number in point)
        )

    def halt(self) -> None:
        self._send_line("halt")

    def close(self) -> None:
        for resource in (self._reader, self._socket, self.child_socket):
            resource.close()

    def _send_line(self, *fields: object) -> None:
        # The next `wait_for_stop` detects that the simulator has exited.
        with contextlib.suppress(ConnectionError):
            self._socket.sendall(f"{' '.join(map(str, fields))}\n".encode())

    def _receive_line(self) -> str:
        try:
            return self._reader.readline().decode()
        except ConnectionError:
            return ""
