"""A workload: a program with its inputs and its expected result.

It holds bytes rather than paths, so it can be sent to a machine without the files. Each run gets a fresh
copy of the files, which isolates runs from each other and leaves the user's originals unmodified.
"""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from liteseal.benchmarks.programs.loops import Loop
from liteseal.benchmarks.programs.snapshots import Snapshot
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.host.recording import Recording, read_accesses
from liteseal.sim.runs import Result, Run
from liteseal.support.cache import compute_digest
from liteseal.support.errors import LiteSealError

WrittenFiles = Mapping[str, bytes | None]
_DECIMAL = re.compile(rb"(-?\d+\.\d+)")


@dataclass(frozen=True)
class ExpectedResult:
    """The known parts of a correct result. Decimal fractions may differ by up to `tolerance`."""

    exit: int | None = None
    stdout: bytes | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    tolerance: float = 0

    def find_mismatch(self, exit: int, stdout: bytes, written: WrittenFiles) -> str | None:
        if self.exit is not None and exit != self.exit:
            return f"exit status {exit}, expected {self.exit}"
        if self.stdout is not None and (
            difference := describe_first_difference(stdout, self.stdout, self.tolerance)
        ):
            return f"the output is not the expected one: {difference}"
        for name, content in self.files.items():
            if difference := describe_first_difference(written.get(name) or b"", content):
                return f"{name} is not the expected file: {difference}"
        return None


@dataclass(frozen=True)
class Workload:
    name: str
    elf: bytes
    # The program's argv[0], which is also the name of the ELF's copy.
    command: str
    args: tuple[str, ...]
    files: Snapshot
    stdin: bytes = b""
    expected: ExpectedResult = field(default_factory=ExpectedResult)
    # The program's name in messages, if the user specified a file.
    origin: str = ""
    # If there are any, these are measured in place of the whole run.
    loops: tuple[Loop, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    # Of the entropy source, and so of the engine's key. A study gives its own to a workload that has none.
    seed: int | None = None

    @property
    def cache_key(self) -> str:
        """A digest of all inputs. It covers files on disk only once they are recorded."""
        return compute_digest(
            self.elf,
            self.command,
            self.args,
            self.stdin,
            self.files.compute_digest(),
            self.environment,
            self.seed,
        )

    def check_fits(self, ram_bytes: int) -> None:
        Program(Path(self.origin or self.command), self.elf).check_fits(ram_bytes)

    @contextmanager
    def stage_run(self) -> Iterator[Run]:
        """Yield a `Run` in a temporary copy of the files, with a clock that counts instructions."""
        with tempfile.TemporaryDirectory(prefix="liteseal-") as scratch:
            elf, root = Path(scratch, "program", self.command).resolve(), Path(scratch, "copy").resolve()
            elf.parent.mkdir()
            elf.write_bytes(self.elf)
            cwd, dirs = self.files.copy_to(root)
            recording = Recording(
                root.with_name("accesses"), Path("/"), root, (self.files.cwd, *self.files.dirs)
            )
            yield Run(
                elf,
                args=self.args,
                stdin=self.stdin,
                cwd=cwd,
                dirs=dirs,
                root=root,
                recording=recording if self.files.needs_recording else None,
                environment=self.environment,
                seed=self.seed,
                instruction_clock=True,
            )

    def with_recorded_files(self, run: Run) -> Workload:
        """Return this workload with the files on disk that the staged `run` has accessed."""
        if not run.recording:
            return self
        return replace(self, files=self.files.with_accesses(read_accesses(run.recording.access_log)))

    def collect_written_files(self, run: Run) -> WrittenFiles:
        """Return the files that changed in the copy of the staged `run`."""
        assert run.root
        return self.with_recorded_files(run).files.collect_changes(run.root)

    def find_mismatch(self, result: Result, written: WrittenFiles) -> str | None:
        """Return how `result` and `written` differ from the expected result, or None."""
        return self.expected.find_mismatch(result.exit, result.stdout, written)


@dataclass(frozen=True)
class WorkloadFailure:
    workload: str
    error: LiteSealError
    configuration: str = ""

    @property
    def subject(self) -> str:
        return f"{self.workload} ({self.configuration})" if self.configuration else self.workload

    def __str__(self) -> str:
        return f"{self.subject}: {self.error}"


def describe_first_difference(actual: bytes, expected: bytes, tolerance: float = 0) -> str | None:
    if actual == expected:
        return None
    if tolerance:
        # Splitting leaves the text at even indices and the numbers at odd ones.
        actual_parts, expected_parts = _DECIMAL.split(actual), _DECIMAL.split(expected)
        if actual_parts[::2] == expected_parts[::2]:
            pairs = zip(map(float, actual_parts[1::2]), map(float, expected_parts[1::2]), strict=True)
            return next((f"{a} against {b}" for a, b in pairs if abs(a - b) > tolerance), None)
    offset = next(
        (i for i, (a, b) in enumerate(zip(actual, expected, strict=False)) if a != b),
        min(len(actual), len(expected)),
    )
    line = actual.count(b"\n", 0, offset) + 1
    excerpts = (repr(text[max(offset - 12, 0) : offset + 20])[1:] for text in (actual, expected))
    return f"at byte {offset}, line {line}, {' against '.join(excerpts)}"
