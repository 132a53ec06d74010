"""Builds and configures the host device.

The device runs in the simulator's process, so a `Run` is passed to it as a settings file. Each field in that
file is NUL-terminated. No path or argument can contain a NUL, so nothing needs quoting.
"""

import itertools
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY as FIRMWARE
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.runs import Run
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.errors import InputError
from liteseal.support.host_compiler import HOST_CXX_FLAGS

HERE = Path(__file__).parent
# The clock's start in a reproducible run: 2020-01-01, 00:00 UTC.
FIXED_EPOCH_SECONDS = 1_577_836_800


@cache
def build_host_library() -> Path:
    """Return the path of the shared library that implements `host.h`, building it on a cache miss."""
    protocol = FIRMWARE / "runtime" / "host_protocol.h"
    sources = sorted(HERE.glob("*.cpp"))
    flags = [*HOST_CXX_FLAGS, "-O1", "-shared", "-fPIC"]

    def compile_library(output_directory: Path) -> None:
        # One translation unit parses the standard headers only once, and takes a third of the time.
        unit: list[str | Path] = [word for source in sources for word in ("-include", source.name)]
        unit += ["-I", protocol.parent, "-x", "c++", os.devnull]
        tools.run_command(
            [tools.HOST_CXX.require(), *flags, *unit, "-o", output_directory / "libhost.so"], cwd=HERE
        )

    key = compute_digest(flags, tools.HOST_CXX.get_version(), protocol, *sources, *sorted(HERE.glob("*.h")))
    return get_or_build("host", key, compile_library) / "libhost.so"


def write_settings(run: Run, program: Program, directory: Path, streams: Sequence[int] = (0, 1, 2)) -> Path:
    """Write the settings file for `liteseal_host`. `streams` are descriptors in the simulator's process."""
    for allowed_directory in (run.cwd, *run.dirs, *run.read_dirs):
        if not allowed_directory.is_dir():
            cause = "is not a directory" if allowed_directory.exists() else "no such directory"
            raise InputError(f"{allowed_directory}: {cause}")
    settings = directory / "host.settings"
    pairs = [("program", program.path.absolute()), *_generate_program_settings(run)]
    settings.write_bytes(format_settings([*pairs, *generate_device_settings(run, streams)]))
    return settings


def format_settings(pairs: Iterable[tuple[str, object]]) -> bytes:
    fields = [os.fsencode(str(part)) for pair in pairs for part in pair]
    if any(b"\0" in part for part in fields):
        raise InputError("a program's arguments and environment cannot contain a NUL character")
    return b"".join(part + b"\0" for part in fields)


def parse_settings(content: bytes) -> dict[str, list[str]]:
    """Return the values of each name in `content`, which `format_settings` returned."""
    settings: dict[str, list[str]] = {}
    for name, value in itertools.batched(os.fsdecode(content).split("\0")[:-1], 2, strict=True):
        settings.setdefault(name, []).append(value)
    return settings


def get_pwd_aliases(directory: Path) -> list[Path]:
    """Return [$PWD] if it reaches `directory` through a symlink, so that arguments like $PWD/input work."""
    pwd = Path(os.environ.get("PWD", "/"))
    is_alias = pwd != directory.absolute() and os.path.realpath(pwd) == os.path.realpath(directory)
    return [pwd] if pwd.is_absolute() and is_alias else []


def generate_device_settings(run: Run, streams: Sequence[int] = (0, 1, 2)) -> Iterator[tuple[str, object]]:
    """Yield the settings of `run` that do not depend on its program."""
    is_reproducible = run.instruction_clock or run.seed is not None
    yield "root", (run.root or Path("/")).absolute()
    yield "instruction_clock", int(run.instruction_clock)
    yield "private_writes", int(run.private_writes)
    yield "seconds", FIXED_EPOCH_SECONDS if is_reproducible else int(time.time())
    yield from (("stream", descriptor) for descriptor in streams)
    yield from (
        ("writable", directory.absolute()) for directory in (run.cwd, *get_pwd_aliases(run.cwd), *run.dirs)
    )
    yield from (("readable", directory.absolute()) for directory in run.read_dirs)


def _generate_program_settings(run: Run) -> Iterator[tuple[str, object]]:
    yield "cwd", run.cwd.absolute()
    yield from run.recording.generate_settings() if run.recording else ()
    yield from (("argument", argument) for argument in (run.name or run.elf.name, *run.args))
    yield from (("variable", f"{name}={value}") for name, value in run.environment.items())
