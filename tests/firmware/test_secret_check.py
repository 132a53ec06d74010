"""No route packs a signing key, a boot key or a device secret into an image."""

import json
from pathlib import Path
from random import Random

import pytest

from liteseal.cli import main
from liteseal.firmware.toolchain.secret_check import reject_embedded_keys, reject_secret
from liteseal.support.errors import InputError
from tests.boot_keys import BOOT_KEY, write_keys
from tests.firmware.sm2.openssl import run_openssl

DEVICE_SECRET = Random(1).randbytes(32).hex()
PASSPHRASE = ("-passout", "pass:secret")


@pytest.fixture
def keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.c").write_text("int main(void) { return 0; }")
    Path("device.secret").write_text(f"{DEVICE_SECRET}\n")
    return write_keys(tmp_path)


@pytest.mark.parametrize("secret_file", ["owner.pem", "owner.key", "device.secret"])
@pytest.mark.parametrize("route", ["--file", "--stdin", "--env", "linux"])
def test_secret_under_another_name_is_rejected(keys, route, secret_file, capsys):
    text = Path(secret_file).read_text()
    Path("data.txt").symlink_to(secret_file)
    argv = {"--env": ["image", "p.c", f"--env=DATA={text}"], "linux": ["linux", "--file", "data.txt"]}
    assert main([*argv.get(route, ["image", "p.c", route, "data.txt"]), "--out", "out.bin"]) == 2
    message = capsys.readouterr().err
    assert "must not be packed" in message and text[30:60].strip() not in message
    assert not Path("out.bin").exists()


@pytest.mark.parametrize(
    "conversion",
    [
        ("pkey", "-text"),
        ("pkey", "-outform", "DER"),
        ("pkey", "-aes256", *PASSPHRASE),
        ("pkcs8", "-topk8", "-outform", "DER", *PASSPHRASE),
        ("ec",),
        ("ec", "-aes128", *PASSPHRASE),
        ("ec", "-param_enc", "explicit"),
    ],
    ids=" ".join,
)
def test_signing_key_is_recognized_in_every_format(keys, conversion):
    content = run_openssl(*conversion, "-in", keys.private)
    copies = [content]
    if "DER" not in conversion:
        text = content.decode()
        copies += [text.replace("\n", "\r\n").encode("utf-16"), json.dumps({"key": text}).encode()]
    for copy in copies:
        with pytest.raises(InputError, match="private key"):
            reject_secret(copy, "file")


def test_other_data_is_accepted(keys):
    for content in (
        b"",
        keys.public.read_bytes(),
        run_openssl("pkey", "-in", keys.private, "-pubout", "-outform", "DER"),
        run_openssl("genpkey", "-algorithm", "ED25519"),
        f"{DEVICE_SECRET}  file.txt\n".encode(),
        b"-----BEGIN PRIVATE KEY-----\0-----END PRIVATE KEY-----",
        Random(2).randbytes(4096),
    ):
        reject_secret(content, "file")


def test_own_keys_are_found_anywhere_in_payload(keys):
    pem = keys.private.read_bytes()
    scalar = run_openssl("ec", "-in", keys.private, "-outform", "DER").partition(b"\x04\x20")[2][:32]
    for secret in (pem, scalar, scalar.hex().encode(), BOOT_KEY, BOOT_KEY.hex().upper().encode()):
        with pytest.raises(InputError, match="must not be packed"):
            reject_embedded_keys(b"code" + secret + b"data", pem, BOOT_KEY)
    reject_embedded_keys(keys.public.read_bytes() + bytes(range(256)), pem, bytes(range(16)))
