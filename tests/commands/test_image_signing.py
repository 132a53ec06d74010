"""Signing keys from other tools, signatures that are made elsewhere, and several trusted keys."""

import base64
import os
import shutil
import sys

import pytest
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

from liteseal.firmware.boot.image import find_image_error
from liteseal.firmware.boot.keys import PrivateKey, PublicKey
from liteseal.support.errors import InputError
from tests.boot_keys import create_owner, get_private_key, write_keys
from tests.commands.test_image_flash import command, keys  # noqa: F401
from tests.firmware.sm2.openssl import run_openssl

# ruff: noqa: F811
SM2_OID = "06082a811ccf5501822d"
SM2_ORDER = 0xFFFFFFFEFFFFFFFFFFFFFFFFFFFFFFFF7203DF6B21C6052B53BBF40939D54123
SIGN_COMMAND = ("dgst", "-sm3", "-sign", "owner.pem")


def encode_der(tag, *parts):
    content = b"".join(bytes.fromhex(part) if isinstance(part, str) else part for part in parts)
    return bytes([tag, *[0x81] * (len(content) > 127), len(content)]) + content


def write_wrapped_key(path, prf_oid):
    """Encrypt the owner's key with PBKDF2-HMAC-SM3 and SM4-CBC, using OpenSSL's primitives."""
    salt, iv = "5a" * 16, "c3" * 16
    options = ("digest:SM3", "pass:example", f"hexsalt:{salt}", "iter:1000")
    key = run_openssl("kdf", "-keylen", "16", "-binary", *(f"-kdfopt={text}" for text in options), "PBKDF2")
    plaintext = run_openssl("pkcs8", "-topk8", "-nocrypt", "-outform", "DER", "-in", "owner.pem")
    ciphertext = run_openssl("enc", "-sm4-cbc", "-K", key.hex(), "-iv", iv, stdin=plaintext)
    kdf_parameters = encode_der(0x30, encode_der(4, salt), "020203e8 020110", encode_der(0x30, prf_oid))
    kdf = encode_der(0x30, "06092a864886f70d01050c", kdf_parameters)
    cipher = encode_der(0x30, "06082a811ccf55016802", encode_der(4, iv))
    scheme = encode_der(0x30, "06092a864886f70d01050d", encode_der(0x30, kdf, cipher))
    body = base64.encodebytes(encode_der(0x30, scheme, encode_der(4, ciphertext))).decode()
    path.write_text(f"-----BEGIN ENCRYPTED PRIVATE KEY-----\n{body}-----END ENCRYPTED PRIVATE KEY-----\n")
    return path


def test_gmssl_key_signs_and_unknown_encryption_is_named(keys, tmp_path):
    path = write_wrapped_key(tmp_path / "gmssl.pem", "06092a811ccf5501831102")
    key = PrivateKey.read(path, "example")
    assert get_private_key("owner").public.is_valid_signature(b"message", key.sign(b"message"))
    with pytest.raises(InputError, match="passphrase does not decrypt"):
        PrivateKey.read(path, "wrong")
    with pytest.raises(InputError, match="unsupported encryption"):
        PrivateKey.read(write_wrapped_key(path, "06092a811ccf5501831163"), "example")


@pytest.mark.parametrize("secret", [0, SM2_ORDER - 1, SM2_ORDER, SM2_ORDER + 1])
def test_secret_out_of_range_is_rejected(tmp_path, secret):
    path = tmp_path / "key.der"
    path.write_bytes(
        encode_der(0x30, "020101", encode_der(4, secret.to_bytes(32)), encode_der(0xA0, SM2_OID))
    )
    with pytest.raises(InputError, match=r"not a valid SM2 key|not a private key"):
        PrivateKey.read(path)


def test_repeated_oid_is_accepted_in_files_and_from_openssl(keys, tmp_path, monkeypatch):
    """The wrapper rewrites OpenSSL's DER public keys as versions 3.0.0 to 3.0.10 encode them."""
    standard, repeated = "3059301306072a8648ce3d0201", f"305a3014{SM2_OID}"
    encoded = run_openssl("pkey", "-pubin", "-in", keys.public, "-outform", "DER")
    keys.public.write_bytes(bytes.fromhex(encoded.hex().replace(standard, repeated)))
    wrapper = tmp_path / "openssl"
    wrapper.write_text(
        f"#!{sys.executable} -S\nimport subprocess, sys\n"
        f"result = subprocess.run([{shutil.which('openssl')!r}, *sys.argv[1:]], stdout=subprocess.PIPE)\n"
        f"sys.stdout.buffer.write(bytes.fromhex(result.stdout.hex().replace({standard!r}, {repeated!r})))\n"
        "sys.exit(result.returncode)\n"
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert (
        PublicKey.read(keys.public) == PrivateKey.read(keys.private).public == get_private_key("owner").public
    )


@pytest.mark.slow
def test_signature_made_elsewhere_is_attached(keys, command, tmp_path):
    options = ("--signer", keys.public, "--bytes-to-sign", "message", "--boot-key", keys.boot)
    assert command("image", "p.c", *options, "--version", 2, "--revoke-earlier-keys")[0] == 0
    assert "none has been attached" in command("image", "--inspect", "p.bin")[2]
    attach = ("image", "p.bin", "--attach-signature", "signature", "--out", "signed.bin")
    run_openssl(*SIGN_COMMAND, "-sigopt", "distid:other", "-out", "signature", "message")
    status, _, stderr_text = command(*attach)
    assert status == 2 and "1234567812345678" in stderr_text and not (tmp_path / "signed.bin").exists()

    encoded = run_openssl(*SIGN_COMMAND, "-sigopt", "distid:1234567812345678", "message")
    for signature in (encoded, b"".join(number.to_bytes(32) for number in decode_dss_signature(encoded))):
        (tmp_path / "signature").write_bytes(signature)
        assert command(*attach) == (0, "signed.bin\n", "")
        assert find_image_error((tmp_path / "signed.bin").read_bytes(), create_owner()) is None
    trusted = ("--trust", write_keys(tmp_path, "other").public, "--trust", keys.public)
    status, stdout_text, _ = command("image", "--inspect", "signed.bin", *trusted)
    assert status == 0 and "earlier keys" in stdout_text
