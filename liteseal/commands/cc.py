"""`liteseal cc` is the cross compiler, configured with LiteSeal's start-up code and newlib.

Its arguments are passed to gcc unparsed, so it is a drop-in C compiler for any build system.
"""

from liteseal.firmware.toolchain.gcc import build_gcc_command
from liteseal.options.cpu import extract_cpu_option
from liteseal.support import tools
from liteseal.support.errors import InputError

USAGE = """\
usage: liteseal cc [--cpu NAME] ARGS

Runs the RISC-V gcc with ARGS, for this SoC: RV32IM, newlib, our start-up code and <liteseal.h>.
For legacy C, the defaults are gnu17, common symbols and a signed char. ARGS can override them.
--cpu, or LITESEAL_CPU, adds the instructions of another CPU, such as imac.

example: liteseal cc -O2 -g hello.c -o hello"""


def main(argv: list[str]) -> int:
    return run_compiler(argv, USAGE, cxx=False)


def run_compiler(argv: list[str], usage: str, *, cxx: bool) -> int:
    processor, argv = extract_cpu_option(argv)
    if not argv:
        raise InputError(f"no input files (see liteseal {'c++' if cxx else 'cc'} --help)")
    if argv in (["--help"], ["-h"]):
        print(usage)
        return 0
    command = build_gcc_command([*processor.program_flags, *argv], cxx=cxx)
    with tools.spawn_process(command) as gcc:
        # gcc has already printed the error.
        return InputError.exit_status if gcc.wait() else 0
