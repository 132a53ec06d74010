"""Format 1 of protected storage as docs/hardware/storage.md defines it, with OpenSSL's cryptography."""

import hmac
import struct

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from tests.firmware.storage.device import REGION_BYTES, STORAGE_KEY

BANK_BYTES = REGION_BYTES // 2
FRAME_BYTES, RECORD_OVERHEAD = 88, 104
REMOVED = 0x8000
_DATA_KEY, _DESCRIPTOR_KEY = (
    hmac.digest(STORAGE_KEY, b"LiteSeal storage " + label, "sm3") for label in (b"data", b"descriptor")
)


class BankEncoder:
    def __init__(self, *, version=1, generation=1, bank_bytes=BANK_BYTES, snapshot_bytes=FRAME_BYTES):
        self.content, self._last_mac = b"", bytes(16)
        self._append_frame(struct.pack("<8s4I", b"LSealPS", version, generation, bank_bytes, snapshot_bytes))

    def _append_frame(self, fields):
        self._last_mac = hmac.digest(_DESCRIPTOR_KEY, self._last_mac + fields, "sm3")[:16]
        self.content += bytes(8) + 2 * (fields + self._last_mac)

    def append_entry(self, uid, data, nonce, flags=0, length=None):
        associated_data = struct.pack("<Q2H", uid, len(data) if length is None else length, flags)
        self._append_frame(associated_data + nonce)
        encryptor = Cipher(algorithms.SM4(_DATA_KEY[:16]), modes.GCM(nonce)).encryptor()
        encryptor.authenticate_additional_data(associated_data)
        self.content += encryptor.update(data) + encryptor.finalize() + encryptor.tag


def get_nonce(flash, entry_offset):
    return flash[entry_offset + 20 : entry_offset + 32]
