"""Boots Linux in the simulator."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from liteseal.firmware.linux.payload import BootOptions, link_payload
from liteseal.sim import verilator
from liteseal.sim.runs import Result, Run
from liteseal.soc.config import SoCConfig


@contextlib.contextmanager
def stage_boot(config: SoCConfig, boot: BootOptions) -> Iterator[Run]:
    """Yield the `Run` for `boot`. Its working directory is empty, so the guest can access no host file."""
    elf = link_payload(config, boot)
    with tempfile.TemporaryDirectory(prefix="liteseal-") as directory_name:
        program, empty_directory = Path(directory_name, "linux"), Path(directory_name, "empty")
        program.write_bytes(elf)
        empty_directory.mkdir()
        yield Run(program, cwd=empty_directory, private_writes=True)


def run(config: SoCConfig, boot: BootOptions, **options: Any) -> Result:
    """Run `boot`. `options` are fields of `Run`. Counting starts just before the kernel's entry point."""
    with stage_boot(config, boot) as request:
        return verilator.run(config, dataclasses.replace(request, **options))
