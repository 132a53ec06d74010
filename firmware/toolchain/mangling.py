"""Demangles C++ symbol names."""

import re
import tempfile
from collections.abc import Sequence

from liteseal.firmware.toolchain.library import find_cross_tool
from liteseal.support import tools


def demangle_symbols(names: Sequence[str], *, parameters: bool = True) -> list[str]:
    """Return `names` with C++ symbols demangled. c++filt runs only if at least one name is mangled."""
    mangled = [name for name in names if re.fullmatch(r"_Z[\w.]+", name, re.ASCII)]
    if not mangled:
        return list(names)
    command: tools.Command = [find_cross_tool("c++filt"), *([] if parameters else ["--no-params"])]
    with tempfile.TemporaryFile() as input_file:
        input_file.write("\n".join(mangled).encode())
        input_file.seek(0)
        demangled_names = tools.run_command(command, stdin=input_file).stdout.splitlines()
    translated = dict(zip(mangled, demangled_names, strict=True))
    return [translated.get(name, name) for name in names]
