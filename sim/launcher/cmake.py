"""CMake's emulator: the launcher for the programs that a build runs, and `liteseal run` for tests."""

import shlex
from pathlib import Path

from liteseal.firmware.toolchain.cmake import write_toolchain_file
from liteseal.firmware.toolchain.gcc import get_settings_path
from liteseal.firmware.toolchain.library import build_library
from liteseal.firmware.toolchain.shims import LITESEAL_COMMAND
from liteseal.sim.launcher.session import Session, get_launcher_command
from liteseal.soc.config import SoCConfig
from liteseal.support.cache import compute_digest, get_or_build


def write_cmake_toolchain(config: SoCConfig) -> Path:
    """Return the path of a toolchain file whose builds run their own tools on `config`."""
    launcher = shlex.join(map(str, get_launcher_command(Session(config).write_to_cache())))
    # ctest sets one of the two variables. The session is valid while the compiler uses the same runtime.
    text = f"""#!/bin/sh
# The arguments are: run --dir SOURCE --dir BINARY [OPTION...] -- PROGRAM [ARGUMENT...]
if [ -z "$CTEST_INTERACTIVE_DEBUG_MODE$DASHBOARD_TEST_FROM_CTEST" ] && [ "$6" = -- ] &&
    grep -qsF {build_library().name} {shlex.quote(str(get_settings_path("c")))}; then
    shift 6
    exec {launcher} "$@"
fi
exec {shlex.join(LITESEAL_COMMAND)} "$@"
"""

    def write(output_directory: Path) -> None:
        (output_directory / "emulator").write_text(text)
        (output_directory / "emulator").chmod(0o755)

    return write_toolchain_file(get_or_build("emulators", compute_digest(text), write) / "emulator")
