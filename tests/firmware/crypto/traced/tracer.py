"""Builds tracer.cpp, and runs guest programs on it with the library that ships in every RV32 program."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.firmware.toolchain.library import WARNING_FLAGS
from liteseal.firmware.toolchain.program import Program
from liteseal.sim import functional
from liteseal.soc.config import MAIN_RAM_BASE
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build

SOURCE_DIRECTORY = Path(__file__).parent


@cache
def build_tracer():
    source, cpu = SOURCE_DIRECTORY / "tracer.cpp", Path(functional.__file__).with_name("cpu.h")
    flags = ["-std=c++23", "-O2", *WARNING_FLAGS]

    def compile_tracer(entry):
        tools.run_command(
            [tools.HOST_CXX.require(), *flags, "-I", cpu.parent, source, "-o", entry / "tracer"]
        )

    key = compute_digest(
        flags,
        tools.HOST_CXX.get_version(),
        source,
        *sorted(cpu.parent.glob("*.h")),
        SOURCE_DIRECTORY / "protocol.h",
    )
    return get_or_build("crypto-tracer", key, compile_tracer) / "tracer"


def run_guest(name, stdin=b""):
    """Run the C file `name`. Return each line that it prints as a label followed by byte strings."""
    program = Program.read(compile_program([SOURCE_DIRECTORY / name], [*WARNING_FLAGS, "-Wl,-e,start_guest"]))
    with tempfile.NamedTemporaryFile() as image:
        for segment in program.segments:
            image.seek(segment.address - MAIN_RAM_BASE)
            image.write(segment.data)
        image.flush()
        command = [build_tracer(), image.name, str(program.entry)]
        printed = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout.decode()
    lines = [line.split("\t") for line in printed.splitlines()]
    return [(label, *map(bytes.fromhex, fields)) for label, *fields in lines]
