"""Runs the C code of protected storage on the host, with sanitizers, against the flash model."""

import contextlib
import os
import subprocess
from enum import IntEnum
from functools import cache
from pathlib import Path

from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY
from liteseal.sim.verilator.model import HARNESS
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.host_compiler import HOST_C_FLAGS, HOST_CXX_FLAGS
from liteseal.support.sizes import KIB
from tests.firmware.boot.host import NEVER
from tests.firmware.sm2.host import SANITIZER_FLAGS

STORAGE_KEY = bytes(range(32))
# Two sectors in each bank, so that few writes reach a compaction.
REGION_BYTES = 16 * KIB
WRITE_ONCE, NO_CONFIDENTIALITY, NO_REPLAY_PROTECTION = 1, 2, 4
_DEVICE_SOURCE = Path(__file__).with_name("device.cpp")


class Status(IntEnum):
    SUCCESS = 0
    NOT_PERMITTED = -133
    NOT_SUPPORTED = -134
    INVALID_ARGUMENT = -135
    DOES_NOT_EXIST = -140
    INSUFFICIENT_STORAGE = -142
    STORAGE_FAILURE = -146
    INVALID_SIGNATURE = -149
    DATA_CORRUPT = -152


@cache
def _build_program():
    def find_sources(*patterns):
        return sorted(path for pattern in patterns for path in FIRMWARE_DIRECTORY.glob(pattern))

    storage = find_sources("storage/api.c", "storage/cipher.c", "storage/log.c")
    # These have sanitized tests of their own, and would dominate the run time here.
    libraries = find_sources("boot/flash.c", "crypto/sm[34]*.c", "crypto/crypto.c")
    flags = ["-c", "-ffunction-sections", "-idirafter", FIRMWARE_DIRECTORY / "include"]

    def build(output_directory):
        def run(*command):
            tools.run_command(command, cwd=output_directory)

        run("gcc", *HOST_C_FLAGS, *flags, "-O2", *libraries)
        run("gcc", *HOST_C_FLAGS, *flags, *SANITIZER_FLAGS, *storage)
        run("g++", *HOST_CXX_FLAGS, *flags, "-O2", _DEVICE_SOURCE)
        wrappers = [f"-Wl,--wrap=liteseal_flash_{name}" for name in ("read", "erase", "program")]
        objects = sorted(output_directory.glob("*.o"))
        run("g++", *SANITIZER_FLAGS, "-Wl,--gc-sections", *wrappers, *objects, "-o", "device")

    headers = find_sources("include/liteseal", "include/psa", "boot/boot.h", "storage/*.h", "crypto/*.h")
    host_files = _DEVICE_SOURCE, HARNESS / "flash_chip.h", Path(__file__)
    key = compute_digest(*storage, *libraries, *headers, *host_files, tools.HOST_CXX.get_version())
    return get_or_build("storage-host", key, build) / "device"


class HostDevice:
    def __init__(self, process):
        self._process = process

    def send_command(self, *arguments):
        """Return the words of the response, as bytes or integers."""
        words = (f"x{word.hex()}" if isinstance(word, bytes) else str(word) for word in arguments)
        print(" ".join(words), file=self._process.stdin, flush=True)
        response = self._process.stdout.readline()
        assert response, self._process.stderr.read()
        return [bytes.fromhex(word[1:]) if word[0] == "x" else int(word) for word in response.split()]

    def reset(self, *, cut_at=NEVER, progress=0, seed=0, write_protected=False, entropy=0):
        """Cycle the power. The arguments are those of `FlashFaults`, and the byte that the TRNG repeats."""
        self.send_command("reset", cut_at, progress, seed, int(write_protected), entropy)

    def write_flash(self, offset, content):
        self.send_command("write", offset, bytes(content))

    def read_flash(self):
        return self.send_command("dump")[0]

    def save_flash(self):
        self.send_command("save")

    def restore_flash(self, **reset_options):
        self.send_command("restore")
        self.reset(**reset_options)

    def get_write_count(self):
        """Return the number of erase and program commands since the last reset."""
        return self.send_command("write-count")[0]

    def set(self, uid, data, flags=0):
        return Status(self.send_command("set", uid, flags, data)[0])

    def get(self, uid, offset=0, size=4 * KIB):
        """Return the data, or the status of a failure."""
        status, data = self.send_command("get", uid, offset, size)
        assert not (status and data)
        return Status(status) if status else data

    def get_info(self, uid):
        """Return the capacity, size and flags, or the status of a failure."""
        status, *info = self.send_command("info", uid)
        return Status(status) if status else tuple(info)

    def remove(self, uid):
        return Status(self.send_command("remove", uid)[0])

    def erase(self):
        return Status(self.send_command("erase")[0])

    def get_records(self, uids):
        """Return the result of `get` for each of `uids`, except those that do not exist."""
        return {uid: result for uid in uids if (result := self.get(uid)) != Status.DOES_NOT_EXIST}


@contextlib.contextmanager
def open_host_device(key=STORAGE_KEY, region_bytes=REGION_BYTES):
    # Leak checking needs ptrace, which containers often forbid.
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with tools.spawn_process([_build_program()], text=True, env=environment, **pipes) as process:
        device = HostDevice(process)
        device.send_command("create", region_bytes, key)
        device.reset()
        yield device
