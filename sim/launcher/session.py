"""Writes a session directory, which configures the preloaded library and the launcher."""

import os
import pickle
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from liteseal.firmware.toolchain.library import build_loader_rom
from liteseal.firmware.toolchain.program import MIN_STACK_BYTES
from liteseal.sim import functional
from liteseal.sim.host import device
from liteseal.sim.host.recording import generate_source_settings
from liteseal.sim.runs import Run
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.host_compiler import HOST_CXX_FLAGS

SESSION_VARIABLE = "LITESEAL_SESSION"
_HERE = Path(__file__).parent
_LAUNCHER, _LIBRARY = "launcher", "intercept.so"
# Variables that a shell sets implicitly.
_SHELL_VARIABLES = ("_", "PWD", "OLDPWD", "SHLVL", "PATH")


@dataclass(frozen=True)
class Redirection:
    """Makes host tools use the copy below `root` for any path that resolves into `copied`.

    Any other path that they use is logged, unless it is in `root` or `ignored`. A file in `tool_directories`
    that the copy lacks can still be read.
    """

    root: Path
    copied: tuple[Path, ...]
    ignored: tuple[Path, ...]
    tool_directories: tuple[Path, ...]

    def format_rules(self) -> bytes:
        rules = {"i": (self.root, *self.ignored), "c": self.copied, "t": self.tool_directories}
        return b"".join(os.fsencode(f"{kind}{path}\0") for kind, paths in rules.items() for path in paths)


@dataclass(frozen=True)
class Tracing:
    """Keeps the record of each run in the directory `records`, and confines programs to `root`."""

    root: Path
    records: Path
    # Past this many records, the launcher kills its process group.
    max_records: int
    # The programs' output is not written to these files.
    script_logs: tuple[Path, ...]
    # A program gets only the variables that differ from these.
    hidden_variables: Mapping[str, str]

    def generate_settings(self) -> Iterator[tuple[str, object]]:
        yield from {"root": self.root, "records": self.records, "max_records": self.max_records}.items()
        yield from (("script_log", path) for path in self.script_logs)
        yield from (("hidden_name", name) for name in _SHELL_VARIABLES)
        yield from (("hidden_variable", f"{name}={value}") for name, value in self.hidden_variables.items())


@dataclass(frozen=True)
class Session:
    """Without `tracing`, a program has the user's environment and may use every file that the user may."""

    config: SoCConfig = field(default_factory=lambda: SoCConfig(protection=False))
    # The limits for a run on the interpreter, and for one that needs the RTL.
    max_instructions: int | None = None
    max_cycles: int | None = None
    redirection: Redirection | None = None
    tracing: Tracing | None = None
    # Programs are terminated when this process has ended.
    owner_pid: int | None = None

    @property
    def root(self) -> Path:
        return self.tracing.root if self.tracing else Path("/")

    def format_files(self) -> dict[str, bytes]:
        """Return the content of the session's files, by name."""
        run = Run(Path(), cwd=self.root, root=self.root, instruction_clock=True)
        device_settings = [
            *device.generate_device_settings(run),
            *generate_source_settings(self.root, [Path("/")]),
        ]
        files = {
            "session.pickle": pickle.dumps(self),
            "settings": device.format_settings(self._generate_launcher_settings()),
            "host.settings": device.format_settings(device_settings),
            "rom.bin": build_loader_rom(),
        }
        if self.redirection:
            files |= {"redirects": self.redirection.format_rules(), "accessed": b"", "missing": b""}
        return files

    def _generate_launcher_settings(self) -> Iterator[tuple[str, object]]:
        config, ram_bytes = self.config, self.config.layout.data_bytes
        parameters = (ram_bytes, config.clock_hz, config.cache_bytes, self.max_instructions or 0, 0)
        yield from (
            ("interpreter", word) for word in (functional.build_interpreter(), device.build_host_library())
        )
        yield from (("interpreter_parameter", parameter) for parameter in parameters)
        completion_command = (sys.executable, "-P", "-m", "liteseal.sim.launcher.record")
        yield from (("completion_command", word) for word in completion_command)
        yield "ram_start", MAIN_RAM_BASE
        yield "ram_end", MAIN_RAM_BASE + ram_bytes - MIN_STACK_BYTES
        yield "owner_pid", self.owner_pid or 0
        yield from self.tracing.generate_settings() if self.tracing else ()

    def write(self, directory: Path) -> None:
        for name, content in self.format_files().items():
            (directory / name).write_bytes(content)
        for name in (_LAUNCHER, _LIBRARY):
            shutil.copy(build_launcher() / name, directory)

    def write_to_cache(self) -> Path:
        key = compute_digest(build_launcher().name, *self.format_files().values())
        return get_or_build("sessions", key, self.write)


def get_launcher_command(directory: Path) -> list[Path]:
    """Return the command that runs a program, which follows it, in the session at `directory`."""
    return [directory / _LAUNCHER, directory]


def build_session_variables(directory: Path) -> dict[str, str]:
    """Return the environment variables that make programs executable in the session at `directory`."""
    library = str(directory / _LIBRARY)
    # LD_PRELOAD has no quoting. The descriptor stays open if this process is replaced by exec.
    if re.search(r"[\s:]", library):
        descriptor = os.open(library, os.O_RDONLY)
        os.set_inheritable(descriptor, True)
        library = f"/proc/{os.getpid()}/fd/{descriptor}"
    return {
        SESSION_VARIABLE: str(directory),
        "LD_PRELOAD": f"{library} {os.environ.get('LD_PRELOAD', '')}".strip(),
    }


@cache
def build_launcher() -> Path:
    """Return the directory with the launcher and the preloaded library, building them on a cache miss."""
    library_flags = [
        "-O1",
        "-shared",
        "-fPIC",
        "-fno-exceptions",
        "-fno-threadsafe-statics",
        "-Wl,--as-needed",
    ]
    commands: dict[str, tools.Command] = {
        _LAUNCHER: ["-I", device.HERE, _HERE / "launcher.cpp"],
        _LIBRARY: [*library_flags, *sorted(_HERE.glob("intercept_*.cpp")), "-ldl"],
    }

    def compile_programs(output_directory: Path) -> None:
        for name, arguments in commands.items():
            tools.run_command(
                [tools.HOST_CXX.require(), *HOST_CXX_FLAGS, *arguments, "-o", output_directory / name]
            )

    sources = [
        *sorted(_HERE.glob("*.cpp")),
        _HERE / "intercept.h",
        device.HERE / "settings.h",
        device.HERE / "loader_image.h",
    ]
    key = compute_digest(HOST_CXX_FLAGS, library_flags, tools.HOST_CXX.get_version(), *sources)
    return get_or_build("launcher", key, compile_programs)
