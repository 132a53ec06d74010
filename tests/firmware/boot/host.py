"""Runs the C code of the boot ROM and the updater on the host, with sanitizers, against the flash model.

A boot takes a millisecond here and seconds on the RTL, so the exhaustive tests run here.
"""

import contextlib
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from liteseal.firmware.boot.slots import SECTOR_BYTES
from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY
from liteseal.sim.verilator.model import HARNESS
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.host_compiler import HOST_C_FLAGS, HOST_CXX_FLAGS
from tests.firmware.sm2.host import SANITIZER_FLAGS

RAM_BYTES = 16 * 1024
NEVER = 2**64 - 1
_STATE_BYTES = 64
_BOARD_SOURCE = Path(__file__).with_name("board.cpp")
_IDENTITY_SOURCES = ("rom/identity.c", "rom/certificate.c")
_POLICIES = {True: "signed", False: "open"}


@cache
def _build_programs():
    patterns = ("boot/*.c", "rom/slots.c", "rom/serial.c", "rom/signed.c", "rom/open.c", *_IDENTITY_SOURCES)
    boot_sources = sorted(path for pattern in patterns for path in FIRMWARE_DIRECTORY.glob(pattern))
    patterns = ("sm2/*.c", "sm[34]*.c", "crypto.c")
    crypto = sorted(path for pattern in patterns for path in (FIRMWARE_DIRECTORY / "crypto").glob(pattern))
    flags = ["-ffunction-sections", "-idirafter", FIRMWARE_DIRECTORY / "include"]

    def build(output_directory):
        # The crypto library has its own sanitized tests, and would dominate the run time here.
        tools.run_command(["gcc", *HOST_C_FLAGS, *flags, "-O2", "-c", *crypto], cwd=output_directory)
        for source in boot_sources:
            tools.run_command(
                [
                    "gcc",
                    *HOST_C_FLAGS,
                    *flags,
                    *SANITIZER_FLAGS,
                    "-c",
                    source,
                    "-o",
                    f"{source.parent.name}-{source.stem}.o",
                ],
                cwd=output_directory,
            )
        tools.run_command(["g++", *HOST_CXX_FLAGS, *flags, "-O2", "-c", _BOARD_SOURCE], cwd=output_directory)
        for signed, policy in _POLICIES.items():
            objects = set(output_directory.glob("*.o")) - {
                output_directory / f"rom-{_POLICIES[not signed]}.o"
            }
            if not signed:
                objects.remove(output_directory / "rom-identity.o")
            tools.run_command(
                ["g++", *SANITIZER_FLAGS, "-Wl,--gc-sections", *sorted(objects), "-o", policy],
                cwd=output_directory,
            )

    headers = (
        FIRMWARE_DIRECTORY / "include" / "liteseal",
        FIRMWARE_DIRECTORY / "boot" / "boot.h",
        FIRMWARE_DIRECTORY / "boot" / "handover.h",
        FIRMWARE_DIRECTORY / "rom" / "rom.h",
    )
    key = compute_digest(
        *boot_sources,
        FIRMWARE_DIRECTORY / "crypto",
        *headers,
        _BOARD_SOURCE,
        HARNESS / "flash_chip.h",
        tools.HOST_CXX.get_version(),
    )
    return get_or_build("boot-host", compute_digest(key, Path(__file__)), build)


@dataclass(frozen=True)
class BootResult:
    """`memory` is main RAM up to its last non-zero byte."""

    started: bool
    on_trial: bool
    power_cut: bool
    slot: str
    version: int
    memory: bytes
    output: bytes


class HostBoard:
    def __init__(self, process, owner, chip_bytes):
        self._process, self.layout = process, owner.layout
        self._states = self.layout.build_contents(b"")[self.layout.state_offset :]
        self._send_command("new", chip_bytes or owner.layout.chip_bytes, RAM_BYTES, owner.pack_record().hex())
        self.power_on()

    def _send_command(self, *words):
        print(*words, file=self._process.stdin, flush=True)
        response = self._process.stdout.readline()
        assert response, self._process.stderr.read()
        return response.strip()

    def write(self, offset, content):
        self._send_command("write", offset, content.hex())

    def read(self, offset, count):
        return bytes.fromhex(self._send_command("read", offset, count)[1:])

    def exchange(self, sent):
        """Send one SPI command, and return the bytes that were received meanwhile."""
        return bytes.fromhex(self._send_command("exchange", sent.hex())[1:])

    def load(self, image):
        """Install `image` like `liteseal load --flash --image`, without erasing anything after it."""
        for sector in (0, SECTOR_BYTES):
            self.write(self.layout.state_offset + sector, self._states[sector:][:_STATE_BYTES])
        self.write(self.layout.first_slot, image)

    def power_on(self, cut_at=NEVER, progress=0, seed=0, unstable=NEVER, first_wrong=True, protected=False):
        self._send_command("power", cut_at, progress, seed, unstable, int(first_wrong), int(protected))

    def boot(self, serial=None):
        """Boot from flash, or from the UART input `serial` if it is given."""
        response = (
            self._send_command("boot") if serial is None else self._send_command("serial", serial.hex())
        )
        started, slot, version, memory, output = response.split()
        outcome = int(started) > 0, started == "2", started == "-1", "-AB"[int(slot)], int(version)
        return BootResult(*outcome, bytes.fromhex(memory[1:]), bytes.fromhex(output[1:]))

    def update(self, image, chunk_bytes=1000):
        return self._send_command("update", chunk_bytes, image.hex())

    def confirm(self):
        return self._send_command("confirm", 0)

    def get_handover(self):
        """Return the bytes that the ROM left for the running program, which are none without a secret."""
        return bytes.fromhex(self._send_command("handover")[1:])

    def attest(self, challenge, capacity=4096):
        """Return the status and the evidence of `liteseal_create_attestation`."""
        status, evidence = self._send_command("attest", capacity, challenge.hex()).split()
        return int(status), bytes.fromhex(evidence[1:]).decode()

    def get_failed_update(self):
        response = self._send_command("failed")
        return int(response) if response else None


@contextlib.contextmanager
def open_host_board(owner, chip_bytes=None):
    # Leak checking needs ptrace, which containers often forbid.
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    program = _build_programs() / _POLICIES[bool(owner.public_key)]
    with tools.spawn_process([program], text=True, env=environment, **pipes) as process:
        yield HostBoard(process, owner, chip_bytes)
