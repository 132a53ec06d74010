"""Compiles C and C++ sources to a program, cached by content."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from liteseal.firmware.toolchain.gcc import (
    CXX_SUFFIXES,
    SCRIPT_TEMPLATE,
    build_gcc_command,
    find_linked_files,
)
from liteseal.firmware.toolchain.library import build_headers, build_library
from liteseal.firmware.toolchain.libstdcxx import get_libstdcxx
from liteseal.firmware.toolchain.newlib import get_newlib
from liteseal.firmware.toolchain.program import Program, require_file
from liteseal.soc.processor import DEFAULT_PROCESSOR, Processor
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.errors import InputError
from liteseal.support.notices import print_stderr

SOURCE_SUFFIXES = (".c", ".S", ".s", ".i", *CXX_SUFFIXES)
_LINKED_SUFFIXES = (".o", ".a")
HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".hxx")
_MAX_DIAGNOSTIC_LINES = 40
_FILE_NAME_SEPARATOR = re.compile(r"(?:^|,)(?:-T|@)|[,=]")
_LINKER_OPENED = re.compile(r"^(?:opened script file (.+)|attempt to open (.+) succeeded)$", re.MULTILINE)
_LINKER_NOT_FOUND = re.compile(
    r"^(?:cannot find script file (.+)|attempt to open (.+) failed)$", re.MULTILINE
)
_RESPONSE_FILE_OPTION = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")


def compute_toolchain_key() -> str:
    """Return a cache key that changes whenever the same sources could produce a different program."""
    return compute_digest(
        build_library().name,
        Path(__file__).with_name("gcc.py"),
        SCRIPT_TEMPLATE,
        Path(__file__),
        Path(__file__).with_name("libstdcxx.py"),
    )


def compile_program(
    sources: Sequence[str | Path],
    cflags: Sequence[str] = (),
    *,
    name: str | None = None,
    cwd: Path | None = None,
    warn: bool = False,
) -> Path:
    """Compile `sources` with `-O2 -g` followed by `cflags`, and return the path of the cached ELF.

    Relative paths are resolved against `cwd`, and give the same bytes in any directory.
    With `warn`, gcc's warnings are printed to standard error on a cache miss.
    """
    cwd = cwd or Path()
    for source in sources:
        require_file(cwd / source)
    # gcc would take a leading - or @ for an option.
    inputs = [f"./{source}" if str(source).startswith(("-", "@")) else str(source) for source in sources]
    arguments = ["-O2", "-g", "-Wl,--verbose", *inputs, *cflags]
    # With gcc as the driver, and not g++, the C files of a mixed program stay C.
    has_cxx = any(name.endswith(CXX_SUFFIXES) for name in inputs)
    arguments += ["-lstdc++"] if has_cxx else []
    file_name = name or Path(sources[0]).stem
    prefix_map = {cwd.resolve(): ".", build_headers(): "liteseal", get_newlib().include: "newlib"}
    prefix_map |= dict.fromkeys(get_libstdcxx().includes[:1], "libstdc++") if has_cxx else {}
    command = build_gcc_command(
        [*arguments, *(f"-fdebug-prefix-map={old}={new}" for old, new in prefix_map.items())], cwd
    )

    def run_gcc(*options: str | Path, **streams: Any) -> subprocess.CompletedProcess[str]:
        result = tools.run_command(
            [*command, *options], check=False, cwd=cwd, stderr=subprocess.PIPE, **streams
        )
        if result.returncode:
            raise InputError(f"{', '.join(inputs)} could not be built:\n{_filter_diagnostics(result.stderr)}")
        return result

    def build(output_directory: Path) -> None:
        # The linker's verbose output is parsed below, so it must not be localised.
        result = run_gcc(
            "-o", output_directory / file_name, "-Wa,--MD,/dev/stdout", env=os.environ | {"LANGUAGE": "C"}
        )
        if warn and result.stderr:
            print_stderr(result.stderr.rstrip("\n"))
        names = _parse_dependencies(result.stdout, cwd)
        (output_directory / f"{file_name}.inputs").write_text(json.dumps([names, _digest_files(names, cwd)]))

    # The preprocessor output covers every header. It stays bytes, since legacy headers may not be UTF-8.
    with tempfile.TemporaryFile() as output:
        run_gcc("-E", "-w", "-fno-working-directory", stdout=output)
        output.seek(0)
        preprocessed = output.read()
    files = [
        *(cwd / source for source in sources),
        *_find_referenced_files(cflags, cwd),
        *find_linked_files(arguments, cwd),
    ]
    key = compute_digest(compute_toolchain_key(), file_name, arguments, preprocessed, *files)
    # Only a build reveals the other files that the assembler and the linker read, such as an included linker
    # script. If one has changed since the entry was built, their digest is chained into the next key.
    while True:
        entry = get_or_build("programs", key, build)
        names, cached_digest = json.loads((entry / f"{file_name}.inputs").read_bytes())
        if (current_digest := _digest_files(names, cwd)) == cached_digest:
            return entry / file_name
        key = compute_digest(key, current_digest)


def _find_referenced_files(flags: Sequence[str], cwd: Path) -> list[Path]:
    """Return the files that `flags` name, as in -Tmy.ld or -specs=my.specs. Follows @response files."""
    pending_flags, paths = list(flags), []
    while pending_flags:
        flag = pending_flags.pop()
        for name in _FILE_NAME_SEPARATOR.split(flag):
            if os.path.isfile(cwd / name) and cwd / name not in paths:  # noqa: PTH113 (any length of name)
                paths.append(cwd / name)
                if f"@{name}" in flag:
                    options = os.fsdecode((cwd / name).read_bytes())
                    pending_flags += [
                        re.sub("[\"']", "", word) for word in _RESPONSE_FILE_OPTION.findall(options)
                    ]
    return paths


def _parse_dependencies(output: str, cwd: Path) -> list[str]:
    """Return the files in the assembler's make rules and the linker's log, including failed lookups.

    Excludes gcc's temporary files, which no longer exist, and LiteSeal's libraries, which the key covers.
    """
    rules, _, linker_log = output.partition("GNU ld ")
    assembler_inputs = (
        word.replace("\\ ", " ").replace("$$", "$") for word in re.findall(r"(?:\\ |\S)+", rules)
    )
    opened = (*assembler_inputs, *map("".join, _LINKER_OPENED.findall(linker_log)))
    names = {name for name in opened if os.path.isfile(cwd / name)}  # noqa: PTH113 (any length of name)
    names |= set(map("".join, _LINKER_NOT_FOUND.findall(linker_log)))
    return sorted(
        name for name in names if not name.startswith((str(build_library()), str(get_newlib().lib)))
    )


def _digest_files(names: Sequence[str], cwd: Path) -> str:
    return compute_digest(*(cwd / name if os.path.isfile(cwd / name) else None for name in names))  # noqa: PTH113


def _filter_diagnostics(stderr_text: str) -> str:
    """Return gcc's diagnostics. If too long, keep only errors: legacy programs have hundreds of warnings."""
    lines = [line for line in stderr_text.splitlines() if not line.startswith("collect2:")]
    if len(lines) > _MAX_DIAGNOSTIC_LINES:
        lines = [line for line in lines if re.search(r"error|Error|undefined|multiple", line)] or lines
    return "\n".join(lines[:_MAX_DIAGNOSTIC_LINES])


def load_program(
    paths: Sequence[str | Path],
    cflags: Sequence[str] = (),
    *,
    cwd: Path | None = None,
    warn: bool = False,
    processor: Processor = DEFAULT_PROCESSOR,
) -> Program:
    """Return the `Program` for `paths`: one ELF, or C and C++ sources and object files to compile."""
    if not paths:
        raise InputError("no program given: name an ELF, or C or C++ sources")
    suffixes = [Path(path).suffix for path in paths]
    if len(paths) == 1 and suffixes[0] not in SOURCE_SUFFIXES:
        return Program.read((cwd or Path()) / paths[0], processor)
    for path, suffix in zip(paths, suffixes, strict=True):
        if suffix not in (*SOURCE_SUFFIXES, *_LINKED_SUFFIXES, *HEADER_SUFFIXES):
            raise InputError(
                f"{path} is not a C source or C++ source: pass one ELF or only sources, "
                "and program arguments after --"
            )
    sources = [path for path, suffix in zip(paths, suffixes, strict=True) if suffix not in HEADER_SUFFIXES]
    elf = compile_program(sources or paths, [*processor.program_flags, *cflags], cwd=cwd, warn=warn)
    return Program.read(elf, processor)
