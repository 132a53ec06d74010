"""`liteseal cmake` builds an unchanged CMake project for the SoC, and lets `ctest` run its tests there."""

import os

from liteseal.options.cpu import resolve_processor
from liteseal.sim.launcher.cmake import write_cmake_toolchain
from liteseal.soc.config import SoCConfig
from liteseal.support import tools
from liteseal.support.errors import MissingToolError

USAGE = """\
usage: liteseal cmake ARGS
       liteseal cmake --print-toolchain

Runs cmake with ARGS and a toolchain file for this SoC, whose tests use `liteseal run`.
-DLITESEAL_RUN_OPTIONS='--sim renode' passes options to that command.
For another CPU, set LITESEAL_CPU while building, and add --cpu to those options.
--print-toolchain prints the file's path, for an IDE or a preset.

example: liteseal cmake -B build && cmake --build build && ctest --test-dir build"""

# The first version to read the toolchain file from the environment, which works in every cmake mode.
_MIN_CMAKE_VERSION = (3, 21)


def main(argv: list[str]) -> int:
    if argv in (["--help"], ["-h"]):
        print(USAGE)
        return 0
    config = SoCConfig(protection=False).with_options({"cpu": resolve_processor(None).variant})
    if argv == ["--print-toolchain"]:
        print(write_cmake_toolchain(config))
        return 0
    cmake, version = tools.CMAKE.require(), tools.CMAKE.get_version()
    if tuple(map(int, version.split(".")[:2])) < _MIN_CMAKE_VERSION:
        raise MissingToolError(
            f"cmake {version} is too old: {'.'.join(map(str, _MIN_CMAKE_VERSION))} or later is needed"
        )
    os.execve(
        cmake, [str(cmake), *argv], os.environ | {"CMAKE_TOOLCHAIN_FILE": str(write_cmake_toolchain(config))}
    )
