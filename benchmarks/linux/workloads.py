"""The Linux workloads: shell commands, their input files, and their expected output."""

import hashlib
import random
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from liteseal.firmware.linux import musl
from liteseal.firmware.linux.initramfs import Entry, create_executable_entry
from liteseal.firmware.linux.payload import BootOptions
from liteseal.support.sizes import KIB

BOOT = "boot"
NAMES = (BOOT, "processes", "pipes", "compress", "hash")
_SCALES = {"tiny": 1, "small": 4, "large": 16}
_INTERVAL_TIMER_SOURCE = Path(__file__).with_name("guest") / "time_commands.c"


@dataclass(frozen=True)
class ShellTask:
    """`command` is timed. `check_command` runs untimed, after all tasks, and prints `expected_stdout`."""

    command: str
    check_command: str
    expected_stdout: bytes
    files: dict[str, bytes] = field(default_factory=dict)


def _generate_text(size: int, seed: int) -> bytes:
    """Return `size` bytes of random words with Zipf frequencies, which compress about as well as prose."""
    rng = random.Random(seed)
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(2000)]
    sampled_words = rng.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=size // 3)
    return " ".join(sampled_words).encode()[:size]


def create_tasks(size: str, seed: int) -> dict[str, ShellTask]:
    scale = _SCALES[size]
    processes, text = 3 * scale, _generate_text(8 * KIB * scale, seed)
    data = random.Random(seed).randbytes(24 * KIB * scale)
    pipeline = "dd if=data bs=4k status=none | dd bs=4k status=none | dd of=copy bs=4k status=none"
    return {
        "processes": ShellTask(
            f"for n in $(seq {processes}); do /bin/echo $n; done > counted",
            "wc -l < counted",
            b"%d\n" % processes,
        ),
        "pipes": ShellTask(pipeline, "cmp data copy && echo same", b"same\n", {"data": data}),
        "compress": ShellTask(
            "gzip < text > text.gz", "zcat text.gz | cmp text && echo same", b"same\n", {"text": text}
        ),
        "hash": ShellTask(
            "sha256sum data > sum",
            "cat sum",
            f"{hashlib.sha256(data).hexdigest()}  data\n".encode(),
            {"data": data},
        ),
    }


def create_boot(tasks: Sequence[ShellTask]) -> BootOptions:
    """Return a boot that runs all `tasks`, with a counter snapshot after start-up and after each task."""
    files = {name: Entry(content) for task in tasks for name, content in task.files.items()}
    files["time_commands"] = create_executable_entry(
        musl.compile_program(_INTERVAL_TIMER_SOURCE).read_bytes()
    )
    lines = [
        shlex.join(["./time_commands", *(task.command for task in tasks)]),
        *(task.check_command for task in tasks),
    ]
    return BootOptions(" && ".join(lines), files)
