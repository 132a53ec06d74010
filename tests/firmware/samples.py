"""The C programs that the firmware's tests run."""

from pathlib import Path

from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.support.host_compiler import WARNING_FLAGS

PROGRAM_DIRECTORY = Path(__file__).parent / "programs"


def compile_sample(name):
    return compile_program([f"{name}.c"], WARNING_FLAGS, cwd=PROGRAM_DIRECTORY)


def find_marked_line(name, comment):
    """Return `file:line`, as in a crash report, of the line in sample `name` that ends with `comment`."""
    lines = (PROGRAM_DIRECTORY / f"{name}.c").read_text().splitlines()
    return f"{name}.c:{next(n for n, line in enumerate(lines, 1) if line.endswith(f'/* {comment} */'))}"


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
