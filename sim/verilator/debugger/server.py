"""Serves gdb's remote protocol for a `DebugTarget`, on a loopback port."""

import re
import select
import socket
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Self

from liteseal.firmware.toolchain.program import Program
from liteseal.sim.host.ending import decode_violation, describe_trap, describe_violation
from liteseal.sim.loopback import LOOPBACK, check_port
from liteseal.sim.runs import Trap
from liteseal.sim.verilator.debugger.packets import BREAK, MAX_PACKET_BYTES, Connection
from liteseal.sim.verilator.debugger.target import Breakpoint, DebugTarget, StopState
from liteseal.soc.address_map import SRAM_BASE, SRAM_BYTES
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.support.notices import print_notice
from liteseal.support.text import escape_unprintable

# gdb's signal numbers, which differ from Linux's.
_SIGINT, _SIGILL, _SIGTRAP, _SIGBUS, _SIGSEGV = 2, 4, 5, 10, 11
_SIGNAL_OF_MCAUSE = {2: _SIGILL, 3: _SIGTRAP}
_WATCHPOINTS = {2: "watch", 3: "rwatch", 4: "awatch"}
_ERROR_RESPONSE, _UNSUPPORTED_RESPONSE = "E01", ""
_REGISTERS_XML = "".join(
    f'<reg name="{name}" bitsize="32"/>' for name in (*(f"x{n}" for n in range(32)), "pc")
)
# Without osabi "none", gdb assumes Linux and steps by predicting the next pc, which fails at a trap.
_TARGET_XML = (
    '<?xml version="1.0"?><target><architecture>riscv:rv32</architecture><osabi>none</osabi>'
    f'<feature name="org.gnu.gdb.riscv.cpu">{_REGISTERS_XML}</feature></target>'
)
_HEX_NUMBER = "([0-9a-fA-F]{1,8})"
_FIXED_RESPONSES = {
    "qSupported": f"PacketSize={MAX_PACKET_BYTES:x};qXfer:features:read+",
    # Makes gdb detach when it quits, so that the program continues.
    "qAttached": "1",
    "H": "OK",
    # The pipeline has run ahead of any stop, so nothing can be written.
    **dict.fromkeys("GPMX", _ERROR_RESPONSE),
}


class GdbServer:
    """A context manager. Start the simulator with `target`, then call `serve` and `report_exit`."""

    def __init__(
        self, port: int, program: Program, config: SoCConfig, payload_path: Path | None = None
    ) -> None:
        check_port(port)
        self._port, self._program = port, program
        self._memories = (
            range(SRAM_BASE, SRAM_BASE + SRAM_BYTES),
            range(MAIN_RAM_BASE, MAIN_RAM_BASE + config.layout.data_bytes),
        )
        self._breakpoints: set[Breakpoint] = set()
        self._gdb: Connection | None = None
        self.target = DebugTarget(program, payload_path)
        self.killed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._disconnect()
        self.target.close()

    def serve(self, kill: Callable[[], None]) -> None:
        """Return when the program ends, or gdb detaches or kills it. `kill` terminates the simulator."""
        self.target.child_socket.close()
        keep_running = False
        try:
            self._serve_connection()
            keep_running = not self.killed
        finally:
            if not keep_running:
                kill()
            self.target.close()

    def _serve_connection(self) -> None:
        stop = self.target.wait_for_stop()
        if stop is None:
            return
        # Listen only once the program is loaded: gdb retries a connection, but times out on a response.
        with socket.create_server((LOOPBACK, self._port)) as listener:
            print_notice(f"waiting for a debugger: target remote {LOOPBACK}:{self._port}")
            self._gdb = Connection(listener.accept()[0])
        while self._gdb and stop:
            packets = self._gdb.receive()
            if packets is None:
                self._disconnect()
            for packet in packets or ():
                if self._gdb and stop:
                    stop = self._handle_packet(self._gdb, packet, stop)

    def report_exit(self, status: int) -> None:
        if self._gdb:
            self._gdb.send(f"W{status & 0xFF:02x}")

    def _handle_packet(self, gdb: Connection, packet: str, stop: StopState) -> StopState | None:
        """Handle `packet`. Return the new stop state, or None if the program is no longer stopped."""
        # A signal that gdb forwards is ignored: the CPU takes its trap in any case.
        if re.fullmatch(r"[cs]|[CS]..", packet):
            self.target.resume(self._breakpoints, step=packet[0] in "sS")
            return self._wait_for_stop(gdb)
        if packet.startswith(("D", "k", "vKill")):
            self.killed = packet[0] != "D"
            gdb.send("OK")
            self._disconnect()
        elif packet != BREAK:
            gdb.send(self._handle_query(packet, stop))
        return stop

    def _wait_for_stop(self, gdb: Connection) -> StopState | None:
        while self.target.fileno() not in select.select([self.target.fileno(), gdb.fileno()], [], [])[0]:
            packets = gdb.receive()
            if packets is None:
                self._disconnect()
                return None
            if BREAK in packets:
                self.target.halt()
        if stop := self.target.wait_for_stop():
            if explanation := self._describe_stop(stop):
                gdb.send(f"O{_encode_console_output(explanation)}")
            gdb.send(_format_stop_reply(stop))
        return stop

    def _handle_query(self, packet: str, stop: StopState) -> str:
        if packet == "?":
            return _format_stop_reply(stop)
        if packet == "g":
            return struct.pack(f"<{len(stop.registers)}I", *stop.registers).hex()
        if numbers := _parse_arguments(f"p{_HEX_NUMBER}", packet):
            return (
                b"".join(r.to_bytes(4, "little") for r in stop.registers[numbers[0] :][:1]).hex()
                or _ERROR_RESPONSE
            )
        if numbers := _parse_arguments(f"m{_HEX_NUMBER},{_HEX_NUMBER}", packet):
            return self._read_memory(*numbers).hex() or _ERROR_RESPONSE
        if numbers := _parse_arguments(f"[Zz]([0-4]),{_HEX_NUMBER},{_HEX_NUMBER}", packet):
            (self._breakpoints.add if packet[0] == "Z" else self._breakpoints.discard)(Breakpoint(*numbers))
            return "OK"
        if numbers := _parse_arguments(
            rf"qXfer:features:read:target\.xml:{_HEX_NUMBER},{_HEX_NUMBER}", packet
        ):
            start, end = numbers[0], sum(numbers)
            return ("m" if end < len(_TARGET_XML) else "l") + _TARGET_XML[start:end]
        if packet.startswith("qRcmd,"):
            is_known = packet == f"qRcmd,{b'cycles'.hex()}"
            return _encode_console_output(
                f"{stop.cycles} cycles" if is_known else "the only command is `monitor cycles`"
            )
        return next(
            (text for start, text in _FIXED_RESPONSES.items() if packet.startswith(start)),
            _UNSUPPORTED_RESPONSE,
        )

    def _read_memory(self, address: int, count: int) -> bytes:
        """Read up to `count` bytes, within one RAM. Devices are not read, as that may have side effects."""
        for memory in self._memories:
            if address in memory:
                return self.target.read_memory(
                    address, min(count, memory.stop - address, MAX_PACKET_BYTES // 2)
                )
        return b""

    def _describe_stop(self, stop: StopState) -> str | None:
        if stop.reason == "violation":
            return describe_violation(decode_violation(*stop.details), self._program)
        if stop.reason == "trap":
            return describe_trap(Trap(stop.details[0], stop.registers[-1], stop.details[1]))
        return None

    def _disconnect(self) -> None:
        if self._gdb:
            self._gdb.close()
        self._gdb = None


def _parse_arguments(pattern: str, packet: str) -> list[int]:
    match = re.fullmatch(pattern, packet)
    return [int(digits, 16) for digits in match.groups()] if match else []


def _encode_console_output(text: str) -> str:
    return f"{escape_unprintable(text)}\n".encode().hex()


def _format_stop_reply(stop: StopState) -> str:
    match stop.reason, stop.details:
        case "watchpoint", (kind, address):
            return f"T{_SIGTRAP:02x}{_WATCHPOINTS[kind]}:{address:x};"
        case "trap", (cause, _):
            return f"S{_SIGNAL_OF_MCAUSE.get(cause, _SIGSEGV):02x}"
        case reason, _:
            signals = {"breakpoint": _SIGTRAP, "halt": _SIGINT, "violation": _SIGBUS}
            return f"S{signals[reason]:02x}"
