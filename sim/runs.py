"""The input (`Run`) and the output (`Result`) of a simulation.

Verilator and Renode share these types, so a command or a study can use either. A crash or a violation is
reported in the `Result`, and raises no exception.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from liteseal.sim.host.recording import Recording
from liteseal.support.errors import InputError

_MAX_INSTRUCTIONS = 10**18


@dataclass(frozen=True)
class Observer:
    """A shared library that implements `verilator/harness/observer.h`, and the `argument` passed to it."""

    library: Path
    argument: str = ""


@dataclass(frozen=True, kw_only=True)
class Run:
    """One run of an ELF. The same run with the same seed takes the same cycles."""

    # --- Program ---
    elf: Path = field(kw_only=False)
    args: tuple[str, ...] = ()
    # The program's argv[0]; by default the ELF's file name.
    name: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)

    # --- Streams ---
    # Bytes, a file, or None for this process's own standard input.
    stdin: bytes | Path | None = b""
    # Return the output in the result; otherwise it goes to this process's own streams.
    capture: bool = True
    # A non-blocking descriptor to connect to the UART. Verilator only.
    serial: int | None = None

    # --- File system ---
    # The program may use the files in and below `cwd` and `dirs`.
    cwd: Path = Path()
    dirs: tuple[Path, ...] = ()
    # Additional read-only directories.
    read_dirs: tuple[Path, ...] = ()
    # The program's absolute paths are resolved below this directory.
    root: Path | None = None
    # File writes go to an overlay in the simulator's memory.
    private_writes: bool = False
    # Record the files that the program accesses.
    recording: Recording | None = None

    # --- Entropy and time ---
    # Seeds the entropy source. None uses the operating system's random source.
    seed: int | None = None
    # The fraction of the entropy source's samples that are 1. A value of 0 or 1 models a stuck source.
    noise_ones: float = 0.5
    # The time that the program reads derives from retired instructions.
    instruction_clock: bool = False

    # --- Limits ---
    # Counted from `main`. Loading and start-up have a separate limit.
    max_cycles: int | None = None
    # A window: the counts begin `skip` retired instructions after `main`, and the run ends `instructions`
    # later. With `instruction_clock`, it covers the same instructions on every SoC. Verilator only.
    instructions: int | None = None
    skip: int = 0

    # --- Instrumentation ---
    dump: Path | None = None
    trace: Path | None = None
    observer: Observer | None = None
    # Collect `Result.profile`. Does not affect timing. Verilator only.
    profile: bool = False

    def __post_init__(self) -> None:
        for name, count, minimum in (("instructions", self.instructions, 1), ("skip", self.skip, 0)):
            if count is not None and not minimum <= count <= _MAX_INSTRUCTIONS:
                raise InputError(f"{name} is {count}, and must be from {minimum} to 1e18")


class Ending(StrEnum):
    EXIT = "exit"
    LIMIT = "limit"
    VIOLATION = "violation"
    TRAP = "trap"
    # The last instruction of the window has retired.
    WINDOW = "window"
    # By the debugger.
    KILLED = "killed"


# The exit status of a run that the program did not end itself.
EXIT_STATUS = {
    Ending.LIMIT: 124,
    Ending.VIOLATION: 135,
    Ending.TRAP: 139,
    Ending.WINDOW: 0,
    Ending.KILLED: 137,
}


@dataclass(frozen=True)
class Violation:
    """The engine's record of the first mismatch."""

    # The main RAM base plus the line's offset in DRAM: for a data line, its address in the program.
    address: int
    # load, fetch, store, writeback, timestamp or patrol.
    access: str
    # mismatch or exhausted.
    cause: str


@dataclass(frozen=True)
class Trap:
    """The trap that ended a run: `mcause`, `mepc`, `mtval`, and x0 to x31 where they are known."""

    cause: int
    pc: int
    value: int
    registers: tuple[int, ...] = ()
    stack_overflow: bool = False


@dataclass(frozen=True)
class Profile:
    """A run's counts, by call stack and by variable. Each breakdown sums to the run's totals.

    The costs are named as in `Result` and its `counters`. A stack also has `calls`, of its last function.
    """

    # By call stack, outermost function first.
    stacks: Mapping[tuple[str, ...], Counter[str]]
    # By the variable that was accessed, or (code), (stack), (heap) or (unnamed). These have no cycles.
    data: Mapping[str, Counter[str]]
    # The names of the memory path's counters.
    counters: tuple[str, ...]


@dataclass(frozen=True)
class Result:
    """The outcome of a run. Counts go from `main` to the end, or cover the executed part of the window."""

    ending: Ending
    exit: int
    cycles: int
    instructions: int
    # Retired load and store instructions.
    loads: int = 0
    stores: int = 0
    # Lines that the CPU's own two caches fetched from main RAM.
    instruction_misses: int = 0
    data_misses: int = 0
    # The memory path's counters, by the lower-case names of `cores.memory.events.Event`.
    counters: Mapping[str, int] = field(default_factory=dict)
    violation: Violation | None = None
    trap: Trap | None = None
    stdout: bytes = b""
    stderr: bytes = b""
    # Each path that the program used, unresolved, and a hash of what it wrote to files.
    paths: tuple[str, ...] = ()
    files_digest: int = 0
    # The engine's key before each reset and at the end, from the simulator's tap. Zeros once it is erased.
    keys: tuple[bytes, ...] = ()
    # Every simulated cycle, loading included, and the processor time that they took.
    total_cycles: int = 0
    sim_seconds: float = 0.0
    # The instructions from `main` to the window: `Run.skip`, or fewer if the run ended before it.
    skipped: int = 0
    # The address of the last instruction that retired. Verilator only.
    pc: int | None = None
    profile: Profile | None = None

    @property
    def fills(self) -> int:
        return self.counters.get("fills", 0)

    @property
    def writebacks(self) -> int:
        return self.counters.get("writebacks", 0)

    @property
    def corrections(self) -> int:
        return self.counters.get("corrections", 0)
