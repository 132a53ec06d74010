"""Runs builds and scripts in a copy of the tree, with programs for the SoC executable like host programs."""

import os
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from liteseal.benchmarks.programs.snapshots import rebase_path
from liteseal.benchmarks.programs.suites import MAX_WORKLOADS
from liteseal.firmware.toolchain.shims import build_cross_environment
from liteseal.sim.launcher.cmake import write_cmake_toolchain
from liteseal.sim.launcher.session import Redirection, Session, Tracing, build_session_variables
from liteseal.support import tools
from liteseal.support.cache import get_cache_root

_OUTER_VARIABLES = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "GNUMAKEFLAGS", "CDPATH")


@dataclass(frozen=True)
class CommandResult:
    status: int
    # The session directory, with the files `stdout` and `stderr`, and for a traced command `records`.
    directory: Path
    root: Path

    def read_lines(self, name: str, tail_bytes: int | None = None) -> list[str]:
        """Return the non-blank lines of the output file `name`, with paths as in the original tree."""
        with (self.directory / name).open("rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - tail_bytes, 0) if tail_bytes else 0)
            text = file.read().decode(errors="replace").replace(str(self.root), "")
        return [line.strip() for line in text.splitlines() if line.strip()]

    def read_log(self, name: str) -> list[str]:
        """Return the distinct records of the preloaded library's log `name`."""
        return list(map(os.fsdecode, dict.fromkeys((self.directory / name).read_bytes().split(b"\0")[:-1])))


@dataclass(frozen=True)
class Shell:
    """Runs commands below `root`, the copy's root, whose path has no special characters."""

    root: Path
    _session: Session
    _environment: Mapping[str, str]
    _variables: Mapping[str, str]

    @classmethod
    def create(
        cls, root: Path, copied: Sequence[Path], session: Session, variables: Mapping[str, str]
    ) -> Shell:
        """Return a shell that redirects `copied` to `root`, and gives the user's `variables` to commands."""
        temporary_directory = root / "tmp"
        temporary_directory.mkdir(parents=True, exist_ok=True)
        # A program may find a path of the copy in a file, or have one compiled in.
        alias = rebase_path(root, root)
        alias.parent.mkdir(parents=True, exist_ok=True)
        alias.symlink_to(os.path.relpath(root, alias.parent))
        inherited = {name: value for name, value in os.environ.items() if name not in _OUTER_VARIABLES}
        environment = build_cross_environment(inherited) | {
            "LC_ALL": "C",
            "TMPDIR": str(temporary_directory),
            "CMAKE_TOOLCHAIN_FILE": str(write_cmake_toolchain(session.config)),
            # CMake 4 rejects a project that asks for an older version.
            "CMAKE_POLICY_VERSION_MINIMUM": "3.5",
        }
        tool_directories = [sys.prefix, *filter(os.path.isabs, os.get_exec_path())]
        redirection = Redirection(
            root,
            tuple(copied),
            (root.parent, get_cache_root().resolve()),
            tuple(Path(directory).resolve() for directory in tool_directories),
        )
        return cls(
            root, replace(session, redirection=redirection, owner_pid=os.getpid()), environment, variables
        )

    def run_command(self, command: tools.Command, cwd: Path) -> CommandResult:
        """Run a step of a build. Its `stdout` file has standard error too."""
        return self._run_in_session(command, cwd, self._environment["PATH"], is_traced=False)

    def trace_script(self, script: Path, program_directories: Sequence[Path]) -> CommandResult:
        """Run `script` with the current directory, its own and `program_directories` on PATH."""
        path = os.pathsep.join(
            map(str, [".", script.parent, self._environment["PATH"], *program_directories])
        )
        command = [*find_interpreter(script), f"./{script.name}"]
        return self._run_in_session(command, script.parent, path, is_traced=True)

    def _run_in_session(self, command: tools.Command, cwd: Path, path: str, is_traced: bool) -> CommandResult:
        directory = Path(tempfile.mkdtemp(prefix="session-", dir=self.root.parent))
        session_variables = build_session_variables(directory)
        environment = {**self._environment, "PWD": str(cwd), **self._variables, **session_variables}
        session, logs = self._session, (directory / "stdout", directory / "stderr")
        if is_traced:
            (directory / "records").mkdir()
            hidden_variables = {
                name: value for name, value in environment.items() if name not in self._variables
            }
            tracing = Tracing(self.root, directory / "records", MAX_WORKLOADS, logs, hidden_variables)
            session = replace(session, tracing=tracing)
        session.write(directory)
        with logs[0].open("ab") as stdout, logs[1].open("ab") as stderr:
            # Under `liteseal make`, `run_command` would take the cross tools off a PATH in `env`.
            process = tools.run_command(
                ["env", f"PATH={path}", *command],
                check=False,
                cwd=cwd,
                env=environment,
                stdout=stdout,
                stderr=stderr if is_traced else stdout,
            )
        tools.check_temporary_space()
        return CommandResult(process.returncode, directory, self.root)


def find_interpreter(script: Path) -> list[str]:
    """Return the command for the shebang interpreter of `script`, or else for the default shell."""
    first_line = os.fsdecode(script.read_bytes().partition(b"\n")[0])
    words = first_line[2:].split() if first_line.startswith("#!") else []
    if words and (executable := shutil.which(words[0]) or shutil.which(Path(words[0]).name)):
        return [executable, *words[1:]]
    return [find_default_shell()]


def find_default_shell() -> str:
    return shutil.which("bash") or "sh"
