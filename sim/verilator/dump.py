"""Writes lines.json, the metadata for independent verification of a DRAM dump.

It contains the key and, for each written line, its nonce and the offsets of its data and tag. That suffices
to decrypt dram.bin with any AES-GCM library, and so to verify that the engine implements standard GCM.
"""

import json
import mmap
import os
from pathlib import Path
from typing import Literal

from liteseal.cores.memory.dump import iter_written_lines
from liteseal.cores.memory.schemes import SCHEMES
from liteseal.sim.verilator.dump_directory import DRAM_FILE, LINES_FILE
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.soc.result_file import ResultFile
from liteseal.support.outputs.directory import OutputDirectory
from liteseal.support.outputs.staging import translate_write_errors


class DumpHeader(ResultFile):
    """All keys of lines.json except `lines`."""

    kind: Literal["dump"] = "dump"
    key: str | None
    tag_bytes: int


def write_dump(config: SoCConfig, run_directory: Path, key: bytes, output: OutputDirectory) -> None:
    """Copy the DRAM image that the harness wrote in `run_directory` to `output`, and add lines.json."""
    root = (run_directory / "root.bin").read_bytes()
    with output.stage() as staging:
        with translate_write_errors(output.path / DRAM_FILE):
            _copy_sparse_file(run_directory / DRAM_FILE, staging.path / DRAM_FILE)
        with translate_write_errors(output.path / LINES_FILE):
            _write_lines_json(config, staging.path, key, root)
        staging.make_private(LINES_FILE)


def _copy_sparse_file(source_path: Path, target_path: Path) -> None:
    """Copy a file, leaving holes for pages of zeros: most of DRAM is never written."""
    with source_path.open("rb") as source, target_path.open("wb") as target:
        while page := source.read(mmap.PAGESIZE):
            if page == bytes(len(page)):
                target.seek(len(page), os.SEEK_CUR)
            else:
                target.write(page)
        target.truncate()


def _write_lines_json(config: SoCConfig, directory: Path, key: bytes, root: bytes) -> None:
    """Describe the dram.bin in `directory`. Without protection, or after a violation, there is no key."""
    has_key = config.protection and any(key)
    tag_bytes = config.tag_bits // 8 if SCHEMES[config.scheme].line_tags else 0
    header = DumpHeader(config=config, key=key.hex() if has_key else None, tag_bytes=tag_bytes)
    with (
        (directory / DRAM_FILE).open("rb") as image,
        mmap.mmap(image.fileno(), 0, access=mmap.ACCESS_READ) as dram,
        (directory / LINES_FILE).open("w") as file,
    ):
        # Streamed, because the objects for all lines of a large DRAM would not fit in memory.
        file.write(json.dumps(header.to_json(), indent=2).removesuffix("\n}") + ',\n  "lines": [')
        lines = iter_written_lines(config.memory, key, root, dram) if has_key else ()  # type: ignore[arg-type]
        for index, line in enumerate(lines):
            entry = {
                "address": MAIN_RAM_BASE + line.data_offset,
                "nonce": line.nonce.hex(),
                "data_offset": line.data_offset,
                "tag_offset": line.tag_offset,
            }
            file.write(f"{',' if index else ''}\n    {json.dumps(entry)}")
        file.write("\n  ]\n}\n")
