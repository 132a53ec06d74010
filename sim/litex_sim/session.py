"""Builds `litex_sim` once, and runs a program in it.

LiteX would rebuild for each program. This module caches one build, and replaces only the initialisation
files of its SDRAM model.
"""

import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from liteseal.soc.registers import get_register_map
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.errors import LiteSealError, MissingToolError
from liteseal.support.notices import print_notice

_BUILD_SCRIPT = Path(__file__).with_name("build_script.py")
# Its Makefiles refer to these by path, so they are symlinked into a directory without spaces.
_PACKAGES = ("litex", "pythondata_cpu_vexriscv", "pythondata_misc_tapcfg")
# Its default SDRAM model: four banks, with rows of 512 words of 32 bits.
_BANKS, _ROW_BYTES = 4, 2048
_BANNER = re.compile(rb"\A(\n?\[(serial2console|clocker)\] .*\n)+")
_EXIT = re.compile(rb"\[exit (\d+)\]\r?\n\r?$")


@dataclass(frozen=True)
class LitexSimResult:
    console: bytes
    cycles: int
    # Processor time, start-up included.
    seconds: float


def build_simulator() -> Path:
    for tool in (tools.VERILATOR, tools.HOST_CXX, tools.MAKE):
        tool.require()

    def compile_simulator(entry: Path) -> None:
        _require_libraries()
        print_notice("building litex_sim, once")
        with tools.create_build_directory() as link_directory, tools.create_build_directory() as directory:
            for spec in filter(None, map(find_spec, _PACKAGES)):
                (link_directory / spec.name).symlink_to(Path(spec.origin or "").parent)
            environment = tools.get_make_environment() | {"PYTHONPATH": str(link_directory)}
            command = [
                sys.executable,
                "-m",
                "liteseal.sim.litex_sim.build_script",
                f"--jobs={tools.get_job_count()}",
            ]
            tools.run_command(command, cwd=directory, env=environment)
            gateware = directory / "gateware"
            tools.run_command(["bash", "build_sim.sh"], cwd=gateware, env=environment)
            (entry / "modules").mkdir()
            for file in (gateware / "obj_dir/Vsim", gateware / "sim_config.js", *gateware.glob("*.init")):
                shutil.copy(file, entry)
            for name in ("clocker", "serial2console"):
                shutil.copy(gateware / "modules" / f"{name}.so", entry / "modules")

    versions = (metadata.version("litex"), tools.VERILATOR.get_version(), tools.HOST_CXX.get_version())
    return get_or_build(
        "litex_sim",
        compute_digest(_BUILD_SCRIPT, get_register_map()["features"], versions),
        compile_simulator,
    )


def _require_libraries() -> None:
    headers = [f"-include{header}" for header in ("event2/event.h", "json-c/json.h")]
    if tools.run_command(
        [tools.HOST_CXX.require(), *headers, "-E", "-xc", os.devnull], check=False
    ).returncode:
        raise MissingToolError(
            "litex_sim needs libevent and json-c: "
            "get them with `sudo apt-get install libevent-dev libjson-c-dev`"
        )


def run(image: bytes | None) -> LitexSimResult:
    """Run the board `image` until it prints its exit status. With None, only start and stop."""
    simulator = build_simulator()
    with tempfile.TemporaryDirectory(prefix="liteseal-") as directory_name:
        directory = Path(directory_name)
        shutil.copytree(simulator, directory, dirs_exist_ok=True, ignore=shutil.ignore_patterns("Vsim"))
        _preload_sdram(directory, image or b"")
        pipes = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.DEVNULL,
            "bufsize": 0,
        }
        with tools.spawn_process([simulator / "Vsim"], cwd=directory, **pipes) as process:
            assert process.stdin and process.stdout
            console = bytearray()
            while image and not _EXIT.search(console[-16:]) and (chunk := process.stdout.read(4096)):
                console += chunk
            process.stdin.write(b"\n")
            cycles_match = re.search(rb"\[cycles +(\d+)\]", process.stdout.read())
            _, _, usage = os.wait4(process.pid, 0)
    if not cycles_match:
        raise LiteSealError("litex_sim stopped without reporting its cycles")
    return LitexSimResult(_BANNER.sub(b"", console), int(cycles_match[1]), usage.ru_utime + usage.ru_stime)


def _preload_sdram(directory: Path, image: bytes) -> None:
    image += bytes(-len(image) % _ROW_BYTES)
    rows = [image[start : start + _ROW_BYTES] for start in range(0, len(image), _ROW_BYTES)]
    files = sorted(directory.glob("sim_mem_*.init"))[-_BANKS:]
    for bank, file in enumerate(files):
        words = struct.iter_unpack("<I", b"".join(rows[bank::_BANKS]))
        file.write_text("".join(f"{word:08x}\n" for (word,) in words))
