"""The record of one run by the launcher: its command, the files that it accessed, and its result.

A record is a directory with the host device's settings, a copy of the program, the output of a `Recording`,
and the interpreter's result. If the program does not simply exit, the launcher runs this module, which
repeats the run on the RTL if needed, reports the outcome, and exits with the program's status.
"""

import json
import os
import pickle
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from liteseal.firmware.toolchain.program import Program
from liteseal.sim import verilator
from liteseal.sim.host.device import parse_settings
from liteseal.sim.host.ending import build_result, format_crash_report
from liteseal.sim.host.recording import AccessKind, Recording, read_accesses
from liteseal.sim.launcher.session import Session
from liteseal.sim.runs import Ending, Result, Run
from liteseal.soc.processor import DEFAULT_PROCESSOR
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.notices import print_notice

_OUTCOME_FILE = "outcome.pickle"


class RunRecord:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        settings = parse_settings((directory / "host.settings").read_bytes())
        root = Path(settings["root"][0])
        name, *args = settings["argument"]
        self.recording = Recording(
            directory / "accesses", root, directory / "files", (Path("/"),), directory / "stdin"
        )
        self.run = Run(
            directory / "program" / name,
            args=tuple(args),
            environment=dict(variable.partition("=")[::2] for variable in settings.get("variable", ())),
            stdin=None,
            cwd=Path(settings["cwd"][0]),
            dirs=(root,),
            root=root,
            recording=self.recording,
            seed=1,
            instruction_clock=True,
        )
        # The file or pipe that standard input was connected to.
        self.stdin_source = Path(settings["stdin_source"][0])

    def read_outcome(self) -> Result | LiteSealError:
        """Return the result, without the program's output, or the reason why the program could not run."""
        if (path := self.directory / _OUTCOME_FILE).exists():
            return pickle.loads(path.read_bytes())
        return self._read_interpreter_result() or LiteSealError("the simulator ended without a result")

    def read_missing_paths(self, result: Result) -> list[str]:
        """Return the absolute paths that a traced program used, and that existed neither before nor after."""
        cwd = Path("/", self.run.cwd.relative_to(self.recording.source_root))
        used_paths = [os.path.normpath(cwd / path) for path in result.paths]
        # The log has only the first component that is absent.
        prefixes = os.fsdecode((self.directory / "missing").read_bytes()).split("\0")[:-1]
        return [
            path
            for prefix in prefixes
            for path in [path for path in used_paths if f"{path}/".startswith(f"{prefix}/")] or [prefix]
            if not path.startswith("/dev/")
        ]

    def _read_interpreter_result(self) -> Result | None:
        if not (path := self.directory / "result.json").exists() or not path.stat().st_size:
            return None
        record = json.loads(path.read_bytes())
        return (
            None
            if record["needs"]
            else build_result(record["ending"], record["cycles"], record["instructions"])
        )

    def complete(self, session: Session) -> int:
        """Store the outcome of a run that the interpreter did not finish, and return its exit status."""
        name = self.run.elf.name
        outcome: Result | LiteSealError
        try:
            program = Program.read(self.run.elf, session.config.processor)
            program.check_fits(session.config.layout.data_bytes, name)
            result = self._read_interpreter_result()
            # The interpreter has only the instructions of the default CPU.
            if not result or (result.trap and session.config.processor.isa != DEFAULT_PROCESSOR.isa):
                result = self._repeat_on_rtl(session)
            outcome, status = result, result.exit
            if report := format_crash_report(result, program):
                print_notice(f"{name}: {report}")
            elif result.ending is Ending.LIMIT:
                print_notice(
                    f"{name} was stopped after {result.instructions:,} instructions (see --max-cycles)"
                )
        except LiteSealError as error:
            outcome = InputError(str(error).replace(str(self.run.elf), name))
            status = outcome.exit_status
            print_notice(f"error: {outcome}")
        (self.directory / _OUTCOME_FILE).write_bytes(pickle.dumps(outcome))
        return status

    def _repeat_on_rtl(self, session: Session) -> Result:
        self._undo_file_changes()
        run = replace(self.run, max_cycles=session.max_cycles)
        if (stdin_copy := self.directory / "stdin").exists():
            run = replace(run, stdin=stdin_copy, recording=replace(self.recording, stdin_copy=None))
        result = verilator.run(session.config, run)
        (self.directory / "stdout").write_bytes(result.stdout)
        (self.directory / "stderr").write_bytes(result.stderr)
        return replace(result, stdout=b"", stderr=b"")

    def _undo_file_changes(self) -> None:
        """Restore the files that the interpreted run modified. Other processes may have changed the rest."""
        recording = self.recording
        accesses = read_accesses(recording.access_log)
        modified_paths = {path for kind, path in accesses if kind is AccessKind.MODIFICATION}
        for kind, path in accesses:
            if path not in modified_paths or kind is AccessKind.MODIFICATION:
                continue
            original = recording.target_root / path.relative_to("/")
            current = recording.source_root / path.relative_to("/")
            if kind is AccessKind.ABSENT and current.is_dir(follow_symlinks=False):
                shutil.rmtree(current)
            elif kind is AccessKind.ABSENT and os.path.lexists(current):
                current.unlink()
            elif original.is_dir(follow_symlinks=False):
                current.mkdir(parents=True, exist_ok=True)
            elif os.path.lexists(original) and not os.path.lexists(current):
                shutil.copyfile(original, current, follow_symlinks=False)
            elif kind is AccessKind.CONTENT and current.read_bytes() != original.read_bytes():
                shutil.copyfile(original, current)
        recording.access_log.unlink(missing_ok=True)
        shutil.rmtree(recording.target_root, ignore_errors=True)


if __name__ == "__main__":
    session_directory, record_directory = map(Path, sys.argv[1:])
    loaded_session = pickle.loads((session_directory / "session.pickle").read_bytes())
    sys.exit(RunRecord(record_directory).complete(loaded_session))
