"""The ROM's key derivation and certificate, and the program's evidence, against OpenSSL and the commands."""

import dataclasses
import random
import struct
from pathlib import Path

import pytest

from liteseal.cli import main
from liteseal.firmware.boot.der import decode_pem, encode_pem
from liteseal.firmware.boot.identity import AttestationError, derive_device_key, verify_evidence
from liteseal.firmware.boot.image import build_flash_image
from liteseal.firmware.boot.keys import PrivateKey, encode_signature
from liteseal.firmware.boot.manifest import MAX_VERSION, SIGNED_PART_BYTES, Manifest
from tests.boot_keys import DEVICE_SECRET, create_owner, get_private_key, write_keys
from tests.firmware.boot.host import open_host_board
from tests.firmware.boot.images import build_signed_image, generate_payload
from tests.firmware.sm2.openssl import run_openssl

CHALLENGE = bytes(range(1, 33))
DISTINGUISHING_ID = "distid:1234567812345678"


@dataclasses.dataclass
class Attestation:
    storage_key: bytes
    attestation_key: bytes
    handover: bytes
    evidence: str


def attest(image, secret=DEVICE_SECRET, **owner_changes):
    with open_host_board(dataclasses.replace(create_owner(device_secret=secret), **owner_changes)) as board:
        board.load(image)
        assert board.boot().started
        handover, (status, evidence) = board.get_handover(), board.attest(CHALLENGE)
    assert status == 0
    return Attestation(*struct.unpack_from("8x32s32s", handover), handover, evidence)


def derive_with_openssl(label, context=b""):
    options = ("mac:HMAC", "digest:SM3", f"hexkey:{DEVICE_SECRET.hex()}", f"salt:{label}")
    options += (f"hexinfo:{context.hex()}",) * bool(context)
    arguments = [word for option in options for word in ("-kdfopt", option)]
    return run_openssl("kdf", "-keylen", "32", "-binary", *arguments, "KBKDF")


@pytest.fixture(scope="module")
def image():
    return build_signed_image(generate_payload(1), version=5)


@pytest.fixture(scope="module")
def attestation(image):
    return attest(image)


@pytest.fixture
def verify(tmp_path, monkeypatch, capsys, image, attestation):
    """A function that runs `verify` in a directory with device.pem, and returns its status and output."""
    monkeypatch.chdir(tmp_path)
    Path("device.secret").write_text(f"{DEVICE_SECRET.hex()}\n")
    assert main(["identity", "--device-secret", "device.secret", "--out", "device.pem"]) == 0

    def run_verify(evidence=attestation.evidence, challenge=CHALLENGE, expected_image=image):
        Path("evidence").write_text(evidence)
        Path("image.bin").write_bytes(expected_image)
        capsys.readouterr()
        options = ["--device", "device.pem", "--challenge", challenge.hex(), "--image", "image.bin"]
        return main(["verify", "evidence", *options]), "".join(capsys.readouterr())

    return run_verify


def test_keys_match_openssl_kbkdf(image, attestation):
    owner_key = get_private_key("owner").public.point
    assert attestation.storage_key == derive_with_openssl("LiteSeal storage key", owner_key)
    signed_part = image[:SIGNED_PART_BYTES]
    assert attestation.attestation_key == derive_with_openssl("LiteSeal attestation key", signed_part)
    device_scalar = derive_with_openssl("LiteSeal device key")
    assert derive_device_key(DEVICE_SECRET) == PrivateKey.from_scalar(device_scalar)
    assert DEVICE_SECRET not in attestation.handover and device_scalar not in attestation.handover


def test_storage_key_survives_update_and_rotation_and_attestation_key_does_not(image, attestation):
    other_key = get_private_key("other")
    successors = [
        attest(build_signed_image(generate_payload(2), version=5)),
        attest(build_signed_image(generate_payload(1), version=6)),
        attest(
            build_flash_image(generate_payload(1), version=5, key=other_key, revoke_earlier_keys=True),
            later_keys=(other_key.public,),
        ),
    ]
    assert {item.storage_key for item in successors} == {attestation.storage_key}
    assert len({item.attestation_key for item in (attestation, *successors)}) == 4
    assert attest(image, bytes(32)).storage_key != attestation.storage_key
    other_image = build_flash_image(generate_payload(1), key=other_key)
    assert attest(other_image, public_key=other_key.public).storage_key != attestation.storage_key


def test_verify_prints_attested_image(verify, image, attestation):
    digest, signer = Manifest.from_bytes(image).payload_digest, get_private_key("owner").public
    expected = (0, f"digest: {digest.hex()}\nversion: 5\nsigner: {signer.fingerprint}\n")
    assert verify() == verify(f"boot log\n{attestation.evidence}".replace("\n", "\r\n")) == expected


@pytest.mark.parametrize("version", [0, 128, MAX_VERSION])
def test_version_is_encoded(verify, version):
    image = build_signed_image(generate_payload(1), version=version)
    assert f"version: {version}\n" in verify(attest(image).evidence, expected_image=image)[1]


def test_another_image_device_or_challenge_fails(verify, image, attestation):
    other_image = build_signed_image(generate_payload(2), version=5)
    forged_signature = encode_signature(
        PrivateKey.from_scalar(attest(other_image).attestation_key).sign(CHALLENGE)
    )
    certificate = encode_pem("CERTIFICATE", decode_pem("CERTIFICATE", attestation.evidence))
    signature = attestation.evidence.removeprefix(certificate)
    for (status, output), message in (
        (verify(expected_image=other_image), "its digest is"),
        (verify(expected_image=build_signed_image(generate_payload(1), version=6)), "its version is 5"),
        (verify(attest(image, bytes(32)).evidence), "another device"),
        (verify(challenge=CHALLENGE[:-1]), "another challenge"),
        (verify(certificate + encode_pem("SM2 SIGNATURE", forged_signature)), "another challenge"),
        (verify(Path("device.pem").read_text() + signature), "not that of an image"),
        (verify(certificate), "malformed"),
        (verify(""), "malformed"),
    ):
        assert status == 1 and output.startswith("error: ") and message in output


def test_modified_evidence_fails(attestation):
    device_key, generator = derive_device_key(DEVICE_SECRET).public, random.Random(1)
    for _ in range(40):
        modified = bytearray(attestation.evidence.encode())
        modified[generator.randrange(len(modified) - 1)] ^= 1 << generator.randrange(4, 7)
        with pytest.raises(AttestationError):
            verify_evidence(modified.decode(), device_key, CHALLENGE)


def test_openssl_alone_verifies_evidence(verify, attestation):
    Path("evidence.pem").write_text(attestation.evidence)
    run_openssl(
        "verify", "-x509_strict", "-vfyopt", DISTINGUISHING_ID, "-CAfile", "device.pem", "evidence.pem"
    )
    run_openssl("x509", "-in", "evidence.pem", "-pubkey", "-noout", "-out", "key.pem")
    Path("signature").write_bytes(decode_pem("SM2 SIGNATURE", attestation.evidence))
    Path("challenge").write_bytes(CHALLENGE)
    options = ("-sigopt", DISTINGUISHING_ID, "-verify", "key.pem", "-signature", "signature")
    assert run_openssl("dgst", "-sm3", *options, "challenge") == b"Verified OK\n"


def test_attestation_fails_without_secret_challenge_or_capacity(image):
    for secret, challenge, capacity in (
        (None, CHALLENGE, 4096),
        (DEVICE_SECRET, b"", 4096),
        (DEVICE_SECRET, CHALLENGE, 900),
    ):
        with open_host_board(create_owner(device_secret=secret)) as board:
            board.load(image)
            board.boot()
            status, evidence = board.attest(challenge, capacity)
            assert status != 0 and not evidence and bool(board.get_handover()) == bool(secret)


def test_identity_replaces_only_certificate_of_same_device(verify):
    Path("other.secret").write_text("7e" * 32)
    private_key = write_keys(Path()).private

    def write_identity(secret_path, output_path, *options):
        return main(["identity", "--device-secret", secret_path, "--out", str(output_path), *options])

    assert write_identity("device.secret", "device.pem") == 0
    assert write_identity("other.secret", "device.pem") == 2
    assert write_identity("device.secret", private_key, "--force") == 2
    assert write_identity("device.secret", "device.secret", "--force") == 2
    assert write_identity("owner.key", "new.pem") == 2
    assert verify()[0] == 0
    assert write_identity("other.secret", "device.pem", "--force") == 0
    assert verify()[0] == 1
