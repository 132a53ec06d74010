"""Decodes the host device's record of how a program terminated.

`build_result` converts it to a `Result` for either simulator. `format_crash_report` describes a trap or a
violation, with the names of the functions involved.
"""

import os
import re
from typing import TypedDict

from liteseal.cores.memory.interfaces import Access, Cause
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.runs import EXIT_STATUS, Ending, Result, Trap, Violation
from liteseal.soc.address_map import SRAM_BASE, SRAM_BYTES
from liteseal.soc.config import MAIN_RAM_BASE
from liteseal.soc.netlist_edits import MCAUSE_STACK_OVERFLOW

ACCESS_KINDS = tuple(access.name.lower() for access in Access)
VIOLATION_CAUSES = tuple(cause.name.lower() for cause in Cause)

_RA_REGISTER, _SP_REGISTER = 1, 2
_MCAUSE_INTERRUPT_BIT = 1 << 31
_NULL_PAGE = range(4096)
# Indexed by mcause, and formatted with mtval.
_TRAP_MESSAGES = {
    0: "jump to the misaligned address {:#010x}",
    1: "instruction fetch from {:#010x}, where there is no memory",
    2: "illegal instruction {:#010x}",
    3: "breakpoint (gcc emits one where it can prove undefined behaviour, such as a null pointer access)",
    4: "misaligned load from {:#010x}",
    5: "load from {:#010x}, where there is no memory",
    6: "misaligned store to {:#010x}",
    7: "store to {:#010x}, where there is no writable memory",
    11: "ecall, with no operating system to handle it (build the program with `liteseal cc`)",
    MCAUSE_STACK_OVERFLOW: "stack overflow: sp would be {:#010x}, past the stack limit",
}
_ACCESS_FAULTS = (1, 5, 7)
# The last line that runtime/onchip_trap.c and rom/machine.c print on the UART after a fatal trap.
_TRAP_REPORT = re.compile(rb"trap: mcause 0x([0-9a-f]{8}) mepc 0x([0-9a-f]{8}) mtval 0x([0-9a-f]{8})$")


class HostEnding(TypedDict, total=False):
    """The JSON of `Host::ending`. It has `exit` after an exit, and the keys below that after a trap."""

    # Hex-encoded, because a path need not be valid UTF-8.
    paths: list[str]
    files_digest: int
    exit: int
    cause: int
    pc: int
    value: int
    registers: list[int]
    # 0, except from an ELF of an earlier release that has detected a stack overflow in software.
    heap_end: int
    # An index into `VIOLATION_CAUSES`, an index into `ACCESS_KINDS`, and the line's address.
    violation: int
    access: int
    address: int


def build_result(record: HostEnding, cycles: int, instructions: int) -> Result:
    """Convert the host device's `record` to a `Result`. The simulator adds its other measurements."""
    ending, trap, violation = Ending.EXIT if "exit" in record else Ending.LIMIT, None, None
    if "registers" in record:
        ending = Ending.VIOLATION if record["violation"] else Ending.TRAP
        stack_pointer = record["registers"][_SP_REGISTER]
        overflow = record["cause"] == MCAUSE_STACK_OVERFLOW or (
            SRAM_BASE + SRAM_BYTES < stack_pointer < record["heap_end"]
        )
        trap = Trap(record["cause"], record["pc"], record["value"], tuple(record["registers"]), overflow)
    if ending is Ending.VIOLATION:
        access, cause = ACCESS_KINDS[record["access"]], VIOLATION_CAUSES[record["violation"]]
        violation = Violation(record["address"], access, cause)
    return Result(
        ending,
        record["exit"] if "exit" in record else EXIT_STATUS[ending],
        cycles,
        instructions,
        violation=violation,
        trap=trap,
        paths=tuple(os.fsdecode(bytes.fromhex(path)) for path in record.get("paths", ())),
        files_digest=record.get("files_digest", 0),
    )


def parse_trap_report(console_output: bytes) -> Trap | None:
    """Return the trap that the last line of `console_output` reports, if any."""
    if not (match := _TRAP_REPORT.search(console_output)):
        return None
    cause, pc, value = (int(digits, 16) for digits in match.groups())
    return Trap(cause, pc, value, stack_overflow=cause == MCAUSE_STACK_OVERFLOW)


def decode_violation(offset: int, access: int, cause: int) -> Violation:
    """Convert the values of the engine's violation registers to a `Violation`."""
    return Violation(MAIN_RAM_BASE + offset, ACCESS_KINDS[access], VIOLATION_CAUSES[cause])


def format_pc_location(result: Result, program: Program) -> str:
    """Return a message suffix that locates `result.pc`, for a run that was stopped externally."""
    if result.pc is None:
        return ""
    if result.pc < SRAM_BASE:
        return ", in the boot ROM"
    return f", at {_format_address(result.pc, program)}"


def format_crash_report(result: Result, program: Program) -> str | None:
    """Describe the violation or trap of `result`. Return None for any other ending."""
    trap = result.trap
    if result.violation:
        lines = [describe_violation(result.violation, program)]
    elif trap:
        lines = [f"crash: {describe_trap(trap)}"]
    else:
        return None
    if trap:
        # An interrupt arrives some instructions after what raised it.
        preposition = "near" if trap.cause & _MCAUSE_INTERRUPT_BIT else "at"
        location = _format_address(trap.pc, program)
        lines.append(f"  {preposition} {location} (mcause {trap.cause:#x}, mtval {trap.value:#010x})")
        lines += _format_caller(trap, program)
    return "\n".join(lines)


def describe_violation(violation: Violation, program: Program) -> str:
    reason = (
        "a timestamp counter is exhausted" if violation.cause == "exhausted" else "the tag does not match"
    )
    return (
        f"integrity violation: {violation.access} at {_format_address(violation.address, program)}: {reason}"
    )


def describe_trap(trap: Trap) -> str:
    if trap.stack_overflow and trap.cause != MCAUSE_STACK_OVERFLOW:
        return f"stack overflow: sp is {trap.registers[_SP_REGISTER]:#010x}, below the heap's end"
    cause = _TRAP_MESSAGES.get(trap.cause, "unexpected trap").format(trap.value)
    return f"{cause} (a null pointer)" if trap.cause in _ACCESS_FAULTS and trap.value in _NULL_PAGE else cause


def _format_address(address: int, program: Program) -> str:
    location = program.describe_address(address)
    return f"{address:#010x} in {location}" if location else f"{address:#010x}"


def _format_caller(trap: Trap, program: Program) -> list[str]:
    """Locate the return address, which helps if the crash is in the C library or outside the program."""
    call_address = trap.registers[_RA_REGISTER] - 2 if trap.registers else 0
    caller = program.find_symbols_in(call_address, call_address + 1)
    if not caller or caller == program.find_symbols_in(trap.pc, trap.pc + 1) or caller[0].name == "run_main":
        return []
    return [f"  called from {program.describe_address(call_address)}"]
