"""The timeline of a tampered run: the steps, the corrupted reads, and how the run ended."""

from dataclasses import dataclass

from liteseal.attacks.events import InjectorEvent
from liteseal.attacks.lab import ScenarioCase, ScenarioRun
from liteseal.attacks.outcomes import find_fatal_read
from liteseal.attacks.victim import get_program
from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.firmware.toolchain.mangling import demangle_symbols
from liteseal.sim.runs import Ending
from liteseal.soc.config import MAIN_RAM_BASE
from liteseal.soc.netlist_edits import MCAUSE_STACK_OVERFLOW

_TRAP_CAUSE_NAMES = {
    0: "misaligned fetch",
    1: "instruction access fault",
    2: "illegal instruction",
    3: "breakpoint",
    4: "misaligned load",
    5: "load access fault",
    6: "misaligned store",
    7: "store access fault",
    MCAUSE_STACK_OVERFLOW: "stack overflow",
}
_INTERRUPT_BIT = 1 << 31
_MAX_READS = 3
_MAX_SYMBOLS = 6


@dataclass(frozen=True)
class TimelineEntry:
    cycle: int
    event: str
    detail: str


def build_timeline(case: ScenarioCase, scenario_run: ScenarioRun, protection: bool) -> list[TimelineEntry]:
    run = scenario_run.tampered
    # The engine aborts a read whose timestamp is not on chip, so use its last read of each line.
    reads: dict[int, InjectorEvent] = {}
    for read in run.get_events("bad-read"):
        if protection or read.values[0] not in reads:
            reads[read.values[0]] = read
    selected_events = {*list(reads.values())[:_MAX_READS], find_fatal_read(run)}
    # Omit the interrupts and calls that the program's own trap handler serves.
    last_lock = max((lock.cycle for lock in run.get_events("lock")), default=run.cycles)
    crash = (run.result.trap.cause, run.result.trap.pc) if run.result.trap else None
    traps = [trap for trap in run.get_events("trap") if trap.cycle >= last_lock or trap.values[:2] == crash]
    # If an interrupt preempts a faulting load, the handler returns and the load then traps.
    final_traps = [trap for trap in traps if trap.values[:2] == crash]
    selected_events.update(final_traps[-1:] or traps[:1], run.get_events("main")[1:])
    formatter = _EventFormatter(case, scenario_run, protection)
    always_shown_kinds = ("step", "overwritten", "lock", "end")
    return [
        formatter.format_event(event)
        for event in run.events
        if event.kind in always_shown_kinds or event in selected_events
    ]


@dataclass(frozen=True)
class _EventFormatter:
    case: ScenarioCase
    scenario_run: ScenarioRun
    protection: bool

    def format_event(self, event: InjectorEvent) -> TimelineEntry:
        first, second, third = event.values
        match event.kind:
            case "step":
                name, detail = f"step {first + 1}", self._describe_step(first, cached=bool(second))
            case "bad-read":
                name, detail = "bad read", f"the SoC reads corrupted bytes of {self._describe_offset(first)}"
            case "overwritten":
                name, detail = "overwritten", "the SoC has overwritten every modified byte"
            case "lock":
                name, detail = "lock", self._describe_lock()
            case "trap":
                name, detail = "trap", self._describe_trap(first, second, third)
            case "main":
                name, detail = "boot", "main begins again"
            case _:
                name, detail = "end", self._describe_end()
        return TimelineEntry(event.cycle, name, detail)

    def _describe_step(self, index: int, cached: bool) -> str:
        step, operation = self.case.scenario.steps[index], self.scenario_run.trial[index]
        text = f"at {step.at.describe(self.protection)}: {step.describe()}"
        if step.do == "reset" or step.target == "*":
            return text
        if not operation.spans:
            return f"{text}; this SoC stores no such part in DRAM"
        return f"{text}; {self._describe_offset(operation.line)}" + (
            ", which is in the cache" if cached else ""
        )

    def _describe_lock(self) -> str:
        violation = self.scenario_run.tampered.result.violation
        if not violation:
            return "the key is erased"
        location = self._describe_offset(violation.address - MAIN_RAM_BASE)
        return f"{violation.cause} at {violation.address:#010x}, access {violation.access}: {location}"

    def _describe_trap(self, cause: int, pc: int, value: int) -> str:
        name = "interrupt" if cause & _INTERRUPT_BIT else _TRAP_CAUSE_NAMES.get(cause, "exception")
        source_location = get_program(self.case.victim).describe_address(pc)
        number = f"{cause:#x}" if cause & _INTERRUPT_BIT else f"{cause}"
        text = f"{name}: mcause {number}, mepc {pc:#010x}" + (
            f" ({source_location})" if source_location else ""
        )
        return text if cause & _INTERRUPT_BIT else f"{text}, mtval {value:#010x}"

    def _describe_end(self) -> str:
        result = self.scenario_run.tampered.result
        endings = {
            Ending.EXIT: "the program exits",
            Ending.LIMIT: "the program hangs",
            Ending.TRAP: "the program crashes",
            Ending.VIOLATION: "the integrity exception ends the run",
        }
        correction_note = f"; corrections: {result.corrections}" if result.corrections else ""
        return f"{endings[result.ending]}, status {result.exit}{correction_note}"

    def _describe_offset(self, offset: int) -> str:
        layout = self.case.config.layout
        level, index = layout.find_level_and_index(offset)
        if offset >= layout.tags_offset:
            return f"the tag of {self._describe_offset(layout.get_offset(level, index))}"
        offset = layout.get_offset(level, index)
        if level:
            return f"the level {level} timestamp block at DRAM offset {offset:#x}"
        return f"line {MAIN_RAM_BASE + offset:#010x} ({self._describe_contents(MAIN_RAM_BASE + offset)})"

    def _describe_contents(self, address: int) -> str:
        program = get_program(self.case.victim)
        mangled_names = [symbol.name for symbol in program.find_symbols_in(address, address + LINE_BYTES)]
        names = list(dict.fromkeys(demangle_symbols(mangled_names, parameters=False)))
        if not names:
            return "heap or stack" if address >= program.end else "no symbol"
        return ", ".join(names[:_MAX_SYMBOLS]) + (", ..." if len(names) > _MAX_SYMBOLS else "")
