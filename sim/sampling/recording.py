"""The first pass of a sampled run, which needs no RTL."""

import json
import tempfile
import zlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from liteseal.sim import functional
from liteseal.sim.runs import EXIT_STATUS, Ending, Result, Run
from liteseal.sim.sampling.memory_path import write_parameters
from liteseal.soc.config import ACCELERATORS, SoCConfig
from liteseal.soc.processor import VEXRISCV_FULL
from liteseal.support.errors import LiteSealError

# The instructions for which the recorder makes one prediction. A window is a whole number of these units.
UNIT_LENGTH = 1024


class NotSampleableError(LiteSealError):
    """The program must be simulated whole. The message is a clause that gives the cause."""


@dataclass(frozen=True)
class Replay:
    """Everything that determines a run, without its files: the program itself is among the replies."""

    # The words that the host device returned, compressed, and the index of the one that began `main`.
    replies: bytes
    main_reply_index: int
    # A hash of the words that the program wrote to the host device.
    request_digest: int
    # The measured instructions, counted from `main`.
    positions: range


@dataclass(frozen=True)
class Recording:
    # The ending and the output. Its cycles are a prediction, from reset and without protection.
    result: Result
    replay: Replay
    # For each unit, the predicted cycles without protection, and those that protection adds.
    predictions: NDArray[np.uint32]


@cache
def build_recorder() -> Path:
    return functional.compile_interpreter(Path(__file__).with_name("recorder.cpp"))


def record_run(config: SoCConfig, request: Run) -> Recording:
    """Run `request` on the interpreter with a model of `config`. Raises `NotSampleableError`."""
    if config.processor.variant.removesuffix("+debug") != VEXRISCV_FULL.variant:
        raise NotSampleableError(f"the interpreter does not model --cpu {config.cpu}")
    if config.memory.scrub:
        raise NotSampleableError("the interpreter does not model --scrub on")
    window_end = request.instructions and request.skip + request.instructions
    limit = min(filter(None, (request.max_cycles, window_end)), default=None)
    with tempfile.TemporaryDirectory(prefix="liteseal-") as directory_name:
        directory = Path(directory_name)
        numbers = {f"has_{name}": int(name in config.accelerators) for name in ACCELERATORS}
        skip = min(request.skip, limit or request.skip)
        write_parameters(config, directory, numbers | {"skip": skip, "unit_length": UNIT_LENGTH})
        try:
            result = functional.run_interpreter(
                build_recorder(), config, replace(request, max_cycles=limit), directory
            )
        except functional.UnsupportedDeviceError:
            raise NotSampleableError("it uses a timer, an accelerator or another device") from None
        record = json.loads((directory / "recording.json").read_bytes())
        if not record["reproducible"]:
            raise NotSampleableError("it reads a cycle or event counter, or flushes the cache")
        if record["exhausted"]:
            raise NotSampleableError("a timestamp counter is exhausted")
        positions = range(min(request.skip, result.instructions), result.instructions)
        if result.ending is Ending.LIMIT and result.instructions == window_end:
            result = replace(result, ending=Ending.WINDOW, exit=EXIT_STATUS[Ending.WINDOW])
        replies = zlib.compress((directory / "replies.bin").read_bytes(), level=1)
        return Recording(
            replace(result, instructions=len(positions), skipped=positions.start),
            Replay(replies, record["main_reply_index"], record["request_digest"], positions),
            np.fromfile(directory / "units.bin", np.uint32).reshape(-1, 2),
        )
