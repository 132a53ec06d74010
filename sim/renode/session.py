"""Runs Renode once, and returns the same `Result` that Verilator would.

Renode logs to its console, so the program gets separate descriptors for its streams. The console is parsed
only to detect that the program has ended or that Renode has failed.
"""

import contextlib
import dataclasses
import json
import os
import re
import resource
import shutil
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NotRequired, TypedDict

from liteseal.firmware.toolchain.program import Program
from liteseal.sim.host.ending import HostEnding, build_result, decode_violation
from liteseal.sim.loopback import check_port
from liteseal.sim.renode.injection import Injection
from liteseal.sim.renode.platform import SCRIPT, write_platform
from liteseal.sim.renode.saved_platform import save_platform
from liteseal.sim.runs import EXIT_STATUS, Ending, Result, Run
from liteseal.soc.config import SoCConfig
from liteseal.support import tools
from liteseal.support.cache import compute_digest, find_entry, get_or_build
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.host_compiler import HOST_CXX_FLAGS
from liteseal.support.notices import print_notice
from liteseal.support.outputs.policy import DEFAULT_POLICY, OverwritePolicy

_ENDED_PREFIX = "The program has ended: "
_GDB_READY_MESSAGE = "GDB server with all CPUs started"
_ERROR_PATTERN = re.compile(
    r"There was an error|Could not|Errors during|Fatal error|CPU abort|Unhandled exception"
)
_IGNORED_ERROR = "'.renode-root'"


class _RenodeRecord(TypedDict):
    """The JSON that the host model prints at the program's end. `total` includes loading and start-up."""

    ending: HostEnding
    instructions: int
    total: int
    injections: int
    # The engine's record, if the program's own trap handler could not run after the lock.
    stuck: NotRequired[dict[str, int]]
    # The trap, if a model ended the run instead of raising it.
    trap: NotRequired[HostEnding]


def run(
    config: SoCConfig,
    request: Run,
    *,
    output_directory: Path | None = None,
    gdb: int | None = None,
    injection: Injection | None = None,
    policy: OverwritePolicy = DEFAULT_POLICY,
) -> Result:
    """Run `request`, saving the platform to `output_directory`. With `gdb`, await a debugger on that port.

    A cycle is an instruction here, in the result and in `request.max_cycles`.
    """
    if request.instructions or request.skip or request.profile:
        raise InputError("a window or a profile needs Verilator, since Renode has no timing")
    renode = tools.RENODE.require()
    program = Program.read(request.elf, config.processor)
    program.check_fits(config.layout.data_bytes)
    if gdb is not None:
        check_port(gdb)
    if output_directory:
        save_platform(output_directory, policy, config, request, program, injection)

    start_seconds = _get_children_cpu_seconds()
    with tools.create_build_directory() as directory, contextlib.ExitStack() as resources:
        streams = [resources.enter_context(stream).fileno() for stream in _open_streams(request, directory)]
        write_platform(directory, config, request, program, streams, injection)
        with _cache_compiled_models(directory, renode):
            record = _run_renode(renode, directory, streams, gdb)
        stdout, stderr = (
            (directory / name).read_bytes() if request.capture else b"" for name in ("stdout", "stderr")
        )

    instruction_count = record["instructions"]
    result = dataclasses.replace(
        build_result(record["ending"] | record.get("trap", {}), instruction_count, instruction_count),
        stdout=stdout,
        stderr=stderr,
        total_cycles=record["total"],
        sim_seconds=_get_children_cpu_seconds() - start_seconds,
    )
    if "stuck" in record:
        ending, violation = Ending.VIOLATION, decode_violation(**record["stuck"])
        result = dataclasses.replace(result, ending=ending, exit=EXIT_STATUS[ending], violation=violation)
    if request.max_cycles is not None and instruction_count > request.max_cycles:
        # The limit is checked only periodically, so the program may have ended after exceeding it.
        ending = Ending.LIMIT
        return dataclasses.replace(result, ending=ending, exit=EXIT_STATUS[ending], trap=None, violation=None)
    if injection and not record["injections"] and result.ending is Ending.EXIT:
        requirement = "" if injection.address else " with an address, as liteseal_mark_at() passes one"
        raise InputError(f"--inject: the program ended without reaching mark {injection.mark}{requirement}")
    return result


def _get_children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _open_streams(request: Run, directory: Path) -> list[IO[bytes]]:
    """Open the program's stdin, stdout and stderr, on descriptors that Renode does not use."""
    stdin = request.stdin
    if isinstance(stdin, bytes):
        (directory / "stdin").write_bytes(stdin)
        stdin = directory / "stdin"
    outputs = (directory / "stdout", directory / "stderr") if request.capture else (None, None)
    return [
        path.open(mode) if path else os.fdopen(os.dup(descriptor), mode)
        for descriptor, (path, mode) in enumerate(zip((stdin, *outputs), ("rb", "wb", "wb"), strict=True))
    ]


def _build_loopback_library(directory: Path) -> Path:
    source, library = Path(__file__).with_name("loopback.cpp"), directory / "loopback.so"
    tools.run_command([tools.HOST_CXX.require(), *HOST_CXX_FLAGS, "-shared", "-fPIC", source, "-o", library])
    return library


@contextlib.contextmanager
def _cache_compiled_models(directory: Path, renode: Path) -> Iterator[None]:
    """Restore and save Renode's compiler cache: compiling the C# takes longer than most programs run."""
    key = compute_digest(directory / "liteseal.cs", str(renode), renode.stat().st_mtime)
    compiled = directory / "renode" / "compiler-cache"
    compiled.mkdir(parents=True)
    (directory / "renode" / "config").write_text("[general]\ncompiler-cache-enabled = True\n")
    if cache_entry := find_entry("renode", key):
        shutil.copytree(cache_entry, compiled, dirs_exist_ok=True)
    yield
    get_or_build("renode", key, lambda entry: shutil.copytree(compiled, entry, dirs_exist_ok=True))


def _run_renode(renode: Path, directory: Path, streams: list[int], gdb: int | None) -> _RenodeRecord:
    # Redirect Renode's temporary files and command history, so that they are deleted with `directory`.
    environment = tools.get_tool_environment(renode) | {
        "TMPDIR": str(directory),
        "XDG_CONFIG_HOME": str(directory),
    }
    # Renode runs most code once, so disable .NET's profile-guided optimisation and delay recompilation.
    environment |= {"DOTNET_TieredPGO": "0", "DOTNET_TC_CallCountThreshold": "2000"}
    # Disable W^X, which maps each compiled method twice: it hardens servers, and slows start-up.
    environment |= {"DOTNET_EnableWriteXorExecute": "0", "DOTNET_EnableDiagnostics": "0"}
    if gdb:
        environment["LD_PRELOAD"] = str(_build_loopback_library(directory))
    with (directory / SCRIPT).open("a") as script:
        print(f"machine StartGdbServer {gdb}" if gdb else "start", file=script)
    command = [renode, "--console", "--disable-gui", "--plain", SCRIPT]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with tools.spawn_process(command, cwd=directory, env=environment, pass_fds=streams, **pipes) as process:
        assert process.stdin and process.stdout
        error_lines: list[str] = []
        for line in (raw.decode(errors="replace").strip() for raw in process.stdout):
            if line.startswith(_ENDED_PREFIX):
                process.kill()
                return json.JSONDecoder().raw_decode(line.removeprefix(_ENDED_PREFIX))[0]
            if _GDB_READY_MESSAGE in line:
                print_notice(f"waiting for a debugger: target remote 127.0.0.1:{gdb}")
            if error_lines or (_ERROR_PATTERN.search(line) and _IGNORED_ERROR not in line):
                if not error_lines:
                    # `quit` lets Renode finish printing the error.
                    with contextlib.suppress(BrokenPipeError):
                        process.stdin.write(b"quit\n")
                        process.stdin.close()
                error_lines.append(line)
        if process.wait() == -signal.SIGPIPE:
            raise BrokenPipeError
    reason = (
        "\n".join([line for line in error_lines if not line.startswith("at ")][:20])
        or f"it ended with status {process.returncode}"
    )
    raise LiteSealError(f"Renode stopped before the program had ended: {reason}")
