"""The host's side of the serial update protocol, whose device side is examples/serial_update.c."""

import re
import struct
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import serial

from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.text import escape_single_line

MAX_CHUNK_BYTES = 1024
_FRAME_MAGIC = b"LSU1"
# A frame takes 0.1 s, and a sector erase up to 0.4 s.
_MIN_RETRY_SECONDS = 1.0
_POLL_SECONDS = 0.1
_MAX_LINE_BYTES = 4096
_RESPONSE_PATTERN = re.compile(rb"update ([0-9a-f]{8}): ([^\r\n]*)\r?\n\Z")


def encode_frame(offset: int, chunk: bytes) -> bytes:
    body = struct.pack("<2I", offset, len(chunk)) + chunk
    return _FRAME_MAGIC + body + struct.pack("<I", zlib.crc32(body))


def send_image(
    port_path: Path,
    image: bytes,
    *,
    baud_rate: int,
    timeout_seconds: float,
    report_progress: Callable[[int], object],
) -> None:
    """Install `image` on the device at `port_path`, calling `report_progress` with the bytes sent so far.

    Raises `InputError` if the port fails or a frame is not acknowledged within `timeout_seconds`, and
    `LiteSealError` if the device reports an error.
    """
    try:
        with serial.Serial(
            str(port_path), baud_rate, timeout=_POLL_SECONDS, write_timeout=timeout_seconds, exclusive=True
        ) as port:
            sender = _FrameSender(port, timeout_seconds)
            sender.send_frame(encode_frame(0, b""), "next 0")
            for offset in range(0, len(image), MAX_CHUNK_BYTES):
                chunk = image[offset : offset + MAX_CHUNK_BYTES]
                sender.send_frame(encode_frame(offset, chunk), f"next {offset + len(chunk)}")
                report_progress(offset + len(chunk))
            sender.send_frame(encode_frame(len(image), b""), "installed")
    except serial.SerialException as error:
        raise InputError(f"cannot use the serial port {port_path}: {error.strerror or error}") from error


@dataclass
class _FrameSender:
    """Stop-and-wait transmission. As in TCP, the retry interval adapts, so a slow device is not flooded."""

    port: serial.Serial
    timeout_seconds: float
    retry_seconds: float = _MIN_RETRY_SECONDS
    _line: bytes = b""

    def send_frame(self, frame: bytes, expected_response: str) -> None:
        start_time = time.monotonic()
        deadline, is_retransmission = start_time + self.timeout_seconds, False
        while (now := time.monotonic()) < deadline:
            self.port.write(frame)
            if self._wait_for_response(frame, expected_response, min(now + self.retry_seconds, deadline)):
                if not is_retransmission:
                    self.retry_seconds = max(4 * (time.monotonic() - start_time), _MIN_RETRY_SECONDS)
                return
            is_retransmission = True
            self.retry_seconds = min(2 * self.retry_seconds, self.timeout_seconds / 4)
        raise InputError(
            f"no response '{expected_response}' from {self.port.port} within "
            f"{self.timeout_seconds:g} s: the device must run a receiver such as examples/serial_update.c"
        )

    def _wait_for_response(self, frame: bytes, expected_response: str, deadline: float) -> bool:
        """Return whether `frame` gets `expected_response` before `deadline`. Other output is ignored."""
        while time.monotonic() < deadline:
            self._line = self._line[-_MAX_LINE_BYTES:] + self.port.readline(_MAX_LINE_BYTES)
            if match := _RESPONSE_PATTERN.search(self._line):
                response, self._line = match[2].decode(errors="replace"), b""
                if int(match[1], 16) != int.from_bytes(frame[-4:], "little"):
                    continue
                if response == expected_response:
                    return True
                if response.startswith("error "):
                    reason = escape_single_line(response.removeprefix("error "))
                    raise LiteSealError(f"the device did not install the image: {reason}")
        return False
