"""Builds and runs host programs against the software backend, by default with sanitizers."""

import os
import subprocess
from functools import cache
from pathlib import Path

from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.host_compiler import HOST_C_FLAGS

SOURCE_DIRECTORY = Path(__file__).parent
SANITIZER_FLAGS = ("-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
_CRYPTO_DIRECTORY = FIRMWARE_DIRECTORY / "crypto"


@cache
def build_program(source, flags):
    def run_gcc(*arguments, cwd):
        tools.run_command(
            ["gcc", *HOST_C_FLAGS, *flags, "-idirafter", FIRMWARE_DIRECTORY / "include", *arguments], cwd=cwd
        )

    def link(entry):
        run_gcc("-I", _CRYPTO_DIRECTORY, *sorted(objects.glob("*.o")), source, "-o", "program", cwd=entry)

    patterns = ("sm2/*.c", "sm[34]*.c", "crypto.c")
    sources = [
        *sorted(path for pattern in patterns for path in _CRYPTO_DIRECTORY.glob(pattern)),
        SOURCE_DIRECTORY / "entropy.c",
    ]
    key = compute_digest(
        _CRYPTO_DIRECTORY,
        FIRMWARE_DIRECTORY / "include" / "liteseal",
        *sources,
        flags,
        tools.HOST_CXX.get_version(),
    )
    objects = get_or_build("sm2-host", key, lambda entry: run_gcc("-c", *sources, cwd=entry))
    return (
        get_or_build("sm2-host", compute_digest(key, source, SOURCE_DIRECTORY / "mutate.h"), link) / "program"
    )


def run_program(source, stdin=b"", entropy="", flags=SANITIZER_FLAGS):
    # Leak checking needs ptrace, which containers often forbid, and the library allocates nothing.
    environment = os.environ | {"ENTROPY": entropy, "ASAN_OPTIONS": "detect_leaks=0"}
    result = subprocess.run([build_program(source, flags)], input=stdin, env=environment, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout
