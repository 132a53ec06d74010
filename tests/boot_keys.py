"""Keys for the signed boot tests, generated with the OpenSSL commands that the manual shows."""

import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from liteseal.firmware.boot.keys import PrivateKey
from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.boot.slots import FlashLayout
from liteseal.support.sizes import MIB
from tests.firmware.sm2.openssl import run_openssl

BOOT_KEY = bytes.fromhex("5ec2e7b007c0ffee0123456789abcdef")
DEVICE_SECRET = bytes.fromhex("d3c1ce5ec2e7" * 5 + "0a71")
SMALL_LAYOUT = FlashLayout(2 * MIB)


@dataclass(frozen=True)
class KeyFiles:
    private: Path
    public: Path
    boot: Path


def write_keys(directory, name="owner"):
    files = KeyFiles(directory / f"{name}.pem", directory / f"{name}-public.pem", directory / f"{name}.key")
    files.private.write_bytes(get_private_key(name).content)
    run_openssl("pkey", "-in", files.private, "-pubout", "-out", files.public)
    files.boot.write_text(f"{BOOT_KEY.hex()}\n")
    return files


@cache
def get_private_key(name):
    with tempfile.TemporaryDirectory() as directory:
        run_openssl("genpkey", "-algorithm", "SM2", "-out", Path(directory, name))
        return PrivateKey.read(Path(directory, name))


def create_owner(boot_key=BOOT_KEY, min_version=0, device_secret=None):
    return Owner(
        get_private_key("owner").public, boot_key, min_version, SMALL_LAYOUT, device_secret=device_secret
    )
