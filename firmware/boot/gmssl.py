"""Decrypts a private key as GmSSL 3 encrypts it: PKCS #8, with PBKDF2-HMAC-SM3 and SM4-CBC.

OpenSSL 3.0 does not know GmSSL's object identifier for HMAC-SM3, so it cannot read such a file.
"""

import base64
import binascii
import re
from dataclasses import dataclass
from typing import Self

from cryptography.hazmat.primitives import hashes, padding
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.pbkdf2 import PBKDF2HMAC

from liteseal.firmware.boot.der import split_der

_PEM_PATTERN = re.compile(rb"-----BEGIN ENCRYPTED PRIVATE KEY-----(.*?)-----END", re.DOTALL)
# The contents of the object identifiers of PBES2, PBKDF2, HMAC-SM3 and SM4-CBC.
_ALGORITHMS = tuple(
    map(bytes.fromhex, ("2a864886f70d01050d", "2a864886f70d01050c", "2a811ccf5501831102", "2a811ccf55016802"))
)
_BLOCK_BYTES = 16
_MAX_ITERATIONS = 10_000_000


@dataclass(frozen=True)
class GmsslKey:
    salt: bytes
    iteration_count: int
    iv: bytes
    ciphertext: bytes

    @classmethod
    def parse(cls, content: bytes) -> Self | None:
        """Return the key in the PEM or DER file `content`, or None if it is not encrypted in this way."""
        try:
            pem = _PEM_PATTERN.search(content)
            (key_info,) = split_der(base64.b64decode(pem[1]) if pem else content)
            scheme, ciphertext = split_der(key_info)
            scheme_oid, parameters = split_der(scheme)
            (kdf_oid, kdf_parameters), (cipher_oid, iv) = map(split_der, split_der(parameters))
            salt, iterations, *_, prf = split_der(kdf_parameters)
            oids = scheme_oid, kdf_oid, split_der(prf)[0], cipher_oid
        except ValueError, IndexError, binascii.Error:
            return None
        iteration_count = int.from_bytes(iterations)
        is_supported = (
            oids == _ALGORITHMS and len(iv) == _BLOCK_BYTES and 0 < iteration_count <= _MAX_ITERATIONS
        )
        return cls(salt, iteration_count, iv, ciphertext) if is_supported else None

    def decrypt(self, passphrase: bytes) -> bytes:
        """Return the DER key. A wrong `passphrase` gives empty bytes, or rarely random ones."""
        key = PBKDF2HMAC(hashes.SM3(), _BLOCK_BYTES, self.salt, self.iteration_count).derive(passphrase)
        padded = Cipher(algorithms.SM4(key), modes.CBC(self.iv)).decryptor().update(self.ciphertext)
        unpadder = padding.PKCS7(8 * _BLOCK_BYTES).unpadder()
        try:
            return unpadder.update(padded) + unpadder.finalize()
        except ValueError:
            return b""
