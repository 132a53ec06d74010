"""Reads and validates a program's ELF file.

A file that the SoC cannot run is rejected here, before it can crash a simulation. The segments are used for
loading, the symbols for resolving attack targets, and the line numbers for crash reports.
"""

import io
import itertools
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from elftools.elf.constants import E_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile

from liteseal.firmware.toolchain.assembly_functions import Label, infer_function_sizes
from liteseal.firmware.toolchain.elf_header import ELF_MAGIC, detect_foreign_machine
from liteseal.firmware.toolchain.mangling import demangle_symbols
from liteseal.soc.address_map import SRAM_BASE, SRAM_BYTES
from liteseal.soc.config import MAIN_RAM_BASE
from liteseal.soc.processor import DEFAULT_PROCESSOR, Processor
from liteseal.support.errors import InputError
from liteseal.support.sizes import GIB, KIB, MIB
from liteseal.support.text import escape_single_line, format_suggestion

MAX_FILE_BYTES = GIB
MIN_STACK_BYTES = 8 * KIB
_REBUILD_HINT = "build it with `liteseal cc`"
_EXTENSIONS = {
    "a": "atomic",
    "c": "compressed",
    "d": "floating-point",
    "f": "floating-point",
    "v": "vector",
    "zba": "bit-manipulation",
    "zbb": "bit-manipulation",
    "zbc": "bit-manipulation",
    "zbs": "bit-manipulation",
}
# Demangled prefixes of compiler-generated symbols, which end in the name of their variable or class.
_GENERATED_SYMBOL_PREFIXES = ("guard variable ", "typeinfo ", "vtable ", "TLS ")
_MAX_LISTED_CANDIDATES = 4


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(
            f"{escape_single_line(path)}: {'is not a file' if path.exists() else 'no such file'}"
        )


@dataclass(frozen=True)
class Segment:
    """`data` is loaded at `address`. Zeros follow it, up to `size` bytes."""

    address: int
    data: bytes
    size: int


@dataclass(frozen=True)
class Symbol:
    name: str
    address: int
    size: int
    is_function: bool


class Program:
    """A validated RV32 executable. Construct it with `read`."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path
        self._content = content
        self._elf = ELFFile(io.BytesIO(content))
        self.entry: int = self._elf["e_entry"]
        self._check_type()
        self.segments = sorted(self._read_segments(), key=lambda segment: segment.address)
        self._check_addresses()

    @classmethod
    def read(cls, path: str | Path, processor: Processor = DEFAULT_PROCESSOR) -> Program:
        """Read the ELF at `path`. Raises `InputError` if it is invalid or `processor` cannot run it."""
        path = Path(path)
        require_file(path)
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is too big: the limit is {MAX_FILE_BYTES // MIB} MiB")
        content = path.read_bytes()
        if not content.startswith(ELF_MAGIC):
            raise InputError(
                f"{path} is {'not an ELF or a C source (.c) or C++ source (.cpp)' if content else 'empty'}"
            )
        if machine := detect_foreign_machine(io.BytesIO(content)):
            raise InputError(f"{path} is an ELF for {machine}, not for RV32: {_REBUILD_HINT}")
        try:
            program = cls(path, content)
            program._check_instructions(processor)
            return program
        except InputError:
            raise
        except Exception:  # pyelftools raises many exception types for a corrupt file.
            raise InputError(f"{path} is a truncated or damaged ELF") from None

    def _check_type(self) -> None:
        elf = self._elf
        if elf["e_shoff"] + elf["e_shnum"] * elf["e_shentsize"] > len(self._content):
            raise EOFError
        if elf["e_type"] == "ET_REL":
            raise InputError(f"{self.path} is an object file, not a program: link it with `liteseal cc`")
        if elf["e_type"] != "ET_EXEC" or any(elf.iter_segments("PT_INTERP")):
            raise InputError(f"{self.path} is dynamically linked: {_REBUILD_HINT}")

    def _check_instructions(self, processor: Processor) -> None:
        extensions = [
            extension
            for attribute in self._iter_attributes()
            if attribute.tag == "TAG_ARCH"
            for extension in re.findall(r"(?:^rv32|_)([a-z]+)", attribute.value)
        ]
        if self._elf["e_flags"] & E_FLAGS.EF_RISCV_RVC:
            extensions.append("c")
        if self._elf["e_flags"] & E_FLAGS.EF_RISCV_FLOAT_ABI:
            extensions.append("f")
        unsupported = (_EXTENSIONS.keys() & extensions) - set(
            processor.extensions + processor.partial_extensions
        )
        if descriptions := sorted({_EXTENSIONS[name] for name in unsupported}):
            raise InputError(
                f"{self.path} uses {' and '.join(descriptions)} instructions, which this "
                f"{processor.isa.upper()} CPU lacks: {_REBUILD_HINT}, without -march and -mabi, or see --cpu"
            )

    def _iter_attributes(self) -> Iterator[Any]:
        section: Any = self._elf.get_section_by_name(".riscv.attributes")
        for vendor in section.iter_subsections("riscv") if section else ():
            for scope in vendor.iter_subsubsections():
                yield from scope.iter_attributes()

    def _read_segments(self) -> Iterator[Segment]:
        for header in self._elf.iter_segments("PT_LOAD"):
            data = self._content[header["p_offset"] :][: header["p_filesz"]]
            if len(data) < header["p_filesz"]:
                raise EOFError
            # Start-up code may keep variables in SRAM. They need no loading if they have no initial data.
            fits_sram = SRAM_BASE <= header["p_paddr"] <= SRAM_BASE + SRAM_BYTES - header["p_memsz"]
            if header["p_memsz"] and (data or not fits_sram):
                yield Segment(header["p_paddr"], data, max(header["p_memsz"], len(data)))

    def _check_addresses(self) -> None:
        min_address = min([self.entry, *(segment.address for segment in self.segments)])
        if not self.segments or min_address < MAIN_RAM_BASE:
            raise InputError(
                f"{self.path} is linked for address {min_address:#x}, outside main RAM at "
                f"{MAIN_RAM_BASE:#x}: {_REBUILD_HINT}"
            )

    @property
    def instruction_alignment(self) -> int:
        return 2 if self._elf["e_flags"] & E_FLAGS.EF_RISCV_RVC else 4

    @property
    def end(self) -> int:
        """The address after the last variable."""
        return max(segment.address + segment.size for segment in self.segments)

    def check_fits(self, ram_bytes: int, name: object = None) -> None:
        """Raise `InputError` if the program exceeds `ram_bytes`. `name` replaces `path` in the message."""
        required_bytes = self.end - MAIN_RAM_BASE + MIN_STACK_BYTES
        if required_bytes > ram_bytes:
            raise InputError(
                f"{name or self.path} is too big for memory: it needs {required_bytes / MIB:.2f} MiB and "
                f"this SoC has {ram_bytes / MIB:.2f} MiB (see --dram and --protected-size)"
            )

    @cached_property
    def symbols(self) -> list[Symbol]:
        """Functions and variables, global ones first. A stripped program has none."""
        table: Any = self._elf.get_section_by_name(".symtab")
        if table is None:
            return []
        # Parsed directly: pyelftools takes 0.1 ms per symbol, and a program has thousands.
        names = table.stringtable.data()
        symbols: list[Symbol] = []
        labels: dict[int, dict[Label, int]] = defaultdict(dict)
        for name, address, size, info, _, section in struct.iter_unpack("<IIIBBH", table.data()):
            text = names[name : names.index(0, name)].decode(errors="replace")
            kind = info & 0xF  # untyped, variable or function
            if text and not text.startswith(("$", ".L")) and section and kind <= 2:
                # The linker script's symbols, such as __onchip_start, mark no function.
                if size or not text.startswith("__") or kind == 2:
                    labels[section][Label(address, size, kind == 2 or info >> 4 != 0)] = len(symbols)
                symbols.append(Symbol(text, address, size, is_function=kind == 2))
        for number, code in enumerate(self._elf.iter_sections()):
            if code["sh_flags"] & SH_FLAGS.SHF_EXECINSTR:
                for label, size in infer_function_sizes(labels[number], code.data(), code["sh_addr"]).items():
                    index = labels[number][label]
                    symbols[index] = replace(symbols[index], size=size, is_function=True)
        return symbols[::-1]

    def find_symbol(self, name: str) -> Symbol:
        """Return the symbol `name`. Raises `InputError` if it is missing or ambiguous.

        A function's static variable matches without gcc's `.0` suffix. A C++ symbol matches its demangled
        name, qualified or unqualified.
        """
        if not self.symbols:
            raise InputError(f"no symbol {name!r}: {self.path.name} is stripped")
        for pattern in (re.escape(name), re.escape(name) + r"\.\d+"):
            for symbol in self.symbols:
                if re.fullmatch(pattern, symbol.name):
                    return symbol
        names = demangle_symbols([symbol.name for symbol in self.symbols], parameters=False)
        pairs = list(zip(names, self.symbols, strict=True))
        matches = {symbol.address: symbol for demangled_name, symbol in pairs if demangled_name == name} or {
            symbol.address: symbol
            for demangled_name, symbol in pairs
            if demangled_name.endswith(f"::{name}")
            and not demangled_name.startswith(_GENERATED_SYMBOL_PREFIXES)
        }
        if len(matches) > 1:
            candidates = ", ".join(
                sorted(symbol.name for symbol in matches.values())[:_MAX_LISTED_CANDIDATES]
            )
            raise InputError(
                f"symbol {name!r} is ambiguous in {self.path.name}: choose one, such as {candidates}"
            )
        if matches:
            return matches.popitem()[1]
        raise InputError(f"no symbol {name!r} in {self.path.name}{format_suggestion(name, names)}")

    def find_symbols_in(self, start: int, end: int) -> list[Symbol]:
        """Return the symbols that overlap the range [`start`, `end`), in address order."""
        overlapping = (s for s in self.symbols if s.size and s.address < end and s.address + s.size > start)
        return sorted(overlapping, key=lambda symbol: symbol.address)

    def describe_address(self, address: int) -> str | None:
        """Return `main at hello.c:12` for code, `table+8` for data, or None if no symbol covers `address`."""
        symbol = next(iter(self.find_symbols_in(address, address + 1)), None)
        if symbol is None:
            return None
        (name,) = demangle_symbols([symbol.name], parameters=False)
        if not symbol.is_function:
            return f"{name}+{address - symbol.address}".removesuffix("+0")
        line = self._find_source_line(address)
        return f"{name} at {line}" if line else name

    def _find_source_line(self, address: int) -> str | None:
        return next((text for span, text in self._line_table if address in span), None)

    @cached_property
    def _line_table(self) -> list[tuple[range, str]]:
        if not self._elf.has_section(".debug_line"):
            return []
        dwarf = self._elf.get_dwarf_info()
        lines = []
        for table in filter(None, map(dwarf.line_program_for_CU, dwarf.iter_CUs())):
            states = [entry.state for entry in table.get_entries() if entry.state]
            first_file = 0 if table["version"] >= 5 else 1
            for state, next_state in itertools.pairwise(states):
                if not state.end_sequence:
                    file = Path(table["file_entry"][state.file - first_file].name.decode(errors="replace"))
                    lines.append((range(state.address, next_state.address), f"{file.name}:{state.line}"))
        return lines
