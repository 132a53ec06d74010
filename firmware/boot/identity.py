"""The verifier's side of attestation: a device's certificate, and the validation of its evidence.

rom/identity.c derives the same device key, and rom/certificate.c encodes the certificates that it issues.
"""

from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.kdf.kbkdf import KBKDFHMAC, CounterLocation, Mode

from liteseal.cores.sm2 import curve
from liteseal.firmware.boot import der
from liteseal.firmware.boot.der import decode_pem, encode_der, encode_pem, split_der
from liteseal.firmware.boot.keys import PrivateKey, PublicKey, decode_signature, encode_signature
from liteseal.firmware.boot.manifest import compute_sm3
from liteseal.support.encoding import decode_text
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.sizes import MIB

_KEY_ID_BYTES = 20
_MAX_FILE_BYTES = MIB
_TCB_INFO_OID = x509.ObjectIdentifier("2.23.133.5.4.1")
_VERSION_3 = bytes.fromhex("a003 020102")
_SM2_WITH_SM3 = bytes.fromhex("300a 06082a811ccf55018375")
_COMMON_NAME_OID = bytes.fromhex("0603550403")
_VALIDITY = b"\x30\x20\x17\x0d000101000000Z\x18\x0f99991231235959Z"
# Critical extensions: a CA with a path length of 0, whose key signs only certificates.
_BASIC_CONSTRAINTS = bytes.fromhex("3012 0603551d13 0101ff 0408 3006 0101ff 020100")
_KEY_USAGE = bytes.fromhex("300e 0603551d0f 0101ff 0404 03020204")
_SUBJECT_KEY_ID_HEAD = bytes.fromhex("301d 0603551d0e 0416 0414")
_EXTENSIONS_TAG = 0xA3


class AttestationError(LiteSealError):
    """The evidence is malformed, or does not match."""


@dataclass(frozen=True)
class AttestedImage:
    digest: bytes
    version: int
    signer: PublicKey


def derive_device_key(secret: bytes) -> PrivateKey:
    label = b"LiteSeal device key"
    kdf = KBKDFHMAC(hashes.SM3(), Mode.CounterMode, 32, 4, 4, CounterLocation.BeforeFixed, label, b"", None)
    scalar = kdf.derive(secret)
    while not 0 < int.from_bytes(scalar) < curve.N:
        scalar = compute_sm3(scalar)
    return PrivateKey.from_scalar(scalar)


def compute_device_id(device_key: PublicKey) -> bytes:
    return compute_sm3(device_key.point)[:_KEY_ID_BYTES]


def create_device_certificate(device_key: PrivateKey) -> str:
    """Return the self-signed certificate of `device_key`, as PEM."""
    device_id = compute_device_id(device_key.public)
    name = _encode_name(device_id)
    extensions = encode_der(der.SEQUENCE, _BASIC_CONSTRAINTS, _KEY_USAGE, _SUBJECT_KEY_ID_HEAD + device_id)
    body = encode_der(
        der.SEQUENCE,
        *(_VERSION_3, encode_der(der.INTEGER, b"\1"), _SM2_WITH_SM3, name, _VALIDITY, name),
        *(device_key.public.der, encode_der(_EXTENSIONS_TAG, extensions)),
    )
    return encode_pem("CERTIFICATE", _encode_certificate(body, device_key.sign(body)))


def parse_device_certificate(text: str) -> PublicKey | None:
    """Return the key in `text`, or None unless that is an intact output of `create_device_certificate`."""
    parts = _split_certificate(text)
    key = parts and PublicKey.find_in_der(parts[0])
    if not parts or not key or _encode_name(compute_device_id(key)) not in parts[0]:
        return None
    return key if key.is_valid_signature(*parts) else None


def verify_evidence(evidence: str, device_key: PublicKey, challenge: bytes) -> AttestedImage:
    """Return the image that signed `challenge` on the device of `device_key`, or raise `AttestationError`."""
    parts = _split_certificate(evidence)
    signature = decode_signature(decode_pem("SM2 SIGNATURE", evidence) or b"")
    if not parts or not signature:
        raise AttestationError(
            "the evidence is malformed: expected one certificate and one signature, as PEM"
        )
    # No field of the certificate is parsed before its signature has been verified.
    if not device_key.is_valid_signature(*parts):
        raise AttestationError("the evidence is from another device, or its certificate was modified")
    certificate = x509.load_der_x509_certificate(_encode_certificate(*parts))
    tcb_info = next((item.value for item in certificate.extensions if item.oid == _TCB_INFO_OID), None)
    attestation_key = PublicKey.find_in_der(parts[0])
    if not tcb_info or not attestation_key:
        raise AttestationError("the certificate in the evidence is not that of an image")
    if not attestation_key.is_valid_signature(challenge, signature):
        raise AttestationError("the evidence is for another challenge, or its signature was modified")
    version, fwids, signer = split_der(split_der(tcb_info.public_bytes())[0])
    _, digest = split_der(split_der(fwids)[0])
    return AttestedImage(digest, int.from_bytes(version), PublicKey(signer))


def read_pem_file(path: Path) -> str:
    """Return the text of `path`, which may be a pipe. Raises `InputError` if it is too large."""
    with path.open("rb") as file:
        content = file.read(_MAX_FILE_BYTES + 1)
    if len(content) > _MAX_FILE_BYTES:
        raise InputError(f"{path} is too large for a certificate or evidence: the limit is 1 MiB")
    return decode_text(content, path, errors="replace")


def _encode_name(device_id: bytes) -> bytes:
    common_name = encode_der(der.UTF8_STRING, device_id.hex().encode())
    return encode_der(
        der.SEQUENCE, encode_der(der.SET, encode_der(der.SEQUENCE, _COMMON_NAME_OID, common_name))
    )


def _encode_certificate(body: bytes, signature: bytes) -> bytes:
    signature_bits = encode_der(der.BIT_STRING, b"\0", encode_signature(signature))
    return encode_der(der.SEQUENCE, body, _SM2_WITH_SM3, signature_bits)


def _split_certificate(text: str) -> tuple[bytes, bytes] | None:
    """Return the TBSCertificate and the signature of the SM2 certificate in `text`, or None if malformed."""
    encoded = decode_pem("CERTIFICATE", text) or b""
    try:
        fields, _, signature_bits = split_der(split_der(encoded)[0])
    except ValueError, IndexError:
        return None
    body, signature = encode_der(der.SEQUENCE, fields), decode_signature(signature_bits[1:])
    # The comparison covers the bytes that the signature does not.
    return (body, signature) if signature and _encode_certificate(body, signature) == encoded else None
