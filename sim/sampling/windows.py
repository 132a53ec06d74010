"""The second pass of a sampled run, which measures windows on the RTL of one SoC."""

import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from liteseal.firmware.toolchain.library import build_headers, build_loader_rom, find_cross_tool
from liteseal.firmware.toolchain.program import Program
from liteseal.sim import functional, verilator
from liteseal.sim.host.device import HERE as HOST
from liteseal.sim.runs import Observer, Profile, Result
from liteseal.sim.sampling.memory_path import write_parameters
from liteseal.sim.sampling.plan import SampleWindow
from liteseal.sim.sampling.recording import NotSampleableError, Replay
from liteseal.sim.verilator.model import build_simulator
from liteseal.sim.verilator.profiler.collector import ProfileCollector
from liteseal.sim.verilator.session import read_result, run_harness
from liteseal.sim.verilator.settings import build_common_settings, build_plugin_settings
from liteseal.soc.address_map import ROM_BASE
from liteseal.soc.config import SoCConfig
from liteseal.soc.processor import DEFAULT_PROCESSOR
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build

_HERE = Path(__file__).parent


@cache
def build_sampler() -> Path:
    return verilator.build_observer([_HERE / "sampler.cpp"], [functional.HERE, HOST], [build_headers()])


@cache
def build_restore_rom() -> Path:
    source = _HERE / "restore.S"
    flags = [
        *DEFAULT_PROCESSOR.compiler_flags,
        "-nostdlib",
        f"-Wl,-Ttext={ROM_BASE:#x}",
        f"-I{build_headers()}",
    ]

    def assemble_rom(directory: Path) -> None:
        tools.run_command([tools.CROSS_GCC.require(), *flags, source, "-o", directory / "rom.elf"])
        tools.run_command([find_cross_tool("objcopy"), "-O", "binary", "rom.elf", "rom.bin"], cwd=directory)

    return get_or_build("rom", compute_digest(flags, source, _HERE / "restore.h"), assemble_rom) / "rom.bin"


def measure_windows(
    config: SoCConfig,
    replay: Replay,
    windows: Iterable[SampleWindow],
    seed: int,
    profiled_program: Program | None = None,
) -> dict[SampleWindow, Result]:
    """Return the counts of each of `windows` on `config`, whose key is drawn from `seed`.

    With `profiled_program`, each result has a profile whose stacks are single functions. Raises
    `NotSampleableError` if the RTL and the interpreter disagree, or if the replay differs from the recording.
    """
    windows = sorted(set(windows))
    with tempfile.TemporaryDirectory(prefix="liteseal-") as directory_name:
        directory = Path(directory_name)
        _write_inputs(config, replay, windows, directory)
        settings = build_common_settings(seed, 0.5, Observer(build_sampler(), directory_name)) | {
            "directory": directory,
            "rom": build_restore_rom(),
            "dram-initialised": 1,
            "host": build_sampler(),
            "host-settings": directory,
        }
        profiler = ProfileCollector(profiled_program, config, directory) if profiled_program else None
        settings |= build_plugin_settings("profiler", profiler.observer if profiler else None)
        run_harness(build_simulator(config).build_command(settings), directory, b"", True, [])
        if (failure_path := directory / "failure.txt").exists():
            raise NotSampleableError(failure_path.read_text().splitlines()[0])

        def read_window(window_directory: Path) -> Result:
            result = read_result(window_directory)
            if not profiler:
                return result
            profile = profiler.read_profile(tuple(result.counters), window_directory)
            return replace(result, profile=_remove_callers(profile))

        return {window: read_window(directory / str(index)) for index, window in enumerate(windows)}


def _write_inputs(config: SoCConfig, replay: Replay, windows: list[SampleWindow], directory: Path) -> None:
    numbers = {
        "ram_bytes": config.layout.data_bytes,
        "clock_hz": config.clock_hz,
        "cache_bytes": config.cache_bytes,
        "main_reply_index": replay.main_reply_index,
        "request_digest": replay.request_digest,
        "end": replay.positions.stop,
    }
    write_parameters(config, directory, numbers)
    (directory / "loader.bin").write_bytes(build_loader_rom())
    (directory / "replies.bin").write_bytes(zlib.decompress(replay.replies))
    np.array(windows, np.uint64).tofile(directory / "windows.bin")


def _remove_callers(profile: Profile) -> Profile:
    """Merge the stacks that end in the same function, since a checkpoint does not record the callers."""
    stacks: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for stack, costs in profile.stacks.items():
        stacks[stack[-1:]] += costs
    return replace(profile, stacks=dict(stacks))
