"""Resolves a step's target to a DRAM offset for a given program.

A target is an ELF symbol, an address, or `@N`. The last is the address that the running program passes with
mark N, which gives access to the heap and the stack.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from liteseal.attacks.scenario import ALL_OF_DRAM, Step
from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.firmware.toolchain.program import Program
from liteseal.soc.config import MAIN_RAM_BASE
from liteseal.support.errors import InputError

_NUMBER_PATTERN = r"(?:0[xX][0-9a-fA-F]{1,16}|[0-9]{1,20})"
_TARGET_PATTERN = re.compile(
    r"(?:@(?P<mark>[0-9]{1,10})|(?P<address>[0-9][0-9a-fA-FxX_ ]{0,30}?)|(?P<symbol>[^\s@+\-0-9][^\s+-]*))"
    rf"\s*(?:(?P<sign>[+-])\s*(?P<offset>{_NUMBER_PATTERN}))?"
)

# The address argument of a mark, by (mark number, occurrence).
MarkAddresses = Mapping[tuple[int, int], int]


class StepError(InputError):
    """An invalid step. The caller derives the file location from the zero-based step `index` and `key`."""

    def __init__(self, message: str, index: int = 0, key: str = "do") -> None:
        super().__init__(message)
        self.index, self.key = index, key


@dataclass(frozen=True)
class ResolvedStep:
    """A step with its targets resolved to DRAM byte offsets and line indices."""

    index: int
    step: Step
    offset: int = 0
    lines: range = range(0)
    source_lines: range = range(0)
    watched: int | None = None


def uses_marks(step: Step) -> bool:
    texts = (step.target, step.source, step.alias_target, step.at.read, step.at.write)
    return any(text and text.startswith("@") for text in texts)


@dataclass(frozen=True)
class TargetResolver:
    program: Program
    data_bytes: int
    marks: MarkAddresses

    def resolve_steps(self, steps: Sequence[Step]) -> list[ResolvedStep]:
        return [self.resolve_step(index, step) for index, step in enumerate(steps)]

    def resolve_step(self, index: int, step: Step) -> ResolvedStep:
        def resolve_key(key: str, text: str, size: int) -> int:
            try:
                return self._resolve_offset(text, size, step)
            except InputError as error:
                raise StepError(str(error), index, key) from None

        watched_target = step.at.read if step.at.write is None else step.at.write
        watched = None if watched_target is None else resolve_key("at", watched_target, 1)
        if step.do == "reset":
            return ResolvedStep(index, step, watched=watched)
        if step.target == ALL_OF_DRAM:
            return ResolvedStep(index, step, lines=range(self.data_bytes // LINE_BYTES), watched=watched)
        if step.becomes:
            start = MAIN_RAM_BASE + resolve_key("target", step.target, len(step.becomes))
            step = step.model_copy(update={"xor": self._compute_xor(start, step.becomes, index)})
        pattern_bytes = len(step.xor) if "data" in step.touched_parts else 0
        offset = resolve_key("target", step.target, max(step.length, pattern_bytes))
        lines = range(offset // LINE_BYTES, (offset + step.length - 1) // LINE_BYTES + 1)
        source_lines = range(0)
        if step.do in ("relocate", "alias"):
            key, text = ("from", step.source) if step.do == "relocate" else ("with", step.alias_target)
            first_line = resolve_key(key, text, (len(lines) - 1) * LINE_BYTES + 1) // LINE_BYTES
            source_lines = range(first_line, first_line + len(lines))
        return ResolvedStep(index, step, offset, lines, source_lines, watched)

    def _compute_xor(self, address: int, replacement: bytes, index: int) -> bytes:
        """Returns the XOR pattern that turns the known plaintext at `address` into `replacement`."""
        for segment in self.program.segments:
            plaintext = segment.data[address - segment.address :][: len(replacement)]
            if address >= segment.address and len(plaintext) == len(replacement):
                return bytes(old ^ new for old, new in zip(plaintext, replacement, strict=True))
        raise StepError(f"the program's file has no bytes at {address:#x}: use xor", index, "becomes")

    def _resolve_offset(self, text: str, size: int, step: Step) -> int:
        address, end = self._resolve_address(text, step), MAIN_RAM_BASE + self.data_bytes
        if not MAIN_RAM_BASE <= address <= end - size:
            subject = f"{text!r} ({address:#x})" if text != f"{address:#x}" else text
            predicate = f"with {size} bytes reaches" if MAIN_RAM_BASE <= address < end else "is"
            raise InputError(
                f"{subject} {predicate} outside protected memory, {MAIN_RAM_BASE:#x} to {end - 1:#x}"
            )
        return address - MAIN_RAM_BASE

    def _resolve_address(self, text: str, step: Step) -> int:
        match = _TARGET_PATTERN.fullmatch(text)
        if not match:
            raise InputError(
                f'invalid target {text!r:.80}: write a symbol, "symbol+64", an address, "@1" or "*"'
            )
        if match["symbol"]:
            base = self.program.find_symbol(match["symbol"]).address
        elif match["address"]:
            base = _parse_address(match["address"])
        else:
            base = self._get_mark_address(int(match["mark"]), step)
        displacement = _parse_number(match["offset"] or "0")
        return base - displacement if match["sign"] == "-" else base + displacement

    def _get_mark_address(self, mark: int, step: Step) -> int:
        nth = step.at.nth if step.at.mark == mark else 1
        if (mark, nth) not in self.marks:
            times = f" {nth} times" if nth > 1 else ""
            raise InputError(f"@{mark} has no address: the program never reached mark {mark}{times}")
        if not self.marks[mark, nth]:
            raise InputError(f"@{mark} has no address: pass one with liteseal_mark_at({mark}, address)")
        return self.marks[mark, nth]


def _parse_number(text: str) -> int:
    return int(text, 16 if text.lower().startswith("0x") else 10)


def _parse_address(text: str) -> int:
    """Parses `text`. The 0x is optional, since a main RAM address has 8 hex digits but 10 decimal digits."""
    digits = re.sub("[ _]", "", text)
    if re.fullmatch("[0-9a-fA-F]{8}", digits):
        return int(digits, 16)
    if not re.fullmatch(_NUMBER_PATTERN, digits):
        raise InputError(f"invalid address {text!r}: write it like 0x40001000")
    return _parse_number(digits)
