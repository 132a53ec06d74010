"""The output directory of `--dump`."""

from pathlib import Path

from liteseal.support.outputs.directory import OutputDirectory
from liteseal.support.outputs.file import read_header
from liteseal.support.outputs.policy import OverwritePolicy

DRAM_FILE, LINES_FILE = "dram.bin", "lines.json"


def get_dump_directory(path: Path, policy: OverwritePolicy) -> OutputDirectory:
    return OutputDirectory(path, "dump", (DRAM_FILE, LINES_FILE), policy, _find_legacy_files)


def _find_legacy_files(directory: Path) -> list[str]:
    # Only the header is read, since the list of lines can be very long.
    header = read_header(directory / LINES_FILE)
    keys = (b'{\n  "format": 1,', b'\n  "tools": {', b'\n  "tag_bytes": ', b'\n  "lines": [')
    return [LINES_FILE, DRAM_FILE] if all(key in header for key in keys) else []
