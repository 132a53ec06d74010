"""Turns a `Run` into the settings that the harness takes on its command line."""

import secrets
from pathlib import Path

from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.firmware.toolchain.library import build_loader_rom
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.host.device import build_host_library, write_settings
from liteseal.sim.runs import Observer, Run
from liteseal.soc.config import SoCConfig

# Allowance for loading and start-up on top of `max_cycles`: several times what the slowest SoC needs.
_START_UP_CYCLES = 1_000_000
_START_UP_CYCLES_PER_BYTE = 32


def build_common_settings(
    seed: int | None, noise_ones: float, observer: Observer | None
) -> dict[str, object]:
    """Return the harness settings that do not depend on how the SoC boots."""
    noise = {"seed": secrets.randbits(256) if seed is None else seed, "noise-ones": noise_ones}
    return noise | build_plugin_settings("observer", observer)


def build_plugin_settings(role: str, plugin: Observer | None) -> dict[str, object]:
    """Return the settings that load `plugin` in `role`: observer, debugger or profiler."""
    return {role: plugin.library.absolute(), f"{role}-argument": plugin.argument} if plugin else {}


def build_dump_settings(config: SoCConfig, directory: Path) -> dict[str, object]:
    """Return the settings that make the harness write DRAM and the tree's root to `directory`."""
    root_bytes = config.layout.level_lines[-1] * LINE_BYTES if config.protection else 0
    return {"dump": directory, "root-bytes": root_bytes}


def build_run_settings(
    config: SoCConfig, request: Run, program: Program, directory: Path
) -> dict[str, object]:
    """Return the settings for a run that the host device loads, and write their files to `directory`."""
    host_settings = write_settings(request, program, directory)
    (directory / "rom.bin").write_bytes(build_loader_rom())
    settings = build_common_settings(request.seed, request.noise_ones, request.observer) | {
        "directory": directory,
        "rom": directory / "rom.bin",
        # This ROM skips the DRAM's initialisation.
        "dram-initialised": 1,
        "host": build_host_library(),
        "host-settings": host_settings,
        "trace": request.trace,
        "serial": request.serial,
        "skip": request.skip,
        "instructions": request.instructions,
    }
    if request.max_cycles is not None:
        load_cycles = _START_UP_CYCLES_PER_BYTE * sum(len(segment.data) for segment in program.segments)
        settings["max-cycles"] = request.max_cycles
        settings["start-up-cycles"] = _START_UP_CYCLES + load_cycles + request.max_cycles
    return settings
