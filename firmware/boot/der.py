"""Encodes and splits DER values, and converts them to and from PEM."""

import base64
import binascii
import re
import textwrap

INTEGER, BIT_STRING, UTF8_STRING, SEQUENCE, SET = 2, 3, 0x0C, 0x30, 0x31
_LONG_FORM = 0x80


def encode_der(tag: int, *contents: bytes) -> bytes:
    """Return the DER value with `tag` whose content is the concatenation of `contents`."""
    content = b"".join(contents)
    length = len(content).to_bytes(max(1, (len(content).bit_length() + 7) // 8))
    prefix = [tag] if len(content) < _LONG_FORM else [tag, _LONG_FORM | len(length)]
    return bytes(prefix) + length + content


def split_der(encoded: bytes) -> list[bytes]:
    """Return the contents of the consecutive DER values in `encoded`."""
    values = []
    while encoded:
        length, start = encoded[1], 2
        if length & _LONG_FORM:
            start += length - _LONG_FORM
            length = int.from_bytes(encoded[2:start])
        values.append(encoded[start : start + length])
        encoded = encoded[start + length :]
    return values


def encode_pem(label: str, der: bytes) -> str:
    lines = textwrap.wrap(base64.b64encode(der).decode(), 64)
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----\n"])


def decode_pem(label: str, text: str) -> bytes | None:
    """Return the content of the block with `label` in `text`, or None unless there is exactly one."""
    blocks = re.findall(rf"-----BEGIN {label}-----([A-Za-z0-9+/=\s]*)-----END {label}-----", text, re.ASCII)
    if len(blocks) != 1:
        return None
    digits = "".join(blocks[0].split()).encode()
    try:
        der = base64.b64decode(digits)
    except binascii.Error:
        return None
    return der if base64.b64encode(der) == digits else None
