"""Keeps signing keys, boot keys and device secrets out of images.

Whoever has an image can read it, and so can the program in it. Secrets are recognised by their content, so
a copy or a link under another name is rejected too. No error message quotes that content.
"""

import base64
import binascii
import re
from collections.abc import Iterator
from itertools import pairwise

from liteseal.cores.sm2 import curve
from liteseal.support.errors import InputError
from liteseal.support.text import escape_single_line

# A boot key has 32 digits, and a device secret 64.
_HEX_SECRET = re.compile(
    rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(?:0x)?(?:[0-9a-f]{32}){1,2}\s*", re.IGNORECASE
)
_PEM_PRIVATE_KEY = re.compile(
    rb"-----BEGIN (?P<label>[A-Z0-9 ]{0,20})PRIVATE KEY-----"
    rb"(?P<cipher>\s{0,9}Proc-Type: 4,ENCRYPTED\s{0,9}DEK-Info: \S{1,80})?(?P<body>[^-]{40,8192})-----END"
)
# The version and the scalar's header in SEC 1, which PKCS #8 wraps.
_DER_SCALAR_HEADER = bytes.fromhex("020101 0420")
# A key identifies its curve by OID, or by explicit parameters.
_SM2_CURVE_MARKERS = (bytes.fromhex("06082a811ccf5501822d"), curve.P.to_bytes(32))
# The start of an encrypted PKCS #8 key: two SEQUENCEs and the OID of a PKCS #5 scheme.
_DER_ENCRYPTED_KEY = re.compile(rb"\x30.{1,3}\x30.{1,2}\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x05", re.DOTALL)
_MAX_DER_BYTES = 1024


def reject_secret(content: bytes, name: object) -> None:
    """Raise `InputError` if `content`, a file or a variable's value, has the format of a secret."""
    reject_signing_key(content, name)
    # Without its NULs, UTF-16 is ASCII.
    if _HEX_SECRET.fullmatch(content.replace(b"\0", b"")):
        raise InputError(
            f"{escape_single_line(name)} is 32 or 64 hex digits, like a boot key or a device secret, which "
            "must not be packed into an image. If it is other data, pass it as an argument, or add a label"
        )


def reject_signing_key(content: bytes, name: object) -> None:
    """Raise `InputError` if `content` has an SM2 private key, or an encrypted key, which may be one."""
    is_der_key = len(content) <= _MAX_DER_BYTES and (
        _is_sm2_key(content) or _DER_ENCRYPTED_KEY.match(content)
    )
    if is_der_key or any(is_encrypted or _is_sm2_key(der) for der, is_encrypted in _iter_pem_keys(content)):
        raise InputError(
            f"{escape_single_line(name)} contains a private key that can sign images, which must not be "
            "packed into one"
        )


def reject_embedded_keys(payload: bytes, signing_key_file: bytes | None, boot_key: bytes | None) -> None:
    """Raise `InputError` if any part of `payload`, the program included, has the image's own keys."""
    if signing_key_file:
        encodings = {der for der, _ in _iter_pem_keys(signing_key_file)} or {signing_key_file}
        scalars = {der.partition(_DER_SCALAR_HEADER)[2][:32] for der in encodings} - {b""}
        if any(der in encodings for der, _ in _iter_pem_keys(payload)) or any(
            _contains_value(payload, value) for value in encodings | scalars
        ):
            raise InputError("the program or its inputs contain the signing key, which must not be packed")
    if boot_key and _contains_value(payload, boot_key):
        raise InputError("the program or its inputs contain the boot key, which must not be packed")


def _contains_value(payload: bytes, value: bytes) -> bool:
    # The bytes of a test key such as 000102... or all zeros occur by chance, in tables and padding.
    is_progression = len({(second - first) % 256 for first, second in pairwise(value)}) == 1
    return not is_progression and (value in payload or value.hex().encode() in payload.lower())


def _is_sm2_key(der: bytes) -> bool:
    return _DER_SCALAR_HEADER in der and any(marker in der for marker in _SM2_CURVE_MARKERS)


def _iter_pem_keys(content: bytes) -> Iterator[tuple[bytes, bool]]:
    """Yield the DER bytes of each PEM private key in `content`, and whether it is encrypted."""
    # The replacements undo UTF-16, and the newline escapes of JSON and C.
    for match in _PEM_PRIVATE_KEY.finditer(re.sub(rb"\\[rn]", b"\n", content.replace(b"\0", b""))):
        try:
            yield base64.b64decode(match["body"]), bool(match["cipher"]) or match["label"] == b"ENCRYPTED "
        except binascii.Error:
            continue
