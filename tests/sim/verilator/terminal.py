"""The real `litex_term` on a simulated board."""

import contextlib
import os
import select
import subprocess
import sys
import time

from liteseal.support import tools

TIMEOUT_SECONDS = 600


class Terminal:
    def __init__(self, output_fd, input_fd):
        self._output_fd, self._input_fd, self._unread = output_fd, input_fd, b""
        self.received = b""

    def expect(self, text):
        """Return the output up to and including `text`, without carriage returns."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while text not in self._unread:
            readable, _, _ = select.select([self._output_fd], [], [], max(deadline - time.monotonic(), 0))
            chunk = os.read(self._output_fd, 4096) if readable else b""
            assert chunk, f"no {text!r} after {self._unread!r}"
            self.received += chunk
            self._unread += chunk.replace(b"\r", b"")
        before, _, self._unread = self._unread.partition(text)
        return before + text

    def send(self, text):
        os.write(self._input_fd, text)


@contextlib.contextmanager
def start_litex_term(board, kernel=None):
    """Connects to `board` and powers it on. `kernel` is the file to load at each boot."""
    command = [
        sys.executable,
        "-m",
        "litex.tools.litex_term",
        board.port,
        *(["--kernel", kernel] if kernel else []),
    ]
    input_fd, stdin = os.openpty()
    try:
        with tools.spawn_process(
            command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process:
            board.power_on()
            yield Terminal(process.stdout.fileno(), input_fd)
    finally:
        os.close(input_fd)
        os.close(stdin)
