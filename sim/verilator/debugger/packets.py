"""The framing of gdb's remote protocol: `$text#checksum`, each acknowledged with `+`."""

import contextlib
import re
import socket

MAX_PACKET_BYTES = 0x4000
# What gdb sends outside any packet when its user presses Ctrl-C.
BREAK = "\x03"
_ACKNOWLEDGEMENTS = b"+-"
_PACKET = re.compile(rb"\x03|\$([^#]*)#(..)", re.DOTALL)


class Connection:
    def __init__(self, peer: socket.socket) -> None:
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._peer, self._received = peer, b""

    def fileno(self) -> int:
        return self._peer.fileno()

    def receive(self) -> list[str] | None:
        """Block for data, and return the completed packets. Return None if the peer is gone or not gdb."""
        try:
            chunk = self._peer.recv(MAX_PACKET_BYTES)
        except ConnectionError:
            return None
        if not chunk:
            return None
        self._received = (self._received + chunk).lstrip(_ACKNOWLEDGEMENTS)
        packets = []
        while match := _PACKET.match(self._received):
            self._received = self._received[match.end() :].lstrip(_ACKNOWLEDGEMENTS)
            if match[1] is None:
                packets.append(BREAK)
            elif match[2].lower() == _compute_checksum(match[1]):
                self._write(b"+")
                packets.append(match[1].decode("latin-1"))
            else:
                self._write(b"-")
        # Reject a client that does not use the protocol, such as a browser.
        is_invalid = self._received[:1] not in (b"", b"$") or len(self._received) > 2 * MAX_PACKET_BYTES
        return None if is_invalid else packets

    def send(self, text: str) -> None:
        payload = text.encode()
        self._write(b"$%b#%b" % (payload, _compute_checksum(payload)))

    def close(self) -> None:
        self._peer.close()

    def _write(self, data: bytes) -> None:
        # The next `receive` detects a disconnected peer.
        with contextlib.suppress(ConnectionError):
            self._peer.sendall(data)


def _compute_checksum(payload: bytes) -> bytes:
    return b"%02x" % (sum(payload) % 256)
