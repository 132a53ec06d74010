"""Tool shims that let an unmodified Makefile build for the SoC.

A Makefile calls `cc` and `ar` by name. So a directory of scripts with those names, which run the cross tools,
is prepended to make's PATH.
"""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from liteseal.firmware.toolchain.gcc import write_gcc_script
from liteseal.firmware.toolchain.library import find_cross_tool
from liteseal.firmware.toolchain.newlib import TARGET_FLAGS
from liteseal.soc.processor import PROCESSORS
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.tools import SHIM_DIRECTORY_VARIABLE

# The driver of gcc.sh, and the options that each name implies.
_COMPILERS = {
    **dict.fromkeys(("cc", "gcc"), ("gcc",)),
    **dict.fromkeys(("c++", "g++"), ("g++",)),
    "c89": ("gcc", "-std=c89"),
    "c99": ("gcc", "-std=c99"),
    "cpp": ("gcc", "-E"),
}
_BINUTILS = (
    *("addr2line", "ar", "gcov", "nm", "objcopy", "objdump", "ranlib", "readelf", "size", "strings", "strip"),
    *("gcc-ar", "gcc-nm", "gcc-ranlib"),
)
# make would take these from the environment, where they name the host's tools.
_TOOL_VARIABLES = ("CC", "CXX", "CPP", "AR", "AS", "LD", "NM", "OBJCOPY", "RANLIB", "STRIP")
# -P prevents a directory named liteseal in the working directory from being imported.
LITESEAL_COMMAND = (sys.executable, "-P", "-m", "liteseal")
CPU_VARIABLE = "LITESEAL_CPU"
# Makefiles name the compiler for their own tools in these. make appends the marker to them, and a shim that
# gets it runs the host's compiler. So the rest of the value is kept, and any other compiler ignores it.
_HOST_COMPILER_VARIABLES = (
    *("HOSTCC", "HOST_CC", "CC_FOR_BUILD", "BUILD_CC", "BUILDCC"),
    *("HOSTCXX", "HOST_CXX", "CXX_FOR_BUILD", "BUILD_CXX"),
)
_HOST_MARKER = "-DLITESEAL_HOST_TOOL"

_RUN_HOST_TOOL = """\
run_host_tool() {
    remaining=$PATH: host_path=
    while [ "$remaining" ]; do
        directory=${remaining%%:*} remaining=${remaining#*:}
        [ "$directory/${0##*/}" -ef "$0" ] || host_path=$host_path:$directory
    done
    PATH=${host_path#:}
    exec "${0##*/}" "$@"
}
"""


def _format_compiler_shim(script: Path, driver: str, *options: str) -> str:
    """Return the shim of a compiler. It starts Python only to handle `--cpu` or to report an error."""
    command = shlex.join([*LITESEAL_COMMAND, "c++" if driver == "g++" else "cc"])
    cpu_cases = "".join(
        f'{variant}) set -- {shlex.join(processor.program_flags)} "$@" ;;\n'
        for variant, processor in PROCESSORS.items()
    )
    return f"""{_RUN_HOST_TOOL}
case " $* " in *" {_HOST_MARKER} "*) run_host_tool "$@" ;; esac
set -- {shlex.join(options)} "$@"
case " $* " in *" --cpu"[\\ =]*) exec {command} "$@" ;; esac
case ${CPU_VARIABLE} in
'') ;;
{cpu_cases}*) exec {command} "$@" ;;
esac
{shlex.quote(str(script))} {driver} "$@" && exit
status=$?
# The linker's message for an object file of another machine is obscure.
LC_ALL=C {shlex.quote(str(find_cross_tool("readelf")))} -h -- "$@" 2>/dev/null |
    grep -E '^  (Class|Machine):' | grep -Eqv 'ELF32|RISC-V' && exec {command} "$@"
exit $status
"""


def _format_binutil_shim(name: str, *options: str) -> str:
    # A host compiler that is named by its path looks for `as` and `ld` along PATH, with this variable set.
    host_check = f'{_RUN_HOST_TOOL}[ "$COLLECT_GCC" ] && run_host_tool "$@"\n' if options else ""
    return f'{host_check}exec {shlex.join([str(find_cross_tool(name)), *options])} "$@"\n'


def write_shims() -> Path:
    """Write the shim scripts to the cache, and return their directory."""
    script = write_gcc_script()
    shims = {name: _format_compiler_shim(script, *words) for name, words in _COMPILERS.items()}
    shims |= {name: _format_binutil_shim(name) for name in _BINUTILS}
    shims["as"] = _format_binutil_shim("as", *TARGET_FLAGS)
    shims["ld"] = _format_binutil_shim("ld", "-melf32lriscv")

    def write(output_directory: Path) -> None:
        for name, text in shims.items():
            (output_directory / name).write_text(f"#!/bin/sh\n{text}")
            (output_directory / name).chmod(0o755)

    return get_or_build("shims", compute_digest(shims), write)


def build_cross_environment(environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Return `environment` without host tool variables, and with the shims first on PATH."""
    shim_directory = str(write_shims())
    inherited = {name: value for name, value in environment.items() if name not in _TOOL_VARIABLES}
    make_flags = [rf"--eval=%:override\ {name}+={_HOST_MARKER}" for name in _HOST_COMPILER_VARIABLES]
    return inherited | {
        # make moves these into MAKEFLAGS, for the makes that it starts.
        "GNUMAKEFLAGS": " ".join([*make_flags, environment.get("GNUMAKEFLAGS", "")]),
        "PATH": os.pathsep.join([shim_directory, *os.get_exec_path(environment)]),
        SHIM_DIRECTORY_VARIABLE: shim_directory,
    }
