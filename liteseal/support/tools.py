"""Finds and runs external programs.

A `Tool` records its purpose and an install hint, so a missing one produces a message, not a traceback.
Compilers and simulators can run for a long time, so `spawn_process` ensures that they end with this process.
"""

import contextlib
import ctypes
import errno
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from liteseal.support.errors import InputError, LiteSealError, MissingToolError

# Strings and paths. mypy infers `list[object]` for a list that mixes the two.
Command = Sequence[Any]

PACKAGES = ("liteseal", "amaranth", "migen", "litex", "litedram", "pythondata-cpu-vexriscv")
# Names the directory on PATH where `liteseal make` puts shims that redirect host tools to the cross tools.
SHIM_DIRECTORY_VARIABLE = "LITESEAL_SHIM_DIRECTORY"
_MIN_FREE_BYTES = 64 * 1024
_LOG_TAIL_LINES = 25
_PR_SET_PDEATHSIG = 1
_prctl = getattr(ctypes.CDLL(None), "prctl", None)


@dataclass(frozen=True)
class Tool:
    """An external program that is installed under one of `names`. The first is the usual one."""

    names: tuple[str, ...]
    purpose: str
    install_hint: str
    version_flag: str = "--version"
    # An environment variable that may hold its path.
    path_variable: str = ""

    @property
    def name(self) -> str:
        return self.names[0]

    def find(self) -> Path | None:
        """Return the path from `path_variable`, from PATH or from this interpreter's bin/, or None."""
        if override := os.environ.get(self.path_variable):
            return Path(path).absolute() if (path := shutil.which(override)) else None
        # Under `liteseal make`, the first g++ on PATH is the cross compiler.
        host_directories = [
            directory
            for directory in os.get_exec_path()
            if directory != os.environ.get(SHIM_DIRECTORY_VARIABLE)
        ]
        directories = os.pathsep.join([*host_directories, str(Path(sys.executable).parent)])
        matches = filter(None, (shutil.which(name, path=directories) for name in self.names))
        return next((Path(match).absolute() for match in matches), None)

    def require(self) -> Path:
        path = self.find()
        if path is None:
            raise MissingToolError(f"{self.name} is not installed ({self.purpose}): {self.install_hint}")
        return path

    def get_version(self) -> str:
        return _query_version(self.require(), self.version_flag)


def get_tool_environment(program: Path) -> dict[str, str]:
    """Return `os.environ`, plus conda's activation variables if `program` is a .NET one such as Renode."""
    prefix = program.resolve().parent.parent
    runtime = prefix / "lib" / "dotnet"
    is_conda = (prefix / "conda-meta").is_dir() and runtime.is_dir()
    return dict(os.environ) | ({"CONDA_PREFIX": str(prefix), "DOTNET_ROOT": str(runtime)} if is_conda else {})


def _format_apt_hint(package: str) -> str:
    return f"get it with `sudo apt-get install {package}`"


CROSS_GCC = Tool(
    ("riscv64-unknown-elf-gcc", "riscv32-unknown-elf-gcc", "riscv-none-elf-gcc"),
    "compiles programs for the SoC",
    _format_apt_hint("gcc-riscv64-unknown-elf"),
)
VERILATOR = Tool(("verilator",), "turns the SoC into a simulator", _format_apt_hint("verilator"))
HOST_CXX = Tool(("g++",), "compiles the simulator", _format_apt_hint("g++"))
MAKE = Tool(("make",), "builds newlib and the simulator", _format_apt_hint("make"))
CMAKE = Tool(("cmake",), "builds projects for `liteseal cmake`", _format_apt_hint("cmake"))
CCACHE = Tool(("ccache",), "speeds up building further simulators", _format_apt_hint("ccache"))
OPENSSL = Tool(("openssl",), "signs and checks images", _format_apt_hint("openssl"), "version")
OPENFPGALOADER = Tool(
    ("openFPGALoader",), "programs a board", _format_apt_hint("openfpgaloader"), "--Version"
)
RENODE = Tool(
    ("renode", "renode-cli"),
    "runs programs fast, without timing",
    "get it with `micromamba create -n renode -c conda-forge renode-cli` and put its bin/ on PATH",
    path_variable="LITESEAL_RENODE",
)


@cache
def _query_version(path: Path, flag: str) -> str:
    """Return the first version number that `path flag` prints, preferring one outside parentheses."""
    output = run_command([path, flag], check=False, env=get_tool_environment(path)).stdout
    number = re.search(r"\d+(\.\d+)+", re.sub(r"\(.*?\)", "", output) + output)
    return number[0] if number else "unknown"


def get_versions(*tools: Tool) -> dict[str, str]:
    """Return the versions of Python, `PACKAGES` and the installed `tools`, for a result file."""
    tool_versions = {tool.name: tool.get_version() for tool in tools or (CROSS_GCC, VERILATOR) if tool.find()}
    return (
        {"python": sys.version.split()[0]}
        | {name: metadata.version(name) for name in PACKAGES}
        | tool_versions
    )


def _set_parent_death_signal() -> None:
    if _prctl:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


@contextlib.contextmanager
def spawn_process(command: Command, **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """Start `command` with the `options` of `Popen`. Terminate it and its descendants when the block exits.

    It runs in a new session, so Ctrl-C reaches only this process. If this process is killed, Linux sends
    it SIGTERM.
    """
    if shim_directory := os.environ.get(SHIM_DIRECTORY_VARIABLE):
        # Called from `liteseal make`. Host builds need the host's assembler and linker, not the shims.
        environment = dict(options.get("env") or os.environ)
        directories = [
            directory for directory in os.get_exec_path(environment) if directory != shim_directory
        ]
        options["env"] = environment | {"PATH": os.pathsep.join(directories)}
    process = subprocess.Popen(
        command, start_new_session=True, preexec_fn=_set_parent_death_signal, **options
    )
    with process:
        try:
            yield process
        finally:
            if process.poll() is None:
                _signal_group(process, signal.SIGTERM)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(timeout=2)
            _signal_group(process, signal.SIGKILL)


def _signal_group(process: subprocess.Popen[Any], signal_number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal_number)


def run_command(command: Command, *, check: bool = True, **options: Any) -> subprocess.CompletedProcess[str]:
    """Run `command`, capturing all its output as `stdout`. With `check`, a failure raises with the tail."""
    default_streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with spawn_process(command, text=True, errors="replace", **(default_streams | options)) as process:
        output, errors = process.communicate()
    if process.returncode:
        check_temporary_space()
    if check and process.returncode:
        tail = "\n".join((errors or output or "").splitlines()[-_LOG_TAIL_LINES:])
        raise LiteSealError(f"{Path(command[0]).name} failed with status {process.returncode}:\n{tail}")
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def check_temporary_space() -> None:
    """Raise `InputError` if the temporary directory is full, in which case a tool cannot log its error."""
    directory = tempfile.gettempdir()
    if shutil.disk_usage(directory).free < _MIN_FREE_BYTES:
        raise InputError(
            f"cannot write to {directory}: {os.strerror(errno.ENOSPC)}; free some, or set TMPDIR"
        )


def get_job_count() -> int:
    """Return the number of parallel jobs: `LITESEAL_JOBS`, or else the number of available cores."""
    requested = os.environ.get("LITESEAL_JOBS", "")
    return int(requested) if requested.isdecimal() and int(requested) else len(os.sched_getaffinity(0))


def get_verilator_make_variables() -> list[str]:
    """Return make variables that override Verilator's built-in compiler, which may not be installed."""
    return [
        f"CXX={HOST_CXX.name}",
        f"LINK={HOST_CXX.name}",
        "AR=ar",
        f"OBJCACHE={CCACHE.name if CCACHE.find() else ''}",
    ]


def run_verilator(arguments: Command, directory: Path) -> None:
    """Run Verilator in `directory`, with `arguments` that also make it compile the generated C++."""
    HOST_CXX.require()
    make_flags = [word for variable in get_verilator_make_variables() for word in ("-MAKEFLAGS", variable)]
    run_command([VERILATOR.require(), *make_flags, *arguments], cwd=directory, env=get_make_environment())


def get_make_environment() -> dict[str, str]:
    """Return `os.environ` without the variables of an enclosing make, for builds that are cached."""
    inherited = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "CC", "CXX", "CFLAGS", "LDFLAGS")
    return {name: value for name, value in os.environ.items() if name not in inherited}


@contextlib.contextmanager
def create_build_directory() -> Iterator[Path]:
    """Yield a temporary directory whose path has no space or quote, which break make and configure."""
    default_parent = tempfile.gettempdir()
    parent = default_parent if re.fullmatch(r"[\w/.+-]+", default_parent, re.ASCII) else "/tmp"
    with tempfile.TemporaryDirectory(prefix="liteseal-", dir=parent) as directory:
        yield Path(directory)
