"""Connects the simulated UART to this process's standard input and output, as a serial terminal would."""

import contextlib
import os
import select
import socket
import termios
import threading
import tty
from collections.abc import Iterator

QUIT_KEY, QUIT_KEY_NAME = b"\x1d", "Ctrl-]"
_END_OF_INPUT = b"\x04"
# A shell discards a Ctrl-D that arrives while a command runs, so it is resent at this interval.
_EOF_REPEAT_SECONDS = 1.0
_CHUNK_BYTES = 4096
_STDIN_FD, _STDOUT_FD = 0, 1


@contextlib.contextmanager
def open_terminal() -> Iterator[int]:
    """Yield the descriptor to connect to the UART. `QUIT_KEY` sends SIGINT, which ends the run."""
    parent_socket, child_socket = socket.socketpair()
    child_socket.setblocking(False)
    relay = threading.Thread(target=_Relay(parent_socket).run, daemon=True)
    with parent_socket, _enter_raw_mode():
        relay.start()
        try:
            yield child_socket.fileno()
        finally:
            child_socket.close()
            relay.join()


@contextlib.contextmanager
def _enter_raw_mode() -> Iterator[None]:
    """Forward every key to the guest, including Ctrl-C. Output processing stays on, for host messages."""
    if not os.isatty(_STDIN_FD):
        yield
        return
    saved_attributes = termios.tcgetattr(_STDIN_FD)
    tty.setraw(_STDIN_FD, termios.TCSANOW)
    raw = termios.tcgetattr(_STDIN_FD)
    raw[tty.OFLAG] = saved_attributes[tty.OFLAG]
    # Only `QUIT_KEY` generates a signal.
    raw[tty.LFLAG] |= termios.ISIG
    for key, value in ((termios.VINTR, QUIT_KEY), (termios.VQUIT, b"\0"), (termios.VSUSP, b"\0")):
        raw[tty.CC][key] = value
    termios.tcsetattr(_STDIN_FD, termios.TCSANOW, raw)
    try:
        yield
    finally:
        termios.tcsetattr(_STDIN_FD, termios.TCSADRAIN, saved_attributes)


class _Relay:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._pending_input = b""
        self._input_ended = False
        self._is_terminal = os.isatty(_STDOUT_FD)

    def run(self) -> None:
        with contextlib.suppress(ConnectionResetError):
            while self._transfer_chunk():
                pass

    def _transfer_chunk(self) -> bool:
        needs_input = not (self._pending_input or self._input_ended)
        sources: list[int] = [self._connection.fileno(), *[_STDIN_FD] * needs_input]
        readable, writable, _ = select.select(
            sources, [self._connection] * bool(self._pending_input), [], _EOF_REPEAT_SECONDS
        )
        if self._connection.fileno() in readable:
            return self._write_output(self._connection.recv(_CHUNK_BYTES))
        if writable:
            with contextlib.suppress(BrokenPipeError):
                self._pending_input = self._pending_input[
                    self._connection.send(self._pending_input, socket.MSG_DONTWAIT) :
                ]
        elif readable:
            self._pending_input = os.read(_STDIN_FD, _CHUNK_BYTES)
            self._input_ended = not self._pending_input
        elif self._input_ended:
            self._pending_input = _END_OF_INPUT
        return True

    def _write_output(self, output: bytes) -> bool:
        with contextlib.suppress(BrokenPipeError):
            os.write(_STDOUT_FD, output if self._is_terminal else output.replace(b"\r", b""))
        return bool(output)
