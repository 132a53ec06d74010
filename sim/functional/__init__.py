"""Functional simulator: runs a program without the RTL, several hundred times as fast.

A study uses it to find a program's files and length, and `sim.sampling` to fast-forward between windows. This
is an RV32IM interpreter with the real boot ROM and host device. No reported cycle count comes from it, and it
aborts a program that accesses any other device.
"""

import json
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY as FIRMWARE
from liteseal.firmware.toolchain.library import build_headers, build_loader_rom
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.host.device import HERE as HOST
from liteseal.sim.host.device import build_host_library, write_settings
from liteseal.sim.host.ending import build_result
from liteseal.sim.runs import Result, Run
from liteseal.soc.config import SoCConfig
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.errors import LiteSealError
from liteseal.support.host_compiler import HOST_CXX_FLAGS

HERE = Path(__file__).parent


class UnsupportedDeviceError(LiteSealError):
    """The program accessed a timer, an accelerator or another device that only the RTL has."""


class StdinRequiredError(LiteSealError):
    """The program read standard input, but `Run.stdin` is None."""


@cache
def build_interpreter() -> Path:
    return compile_interpreter(HERE / "machine.cpp")


def compile_interpreter(main_source: Path) -> Path:
    """Return the cached executable of `main_source`, which includes "session.h"."""
    protocol, registers = FIRMWARE / "runtime" / "host_protocol.h", build_headers() / "liteseal" / "csr.h"
    directories = sorted({HERE, main_source.parent})
    headers = [header for directory in directories for header in sorted(directory.glob("*.h"))]
    flags = [*HOST_CXX_FLAGS, "-O2"]

    def compile_executable(output_directory: Path) -> None:
        includes = ["-I", HERE, "-I", HOST, "-iquote", protocol.parent, "-idirafter", build_headers()]
        output = output_directory / "machine"
        tools.run_command([tools.HOST_CXX.require(), *flags, *includes, main_source, "-ldl", "-o", output])

    sources = [main_source, *headers, HOST / "host.h", protocol, registers]
    key = compute_digest(flags, tools.HOST_CXX.get_version(), *sources)
    return get_or_build("functional", key, compile_executable) / "machine"


def run(config: SoCConfig, request: Run) -> Result:
    """Run `request`. `max_cycles` counts instructions, and the result's `cycles` are an estimate.

    Raises `StdinRequiredError` if the program reads a `stdin` of None, or `UnsupportedDeviceError`.
    """
    with tempfile.TemporaryDirectory(prefix="liteseal-") as directory_name:
        return run_interpreter(build_interpreter(), config, request, Path(directory_name))


def run_interpreter(executable: Path, config: SoCConfig, request: Run, directory: Path) -> Result:
    """Like `run`, with an `executable` from `compile_interpreter` that keeps its files in `directory`."""
    program = Program.read(request.elf)
    program.check_fits(config.layout.data_bytes, request.elf.name)
    stdin_bytes = request.stdin.read_bytes() if isinstance(request.stdin, Path) else request.stdin
    (directory / "stdin").write_bytes(stdin_bytes or b"")
    (directory / "rom.bin").write_bytes(build_loader_rom())
    parameters = (config.layout.data_bytes, config.clock_hz, config.cache_bytes, request.max_cycles or 0)
    command = [
        executable,
        build_host_library(),
        write_settings(request, program, directory),
        directory,
    ]
    with (
        (directory / "stdin").open("rb") as stdin,
        (directory / "stdout").open("ab") as stdout,
        (directory / "stderr").open("ab") as stderr,
    ):
        arguments = map(str, (*parameters, int(stdin_bytes is None)))
        tools.run_command([*command, *arguments], stdin=stdin, stdout=stdout, stderr=stderr)
    record = json.loads((directory / "result.json").read_bytes())
    if record["needs"]:
        raise (StdinRequiredError if record["needs"] == "input" else UnsupportedDeviceError)(request.elf.name)
    result = build_result(record["ending"], record["cycles"], record["instructions"])
    stdout_bytes, stderr_bytes = ((directory / name).read_bytes() for name in ("stdout", "stderr"))
    return replace(result, stdout=stdout_bytes, stderr=stderr_bytes)
