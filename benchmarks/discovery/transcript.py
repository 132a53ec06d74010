"""Runs a script, and converts the launcher's records of its commands to workloads."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from liteseal.benchmarks.discovery.shell import CommandResult, Shell, find_interpreter
from liteseal.benchmarks.programs.file_cache import read_input
from liteseal.benchmarks.programs.snapshots import Snapshot, rebase_path
from liteseal.benchmarks.programs.workload import Workload
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.host.ending import format_crash_report
from liteseal.sim.host.recording import AccessKind, read_accesses
from liteseal.sim.launcher.record import RunRecord
from liteseal.sim.runs import Ending, Result
from liteseal.support.errors import InputError, LiteSealError

# A missing file is not an error for rm and rmdir.
_MISSING = re.compile(
    r"(?!rm(dir)?: ).*(not found$|No such file|Directory nonexistent|can't cd|Permission denied)"
    r"|liteseal: cannot run "
)
_NOT_FOUND = re.compile(r".*: (.+): (?:(?:command )?not found|No such file or directory)")
_SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh")
# A script that ends like this never reaches a line that is appended to it.
_FINAL_EXIT = re.compile(rb"(\A|[\n;])\s*(exec\s[^\n;]*|exit(\s+\"?\$[^\n;]*)?)\s*(#[^\n]*\s*)*\Z")
_MAX_LINE_LENGTH, _TAIL_BYTES = 300, 4096


@dataclass(frozen=True)
class RecordedCommand:
    program: str
    outcome: Workload | LiteSealError


@dataclass(frozen=True)
class Transcript:
    commands: list[RecordedCommand]
    # The "not found" errors of the shell and of host tools, and the paths that they name, in the copy.
    missing: list[str]
    missing_paths: list[Path]
    # The script's status and last message, if it failed before its last line.
    stop_reason: str | None
    last_message: str
    warnings: list[str]
    accessed: list[str]


def trace_script(
    shell: Shell, script: Path, program_directories: Sequence[Path], built_root: Path
) -> Transcript:
    """Run the copy `script`. Below `built_root` are the files as they were before it."""
    text, end_marker = script.read_bytes(), shell.root.with_name("script-ended")
    end_marker.unlink(missing_ok=True)
    is_shell_script = any(Path(word).name in _SHELLS for word in find_interpreter(script))
    if is_shell_script:
        # It may be a symlink.
        script.unlink()
        script.write_bytes(text + f"\n\nset -- $?; : >{shlex.quote(str(end_marker))}; exit $1\n".encode())
        script.chmod(0o700)
    result = shell.trace_script(script, program_directories)
    directories = [path for path in (result.directory / "records").iterdir() if path.name.isdecimal()]
    records = [RunRecord(path) for path in sorted(directories, key=lambda path: int(path.name))]
    reader = _CommandReader(built_root)
    commands = [RecordedCommand(record.run.elf.name, reader.read_command(record)) for record in records]

    # Many benchmarks exit with 1 on success, and a script passes on the status of its last command.
    is_program_status = result.status == reader.last_exit
    has_ended = end_marker.exists() or (
        is_program_status and (not is_shell_script or _FINAL_EXIT.search(text))
    )
    last_message = _get_last_message(result, records[-1] if is_program_status else None)
    status_text = f"with status {result.status}{last_message and f': {last_message}'}"
    if result.status and has_ended and not is_program_status:
        reader.warnings.append(f"{script.name} ended {status_text}")
    stop_reason = (
        f"{script.name} stopped before its end, {status_text}" if result.status and not has_ended else None
    )

    errors = [line[:_MAX_LINE_LENGTH] for line in result.read_lines("stderr") if _MISSING.match(line)]
    # The script may redirect the shell's errors, but the preloaded library logs missing programs too.
    missing_programs = result.read_log("missing")
    missing_names = [match[1] for line in errors if (match := _NOT_FOUND.fullmatch(line))]
    paths = [script.parent / name for name in (*missing_programs, *missing_names)] + reader.missing_paths
    errors = errors or [f"{path.removeprefix(str(shell.root))}: not found" for path in missing_programs]
    transcript = Transcript(
        commands,
        list(dict.fromkeys(errors)),
        [path if path.is_relative_to(shell.root) else rebase_path(shell.root, path) for path in paths],
        stop_reason,
        last_message,
        reader.warnings,
        result.read_log("accessed") + reader.accessed,
    )
    shutil.rmtree(result.directory)
    return transcript


def _get_last_message(result: CommandResult, last_record: RunRecord | None) -> str:
    """Return the last line of each output stream of the script, or else of its last command."""
    outputs = [CommandResult(result.status, last_record.directory, result.root)] if last_record else []
    for output in (*outputs, result):
        lines = [line for name in ("stdout", "stderr") for line in output.read_lines(name, _TAIL_BYTES)[-1:]]
        if lines := [line[:_MAX_LINE_LENGTH] for line in lines if line.replace("\t", " ").isprintable()]:
            return "; ".join(lines)
    return ""


class _CommandReader:
    """Reads the records of one script in order, and rejects commands whose input may be incomplete."""

    def __init__(self, built_root: Path) -> None:
        self._built_root = built_root
        self._contents: dict[bytes, bytes] = {}
        self._stopped_program: str | None = None
        self._failed_program: str | None = None
        self.last_exit: int | None = None
        self.missing_paths: list[Path] = []
        self.warnings: list[str] = []
        # Records as in the preloaded library's log.
        self.accessed: list[str] = []

    def read_command(self, record: RunRecord) -> Workload | LiteSealError:
        outcome = record.read_outcome()
        self.last_exit = outcome.exit if isinstance(outcome, Result) else outcome.exit_status
        try:
            return self._build_valid_workload(record, outcome)
        except LiteSealError as error:
            self._failed_program = self._failed_program or record.run.elf.name
            return error

    def _build_valid_workload(self, record: RunRecord, outcome: Result | LiteSealError) -> Workload:
        name = record.run.elf.name
        if self._stopped_program:
            raise InputError(
                f"its input may be incomplete, since --max-cycles stopped {self._stopped_program}"
            )
        if isinstance(outcome, LiteSealError):
            raise outcome
        if outcome.ending is Ending.LIMIT:
            self._stopped_program = name
        workload = self._build_workload(record)
        self._check_inputs_exist(record, workload, outcome)
        if outcome.trap:
            report = format_crash_report(outcome, Program(record.run.elf, workload.elf)) or ""
            raise LiteSealError(" ".join(report.split()))
        if self._failed_program and self._reads_generated_input(record, workload):
            raise InputError(f"its input may be incomplete, since {self._failed_program} failed before it")
        return workload

    def _read_file(self, path: Path, name: object) -> bytes:
        """Return the content of `path`. Equal contents share their memory, also in a pickle."""
        content = read_input(path, name)
        return self._contents.setdefault(content, content)

    def _build_workload(self, record: RunRecord) -> Workload:
        run, recording, root = record.run, record.recording, record.recording.source_root
        if not run.cwd.is_relative_to(root):
            raise InputError(f"its working directory {run.cwd} is outside the suite directory")
        files = Snapshot(Path("/", run.cwd.relative_to(root)), dirs=(Path("/"),), mirrors_disk=False)
        files = files.with_accesses(
            read_accesses(recording.access_log),
            recording.target_root,
            lambda path: self._read_file(path, Path("/", path.relative_to(recording.target_root))),
        )
        stdin_copy, name = recording.stdin_copy, run.elf.name
        stdin = (
            self._read_file(stdin_copy, "its standard input") if stdin_copy and stdin_copy.exists() else b""
        )
        elf = self._read_file(run.elf, name)
        return Workload(name, elf, name, run.args, files, stdin, environment=run.environment)

    def _reads_generated_input(self, record: RunRecord, workload: Workload) -> bool:
        """Return whether `workload` reads a pipe, or a file that the script has written."""
        root, source = record.recording.source_root, record.stdin_source
        inputs = {path: entry for path, entry in workload.files.entries.items() if isinstance(entry, bytes)}
        if (record.directory / "stdin").exists() and source != Path(os.devnull):
            if not source.is_relative_to(root):
                return not source.is_file()
            inputs[Path("/", source.relative_to(root))] = workload.stdin
        originals = {rebase_path(self._built_root, path): content for path, content in inputs.items()}
        return not all(path.is_file() and path.read_bytes() == content for path, content in originals.items())

    def _check_inputs_exist(self, record: RunRecord, workload: Workload, result: Result) -> None:
        """Raise `InputError` if the command lacked an input.

        The exit status is not enough: many benchmarks exit with 1 on success, or with 0 without their input.
        """
        accesses, files = read_accesses(record.recording.access_log), workload.files
        unopened_paths = record.read_missing_paths(result)
        arguments = {os.path.normpath(files.cwd / word): word for word in workload.args}
        self.missing_paths += [
            rebase_path(record.recording.source_root, Path(path)) for path in unopened_paths
        ]
        self.accessed += [f"s{path}" for path in unopened_paths]
        has_read = workload.stdin or any(kind is AccessKind.CONTENT for kind, _ in accesses)
        has_failed = result.exit != 0 and result.ending is not Ending.LIMIT
        for path in sorted(unopened_paths, key=lambda path: path not in arguments):
            name = arguments.get(path) or os.path.relpath(path, files.cwd)
            if os.path.isfile(path) and not rebase_path(self._built_root, Path(path)).exists():  # noqa: PTH113
                message = f"cannot open {path}, which is outside the suite directory: see --dir"
                if path in arguments or has_failed:
                    raise InputError(f"it {message}")
                self.warnings.append(f"{workload.command} {message}")
            elif (has_failed or not has_read) if path in arguments else (has_failed and not has_read):
                raise InputError(f"it cannot open {name}: no such file in the suite directory")
