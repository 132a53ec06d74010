"""`liteseal image` for flash: key file formats, `--inspect`, and invalid input."""

import io

import pytest

from liteseal.cli import main
from liteseal.firmware.boot.image import build_flash_image, find_image_error
from liteseal.firmware.boot.keys import PASSPHRASE_VARIABLE, PrivateKey, PublicKey, read_boot_key
from liteseal.firmware.boot.manifest import MANIFEST_BYTES
from liteseal.firmware.boot.slots import FlashLayout
from tests.boot_keys import BOOT_KEY, create_owner, get_private_key, write_keys
from tests.firmware.boot.images import build_signed_image, flip_bit, generate_payload
from tests.firmware.sm2.openssl import run_openssl

SOURCE = "int main(void) { return 0; }"
SIGN = ("image", "p.c", "--version", 1, "--sign")


@pytest.fixture
def keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(PASSPHRASE_VARIABLE, raising=False)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    (tmp_path / "p.c").write_text(SOURCE)
    return write_keys(tmp_path)


@pytest.fixture
def command(capsys):
    def run_command(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run_command


def to_windows_text(content):
    return b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")


@pytest.mark.parametrize(
    "conversion",
    [
        ("pkey", "-aes256", "-passout", "pass:sésame ouvre-toi"),
        ("ec", "-aes128", "-passout", "pass:sésame ouvre-toi"),
        ("ec",),
        ("ec", "-conv_form", "compressed"),
        ("pkey", "-outform", "DER"),
        ("pkey", "-text"),
    ],
    ids=" ".join,
)
def test_private_key_formats(keys, tmp_path, monkeypatch, conversion):
    monkeypatch.setenv(PASSPHRASE_VARIABLE, "sésame ouvre-toi")
    content = run_openssl(*conversion, "-in", keys.private)
    for file_content in (content,) if "DER" in conversion else (content, to_windows_text(content)):
        (tmp_path / "key").write_bytes(file_content)
        key = PrivateKey.read("key")
        assert find_image_error(build_flash_image(generate_payload(1), key=key), create_owner()) is None
        assert "sésame" not in repr(key) and "KEY" not in repr(key)


def test_public_and_boot_key_formats(keys):
    plain = keys.public.read_bytes()
    compressed = run_openssl("ec", "-in", keys.private, "-pubout", "-conv_form", "compressed")
    for content in (
        to_windows_text(plain),
        compressed,
        run_openssl("pkey", "-pubin", "-outform", "DER", stdin=plain),
    ):
        keys.public.write_bytes(content)
        assert PublicKey.read(keys.public) == get_private_key("owner").public
    keys.boot.write_bytes(to_windows_text(keys.boot.read_bytes().upper()))
    assert read_boot_key(keys.boot) == BOOT_KEY and repr(BOOT_KEY) not in repr(create_owner())


def test_passphrase_from_stdin(keys, command, tmp_path, monkeypatch):
    run_openssl("pkey", "-in", keys.private, "-aes256", "-passout", "pass:right", "-out", "locked.pem")
    assert "protected by a passphrase" in command(*SIGN, "locked.pem")[2]
    monkeypatch.setattr("sys.stdin", io.StringIO("wrong\nright\r\n"))
    assert command(*SIGN, "locked.pem") == (2, "", "error: the passphrase does not decrypt locked.pem\n")
    assert not (tmp_path / "p.bin").exists()
    assert PrivateKey.read("locked.pem").public == get_private_key("owner").public


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*SIGN, "absent.pem"), "cannot read the key absent.pem"),
        ((*SIGN, "owner-public.pem"), "is a public key"),
        ((*SIGN, "p.c"), "is not a private key"),
        ((*SIGN, "p256.pem"), "is not an SM2 key"),
        ((*SIGN, "ed25519.pem"), "is not an SM2 key"),
        ((*SIGN, "/dev/zero"), "too large to be a key"),
        ((*SIGN, "owner.pem", "--boot-key", "owner.pem"), "is not a boot key"),
        ((*SIGN, "owner.pem", "--boot-key", BOOT_KEY.hex()), "not the key itself"),
        (("image", "p.c", "--flash", "--version", "1.2"), "is not a version"),
        (("image", "p.c", "--flash", "--version", 2**32), "is not a version"),
        ((*SIGN, "owner.pem", "--confirm-within", "nan"), "not a number of seconds"),
        (("image", "p.c", "--sign", "owner.pem"), "needs --version"),
        (("image", "p.c", "--signer", "owner-public.pem", "--version", 1), "must be used together"),
        (("image", "p.c", "--flash", "--revoke-earlier-keys"), "needs --sign"),
        (("image", "p.c", "--attach-signature", "p.c", "--out", "p.bin"), "is not an SM2 signature"),
        (("run", "--flash", "p.c", *2 * ("--trust", "owner-public.pem")), "the same key twice"),
        (("run", "--flash", "p.c", *5 * ("--trust", "owner-public.pem")), "the limit is 4"),
        (("run", "--flash", "p.c", "--trust", "owner-public.pem", "--protection", "off"), "--protection on"),
        (("run", "--flash", "p.c", "--trust", "owner-public.pem", "--assessment", "on"), "--assessment off"),
        (("image", "p.c", "--flash", "--boot-key", "owner.key"), "needs --sign"),
        (("image", "p.c", "--version", 0), "needs --flash or --sign"),
        (("image", "p.c", "--inspect", "p.c"), "makes no image"),
        (("image", "--inspect", "p.c"), "is not an image for flash"),
        (("run", "--flash", "p.c", "--trust", "owner.pem"), "holds a private key"),
        (("run", "--flash", "p.c", "--trust", "p256-public.pem"), "is not an SM2 key"),
        (("run", "--flash", "p.c", "--boot-key", "owner.key"), "needs --trust"),
        (("run", "--flash", "absent.bin"), "no such file"),
        (("run", "--flash", "p.c", "p.c"), "takes no PROGRAM"),
        (("run", "p.c", "--trust", "owner-public.pem"), "needs --flash"),
    ],
)
def test_invalid_input_prints_one_error_without_secrets(keys, command, tmp_path, arguments, message):
    run_openssl("ecparam", "-name", "prime256v1", "-genkey", "-out", "p256.pem")
    run_openssl("pkey", "-in", "p256.pem", "-pubout", "-out", "p256-public.pem")
    run_openssl("genpkey", "-algorithm", "ed25519", "-out", "ed25519.pem")
    status, stdout_text, stderr_text = command(*arguments)
    assert (status, stdout_text, stderr_text.count("\n")) == (2, "", 1) and message in stderr_text
    assert BOOT_KEY.hex() not in stderr_text and keys.private.read_text().splitlines()[1] not in stderr_text
    assert not (tmp_path / "p.bin").exists()


@pytest.mark.slow
def test_key_overwrite_and_slot_overflow_are_rejected(keys, command, tmp_path):
    assert "is one of the inputs" in command(*SIGN, keys.private, "--out", keys.private)[2]
    assert keys.private.read_bytes() == get_private_key("owner").content
    (tmp_path / "large").write_bytes(bytes(FlashLayout().slot_bytes))
    assert "too large for its slot" in command("image", "p.c", "--flash", "--file", "large")[2]
    assert not (tmp_path / "p.bin").exists()


def test_inspect_shows_and_verifies_image(keys, command, tmp_path):
    image, file = build_signed_image(generate_payload(1), version=12, boot_key=BOOT_KEY), tmp_path / "image"
    file.write_bytes(image)
    status, stdout_text, _ = command(
        "image", "--inspect", file, "--trust", keys.public, "--boot-key", keys.boot
    )
    digest = run_openssl("dgst", "-sm3", "-r", stdin=image[MANIFEST_BYTES:]).split()[0].decode()
    key = run_openssl("pkey", "-pubin", "-in", keys.public, "-outform", "DER")
    fingerprint = run_openssl("dgst", "-sm3", "-r", stdin=key).split()[0].decode()
    assert status == 0 and all(
        part in stdout_text for part in ("version         12", "600 bytes", digest, fingerprint)
    )

    status, _, stderr_text = command(
        "image", "--inspect", file, "--trust", write_keys(tmp_path, "other").public
    )
    assert status == 1 and "another key" in stderr_text
    for corrupted_image, reason in (
        (flip_bit(image, 400), "digest"),
        (image[:-1], "truncated"),
        (image[:99], "truncated"),
    ):
        file.write_bytes(corrupted_image)
        status, _, stderr_text = command("image", "--inspect", file)
        assert status == 1 and reason in stderr_text
    file.write_bytes(flip_bit(image, 8, bit=1))
    assert "has format 3" in command("image", "--inspect", file)[2]
