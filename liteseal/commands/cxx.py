"""`liteseal c++` is the C++ cross compiler: `liteseal cc` with g++ and libstdc++."""

from liteseal.commands.cc import run_compiler

USAGE = """\
usage: liteseal c++ [--cpu NAME] ARGS

Runs the RISC-V g++ with ARGS, for this SoC: as `liteseal cc`, and with libstdc++, exceptions and RTTI.
The first use builds that library, which takes a few minutes.

example: liteseal c++ -O2 -g words.cpp -o words"""


def main(argv: list[str]) -> int:
    return run_compiler(argv, USAGE, cxx=True)
