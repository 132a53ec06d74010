"""The tools that can be attached to a simulation, however the SoC boots."""

from collections.abc import Callable
from dataclasses import dataclass

from liteseal.firmware.toolchain.program import Program
from liteseal.sim.runs import Result
from liteseal.support.errors import InputError
from liteseal.support.outputs.directory import OutputDirectory


@dataclass(frozen=True, kw_only=True)
class Instrumentation:
    # The ELF of the program that runs, for its symbols.
    program: Program | None = None
    # The loopback port on which the run waits for a debugger.
    gdb_port: int | None = None
    profile: bool = False
    dump_directory: OutputDirectory | None = None
    # Gets the partial result if Ctrl-C or a signal ends the run, before the exception propagates.
    on_interrupt: Callable[[Result], None] | None = None

    def __post_init__(self) -> None:
        if self.program is None and (self.gdb_port is not None or self.profile):
            flag = "--profile" if self.profile else "--gdb"
            raise InputError(f"{flag} needs --symbols PROGRAM with --flash: an image contains no symbols")
