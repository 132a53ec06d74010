"""Saves a generated platform for use in Renode's own monitor: `liteseal run --sim renode --out DIR`."""

import os
from pathlib import Path

from liteseal.firmware.toolchain.program import Program
from liteseal.sim.renode.injection import Injection
from liteseal.sim.renode.platform import SCRIPT, write_platform
from liteseal.sim.runs import Run
from liteseal.soc.config import SoCConfig
from liteseal.support.outputs.directory import OutputDirectory
from liteseal.support.outputs.file import read_header
from liteseal.support.outputs.policy import OverwritePolicy

# Renode's own monitor reads its standard input, so the program gets none.
_NO_INPUT = -1
_SETTINGS_FILE = "host.settings"
_FILE_NAMES = (
    SCRIPT,
    _SETTINGS_FILE,
    "liteseal.repl",
    "liteseal.cs",
    "libhost.so",
    "program.elf",
    "image.bin",
    "rom.bin",
)


def get_platform_directory(path: Path, policy: OverwritePolicy) -> OutputDirectory:
    return OutputDirectory(path, "renode", _FILE_NAMES, policy, _find_legacy_files)


def save_platform(
    directory: Path,
    policy: OverwritePolicy,
    config: SoCConfig,
    request: Run,
    program: Program,
    injection: Injection | None,
) -> None:
    with get_platform_directory(directory, policy.with_inputs([program.path])).stage() as staging:
        write_platform(staging.path, config, request, program, (_NO_INPUT, 1, 2), injection)
        # The settings hold the absolute path of the image, and the program's environment.
        settings = (staging.path / _SETTINGS_FILE).read_bytes()
        settings = settings.replace(os.fsencode(staging.path), os.fsencode(directory.absolute()))
        staging.write(_SETTINGS_FILE, settings, private=True)


def _find_legacy_files(directory: Path) -> list[str]:
    if b"\nhost_device Open @libhost.so @host.settings " not in read_header(directory / SCRIPT):
        return []
    # The ROM comes first, since users edit the script.
    return ["rom.bin", *_FILE_NAMES] if (directory / "rom.bin").is_file() else []
