"""Reads OpenSSL key files, and signs and verifies with the `openssl` command.

Secrets are passed to `openssl` through a pipe or its environment, never on the command line or in a file.
Error messages quote neither a key file's content nor OpenSSL's diagnostics.
"""

import getpass
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature, encode_dss_signature

from liteseal.firmware.boot.der import encode_pem
from liteseal.firmware.boot.gmssl import GmsslKey
from liteseal.firmware.boot.manifest import compute_sm3
from liteseal.firmware.toolchain.program import require_file
from liteseal.support import tools
from liteseal.support.encoding import decode_text, reject_utf16
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.sizes import KIB

PASSPHRASE_VARIABLE = "LITESEAL_PASSPHRASE"
DEVICE_SECRET_BYTES = 32
# The standard's default identity. Without it, OpenSSL 3.0 would sign under an empty one.
_SM2_DIGEST_ARGUMENTS = ("dgst", "-sm3", "-sigopt", "distid:1234567812345678")
# DER prefix of a public key, up to x and y: elliptic-curve key, curve SM2, uncompressed point.
_SM2_PREFIX = bytes.fromhex("3059 3013 06072a8648ce3d0201 06082a811ccf5501822d 034200 04")
# OpenSSL 3.0.0 to 3.0.10, 3.1.4 and 3.2.0 write the curve's identifier in place of `id-ecPublicKey` too.
_REPEATED_OID_PREFIX = bytes.fromhex("305a 3014 06082a811ccf5501822d 06082a811ccf5501822d 034200 04")
# DER prefix of a PKCS #8 key on the same curve, up to its scalar.
_PKCS8_PREFIX = bytes.fromhex(
    "3041 020100 3013 06072a8648ce3d0201 06082a811ccf5501822d 0427 3025 020101 0420"
)
# OpenSSL's reasons for an encryption that it cannot try. A wrong passphrase gives a plain "unsupported".
_UNSUPPORTED_ENCRYPTION_PATTERN = re.compile(
    rb"unsupported (prf|cipher|key derivation|encryption)|unknown pbe algorithm|generic_fetch:unsupported"
)
_PUBLIC_DER_OPTIONS = ("-pubout", "-outform", "DER")
_UNCOMPRESSED_POINT_OPTIONS = ("-conv_form", "uncompressed", "-param_enc", "named_curve")
_PASSPHRASE_OPTIONS = ("-passin", f"env:{PASSPHRASE_VARIABLE}")
_SCALAR_BYTES = 32
_MAX_FILE_BYTES = 64 * KIB
_HEX_SECRET_PATTERN = re.compile(r"[0-9a-fA-F]{32,}")


@dataclass(frozen=True)
class PublicKey:
    """`point` is x and y, 32 big-endian bytes each."""

    point: bytes

    @classmethod
    def read(cls, path: str | Path) -> Self:
        content = _read_key_file(path)
        if b"PRIVATE KEY" in content:
            raise InputError(
                f"{path} holds a private key, which should stay on the signing machine: "
                "pass the public key, from `openssl pkey -in KEY.pem -pubout`"
            )
        if not (encoded := _run_openssl("pkey", "-pubin", *_PUBLIC_DER_OPTIONS, stdin=content)):
            raise InputError(f"{path} is not a public key, as from `openssl pkey -in KEY.pem -pubout`")
        return cls(_extract_sm2_point(path, encoded))

    @classmethod
    def find_in_der(cls, encoded: bytes) -> Self | None:
        """Return the first SM2 SubjectPublicKeyInfo in `encoded`, or None."""
        point = encoded.partition(_SM2_PREFIX)[2][: 2 * _SCALAR_BYTES]
        return cls(point) if len(point) == 2 * _SCALAR_BYTES else None

    @property
    def der(self) -> bytes:
        return _SM2_PREFIX + self.point

    @property
    def fingerprint(self) -> str:
        """SM3 digest of the DER-encoded key, in hex."""
        return compute_sm3(self.der).hex()

    def is_valid_signature(self, message: bytes, signature: bytes) -> bool:
        with tempfile.TemporaryDirectory(prefix="liteseal-") as directory:
            key, encoded = Path(directory, "key"), Path(directory, "signature")
            key.write_bytes(self.der)
            encoded.write_bytes(encode_signature(signature))
            return bool(
                _run_openssl(*_SM2_DIGEST_ARGUMENTS, "-verify", key, "-signature", encoded, stdin=message)
            )


@dataclass(frozen=True)
class PrivateKey:
    """`content` is the key file. It stays encrypted, unless GmSSL encrypted it."""

    public: PublicKey
    content: bytes = field(repr=False)
    passphrase: str = field(repr=False)

    @classmethod
    def read(cls, path: str | Path, passphrase: str | None = None) -> Self:
        """Read the key at `path`. A missing `passphrase` is taken from the environment or prompted for."""
        content = _read_key_file(path)
        gmssl_key = GmsslKey.parse(content)
        is_encrypted = b"ENCRYPTED" in content or gmssl_key is not None
        if passphrase is None:
            passphrase = _get_passphrase(path) if is_encrypted else os.environ.get(PASSPHRASE_VARIABLE, "")
        if gmssl_key:
            content = gmssl_key.decrypt(os.fsencode(passphrase))
        read_command = ("pkey", *_PASSPHRASE_OPTIONS)
        encoded, diagnostics = _run_openssl_with_stderr(
            (*read_command, *_PUBLIC_DER_OPTIONS), content, passphrase
        )
        if not encoded:
            if _UNSUPPORTED_ENCRYPTION_PATTERN.search(diagnostics):
                raise InputError(
                    f"{path} has an unsupported encryption: export it with one that OpenSSL implements, "
                    "such as PBKDF2-HMAC-SHA256 with AES-256-CBC"
                )
            if is_encrypted:
                raise InputError(f"the passphrase does not decrypt {path}")
            kind = "a public key: signing needs the private one" if b"PUBLIC KEY" in content else None
            raise InputError(
                f"{path} is {kind or 'not a private key, as from `openssl genpkey -algorithm SM2`'}"
            )
        # Signing divides by 1 + secret, so OpenSSL would retry forever with n - 1.
        if not _run_openssl(*read_command, "-check", "-noout", stdin=content, passphrase=passphrase):
            raise InputError(
                f"{path} is not a valid SM2 key: its secret must be from 1 to n - 2, and match its public key"
            )
        return cls(PublicKey(_extract_sm2_point(path, encoded)), content, passphrase)

    @classmethod
    def from_scalar(cls, scalar: bytes) -> Self:
        """Return the key whose secret is `scalar`, 32 big-endian bytes."""
        content = encode_pem("PRIVATE KEY", _PKCS8_PREFIX + scalar).encode()
        encoded = _run_openssl("pkey", *_PUBLIC_DER_OPTIONS, stdin=content)
        return cls(PublicKey(_extract_sm2_point("the derived key", encoded)), content, "")

    def sign(self, message: bytes) -> bytes:
        """Return the signature of `message`: r and s, 32 big-endian bytes each."""
        with tempfile.NamedTemporaryFile(prefix="liteseal-") as file:
            Path(file.name).write_bytes(message)
            command = (*_SM2_DIGEST_ARGUMENTS, "-sign", "/dev/stdin", *_PASSPHRASE_OPTIONS, file.name)
            encoded = _run_openssl(*command, stdin=self.content, passphrase=self.passphrase)
        signature = decode_signature(encoded)
        if not signature or not self.public.is_valid_signature(message, signature):
            raise LiteSealError(
                "openssl produced no valid SM2 signature: the key is corrupt, or OpenSSL is older than 3.0"
            )
        return signature


def read_signature(path: str | Path) -> bytes:
    """Return r and s from the file `path`, which has them as DER or as 64 raw bytes."""
    require_file(Path(path))
    with Path(path).open("rb") as file:
        content = file.read(_MAX_FILE_BYTES)
    signature = decode_signature(content) or content
    if len(signature) != 2 * _SCALAR_BYTES:
        raise InputError(f"{path} is not an SM2 signature: expected DER, or r and s as 64 raw bytes")
    return signature


def encode_signature(signature: bytes) -> bytes:
    """Return the DER encoding of `signature`, which is r and s."""
    return encode_dss_signature(*map(int.from_bytes, (signature[:_SCALAR_BYTES], signature[_SCALAR_BYTES:])))


def decode_signature(encoded: bytes) -> bytes | None:
    """Return r and s from the DER value `encoded`, or None if it is malformed."""
    try:
        return b"".join(number.to_bytes(_SCALAR_BYTES) for number in decode_dss_signature(encoded))
    except ValueError, OverflowError:
        return None


def read_boot_key(path: str | Path) -> bytes:
    return _read_hex_secret(path, "boot key", 16)


def read_device_secret(path: str | Path) -> bytes:
    return _read_hex_secret(path, "device secret", DEVICE_SECRET_BYTES)


def _read_hex_secret(path: str | Path, description: str, byte_count: int) -> bytes:
    # If `path` is the key itself, the usual missing-file error would print it.
    if _HEX_SECRET_PATTERN.search(str(path)) and not Path(path).exists():
        raise InputError(
            f"the {description} file does not exist: pass the name of a file, not the key itself"
        )
    digits = decode_text(_read_key_file(path), path, errors="replace").strip()
    if len(digits) != 2 * byte_count or not _HEX_SECRET_PATTERN.fullmatch(digits):
        raise InputError(
            f"{path} is not a {description}, which is {2 * byte_count} hex digits, "
            f"as from `openssl rand -hex {byte_count}`"
        )
    return bytes.fromhex(digits)


def _read_key_file(path: str | Path) -> bytes:
    if "-----BEGIN" in str(path):
        raise InputError("expected the name of a key file, not the key's PEM text")
    try:
        with Path(path).open("rb") as file:
            content = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the key {path}: {error.strerror}") from None
    if not content or len(content) > _MAX_FILE_BYTES:
        raise InputError(f"{path} is {'too large to be a key' if content else 'empty'}")
    reject_utf16(content, path)
    return content


def _extract_sm2_point(path: str | Path, encoded: bytes) -> bytes:
    encoded = _run_openssl(
        "ec", "-pubin", "-inform", "DER", *_PUBLIC_DER_OPTIONS, *_UNCOMPRESSED_POINT_OPTIONS, stdin=encoded
    )
    if not encoded.startswith((_SM2_PREFIX, _REPEATED_OID_PREFIX)):
        raise InputError(f"{path} is not an SM2 key: make one with `openssl genpkey -algorithm SM2`")
    return encoded[-2 * _SCALAR_BYTES :]


def _get_passphrase(path: str | Path) -> str:
    if PASSPHRASE_VARIABLE in os.environ:
        return os.environ[PASSPHRASE_VARIABLE]
    if sys.stdin.isatty():
        return getpass.getpass(f"Passphrase of {path}: ")
    if line := sys.stdin.readline():
        return line.rstrip("\r\n")
    raise InputError(f"{path} is protected by a passphrase: set {PASSPHRASE_VARIABLE}, or use a terminal")


def _run_openssl(*arguments: str | Path, stdin: bytes, passphrase: str = "") -> bytes:
    """Run `openssl` with `arguments`. Returns its standard output, or empty bytes if it fails."""
    return _run_openssl_with_stderr(arguments, stdin, passphrase)[0]


def _run_openssl_with_stderr(
    arguments: Sequence[str | Path], stdin: bytes, passphrase: str
) -> tuple[bytes, bytes]:
    """Like `_run_openssl`, but also returns the standard error."""
    with tools.spawn_process(
        [tools.OPENSSL.require(), *arguments],
        env=os.environ | {PASSPHRASE_VARIABLE: passphrase},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        output, diagnostics = process.communicate(stdin)
    return b"" if process.returncode else output, diagnostics
