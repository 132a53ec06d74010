"""`liteseal make` builds an unchanged Makefile for the SoC, with the cross tools replacing the host's."""

import os

from liteseal.firmware.toolchain.shims import CPU_VARIABLE, build_cross_environment
from liteseal.options.cpu import extract_cpu_option
from liteseal.sim.launcher.session import SESSION_VARIABLE, Session, build_session_variables
from liteseal.soc.config import SoCConfig
from liteseal.support import tools

USAGE = """\
usage: liteseal make [--cpu NAME] ARGS

Runs make with ARGS, where cc, gcc, c++, g++, ar, strip and the other binutils are those for this SoC.
A program that make builds and then runs is interpreted. HOSTCC and CC_FOR_BUILD stay the host's.
Remove the host's object files first.

example: liteseal make -C packer clean all"""


def main(argv: list[str]) -> int:
    if argv in (["--help"], ["-h"]):
        print(USAGE)
        return 0
    processor, argv = extract_cpu_option(argv)
    make = tools.MAKE.require()
    environment = build_cross_environment() | {CPU_VARIABLE: processor.variant}
    # An enclosing `liteseal bench` or `liteseal make` has a session already.
    if SESSION_VARIABLE not in environment:
        config = SoCConfig(protection=False).with_options({"cpu": processor.variant})
        environment |= build_session_variables(Session(config).write_to_cache())
    # Replace this process, so that make handles Ctrl-C itself and removes a partly written target.
    os.execve(make, [make.name, *argv], environment)
