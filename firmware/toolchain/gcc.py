"""Builds the cross compiler's command line, so that it can be used like a native gcc.

`gcc.sh` processes the arguments, for Python callers and for the shims of a build alike. This module gives it
the paths of the libraries, in one settings file for each language. The script's own path does not change with
the runtime, so CMake's build directories survive an upgrade. If a settings file is missing or stale, the
script runs this module with the language as its argument.
"""

import itertools
import shlex
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from liteseal.firmware.toolchain.elf_header import detect_foreign_object
from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY, build_headers, build_library
from liteseal.firmware.toolchain.libstdcxx import get_libstdcxx
from liteseal.firmware.toolchain.newlib import TARGET_FLAGS, get_newlib
from liteseal.support import tools
from liteseal.support.cache import compute_digest, create_kind_directory, get_or_build
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.notices import print_stderr

CXX_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C", ".ii")
SCRIPT_TEMPLATE = Path(__file__).with_name("gcc.sh")

# Programs written on x86 often store EOF in a plain char, which is unsigned on RISC-V.
_X86_COMPATIBILITY_FLAGS = ("-fcommon", "-fsigned-char")
_LANGUAGES = ("c", "c++")


def build_gcc_command(arguments: Sequence[str], cwd: Path = Path(), *, cxx: bool = False) -> list[str | Path]:
    """Return the command that runs gcc, or g++ if `cxx`. `arguments` override the default options."""
    _reject_foreign_objects(arguments, cwd)
    return [write_gcc_script(), "g++" if cxx else "gcc", *arguments]


def write_gcc_script() -> Path:
    """Write `gcc.sh` and its settings for C to the cache, and return its path."""
    write_language_settings("c")
    gcc = tools.CROSS_GCC.require()
    sources = [gcc.resolve(), *(FIRMWARE_DIRECTORY.with_name(name) for name in ("firmware", "soc", "cores"))]
    settings_cases = "".join(
        f"{language}) settings={shlex.quote(str(get_settings_path(language)))} ;; " for language in _LANGUAGES
    )
    text = f"""#!/bin/sh
python={shlex.quote(sys.executable)} gcc={shlex.quote(str(gcc))}
select_settings() {{ case $1 in {settings_cases}esac; }}
has_cxx_suffix() {{ case $1 in {" | ".join(f"*{suffix}" for suffix in CXX_SUFFIXES)}) ;; *) false ;; esac; }}
find_changed_source() {{
    LD_PRELOAD= find -H {shlex.join(map(str, sources))} \\
        -name __pycache__ -prune -o -type f -cnewer "$1" -print -quit
}}

{SCRIPT_TEMPLATE.read_text()}"""

    def write(output_directory: Path) -> None:
        (output_directory / SCRIPT_TEMPLATE.name).write_text(text)
        (output_directory / SCRIPT_TEMPLATE.name).chmod(0o755)

    return get_or_build("gcc-scripts", compute_digest(text), write) / SCRIPT_TEMPLATE.name


def get_settings_path(language: str) -> Path:
    """Return the path of the settings file for `language`, which is `c` or `c++`."""
    installation = (sys.executable, str(FIRMWARE_DIRECTORY), str(tools.CROSS_GCC.require()))
    return create_kind_directory("gcc-settings") / compute_digest(installation, language)


def write_language_settings(language: str) -> None:
    """Build the libraries that `language` needs, and replace its settings file atomically."""
    includes, libraries = [build_headers(), get_newlib().include], [build_library(), get_newlib().lib]
    if language == "c++":
        includes, libraries = [*get_libstdcxx().includes, *includes], [*libraries, get_libstdcxx().lib]
    leading_options = [
        # gcc looks here for the files that --specs names.
        f"-B{build_library()}/specs/",
        f"-specs={build_library() / 'liteseal.specs'}",
        *TARGET_FLAGS,
        *_X86_COMPATIBILITY_FLAGS,
        *(word for directory in includes for word in ("-isystem", str(directory))),
    ]
    trailing_options = [word for directory in libraries for word in ("-L", str(directory))]
    text = f"""\
library_directory={shlex.quote(str(libraries[0]))}
language_library_directory={shlex.quote(str(libraries[-1]))}
run_with_defaults() {{
    compiler=$1
    shift
    exec "$compiler" {shlex.join(leading_options)} "$@" {shlex.join(trailing_options)}
}}
"""
    path = get_settings_path(language)
    with tempfile.TemporaryDirectory(dir=path.parent) as directory:
        Path(directory, path.name).write_text(text)
        Path(directory, path.name).replace(path)


def find_linked_files(arguments: Sequence[str], cwd: Path) -> list[Path]:
    """Return the user's object files and archives in `arguments`, given by path or by -L and -l."""
    pairs = list(itertools.pairwise(["", *arguments]))

    def get_option_values(option: str) -> list[str]:
        joined = [
            argument[2:] for argument in arguments if argument.startswith(option) and argument != option
        ]
        return joined + [argument for previous, argument in pairs if previous == option]

    explicit_paths = [
        cwd / argument
        for previous, argument in pairs
        if argument.endswith((".o", ".a")) and previous not in ("-o", "-MT", "-MQ")
    ]
    # Legacy Makefiles list the host's library directories. The linker skips the incompatible files there.
    directories = [
        cwd / directory
        for directory in get_option_values("-L")
        if not directory.startswith(("/usr/", "/lib"))
    ]
    search_paths = [
        directory / f"lib{name}.a" for directory in directories for name in get_option_values("-l")
    ]
    return [path for path in explicit_paths + search_paths if path.is_file()]


def _reject_foreign_objects(arguments: Sequence[str], cwd: Path) -> None:
    for path in find_linked_files(arguments, cwd):
        if machine := detect_foreign_object(path):
            raise InputError(
                f"{path} was compiled for {machine}, not for RV32: remove it (`make clean`) and build again"
            )


if __name__ == "__main__":
    try:
        write_language_settings(sys.argv[1])
    except LiteSealError as error:
        print_stderr(f"error: {error}")
        sys.exit(error.exit_status)
