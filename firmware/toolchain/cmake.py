"""Writes the CMake toolchain file for building and running programs on the SoC.

CMake requires each tool to be a single path, so the file refers to the shims that `liteseal make` uses.
"""

import re
from pathlib import Path

from liteseal.firmware.toolchain.shims import write_shims
from liteseal.support.cache import compute_digest, get_or_build

_TEMPLATE = Path(__file__).with_name("liteseal.cmake")


def _quote(text: object) -> str:
    return '"' + re.sub(r'[\\"$;]', r"\\\g<0>", str(text)) + '"'


def write_toolchain_file(emulator: Path) -> Path:
    """Return the file's path. `emulator` takes the arguments of the `liteseal` command."""
    text = (
        f"set(LITESEAL_COMMAND {_quote(emulator)})\n"
        f"set(LITESEAL_TOOLS {_quote(write_shims())})\n\n{_TEMPLATE.read_text()}"
    )

    def write(output_directory: Path) -> None:
        (output_directory / _TEMPLATE.name).write_text(text)
        # Satisfies find_library(m). The compiler links the real libm after libliteseal's overrides.
        (output_directory / "libm.a").write_text("!<arch>\n")

    return get_or_build("cmake", compute_digest(text), write) / _TEMPLATE.name
