"""Finds the largest display mode without underruns, in the plain window and in protected memory.

Run it with `python -m liteseal.benchmarks.ports.study`. The frame buffers have LiteX's 64 KiB FIFO, and the
SoC is the default one without accelerators.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from liteseal.benchmarks.ports.soc import CHECKSUM_FACTOR, STEP_BITS, PortsSoC
from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.sim import verilator
from liteseal.sim.runs import Result, Run
from liteseal.sim.verilator.model import build_gateware
from liteseal.soc.address_map import CSR_BASE
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.support.errors import LiteSealError
from liteseal.support.host_compiler import WARNING_FLAGS
from liteseal.support.sizes import MIB

CONFIG = SoCConfig(accelerators=(), plain_window_bytes=2 * MIB)
REGION_ADDRESSES = {
    "window": MAIN_RAM_BASE + CONFIG.plain_window.start,
    "protected": MAIN_RAM_BASE + 12 * MIB,
}
LOADS = ("idle", "lookup", "copy")
# The test image is black except for one word at this byte interval.
_DOT_SPACING = 2052
# VGA timing at the 25 MHz pixel clock that boards use, which is 59.5 frames per second.
_FRAME_CYCLES = 800 * 525 * CONFIG.clock_hz // 25_000_000


@dataclass(frozen=True)
class DisplayMode:
    """A display mode with VGA's frame rate and blanking ratio."""

    width: int
    height: int
    bits: int

    def __str__(self) -> str:
        return f"{self.width} x {self.height} x {self.bits}"

    @property
    def frame_bytes(self) -> int:
        return self.width * self.height * self.bits // 8

    @property
    def scan_size(self) -> tuple[int, int]:
        return self.width * 800 // 640, self.height * 525 // 480


# Sorted by descending bandwidth.
MODES = (
    *(DisplayMode(width, width * 3 // 4, 32) for width in (640, 576, 512)),
    *(DisplayMode(width, width * 3 // 4, 16) for width in (640, 576, 512, 448, 400, 320, 256)),
)


@dataclass(frozen=True)
class DisplayResult:
    """`slowdown` is the run time of the CPU load with the display, divided by that without it."""

    underruns: int
    checksum_matches: bool
    slowdown: float


def run_program(
    source: Path,
    *args: object,
    soc: type = PortsSoC,
    flags: tuple[str, ...] = (),
    max_cycles: int = 1_000_000,
    **options: Any,
) -> Result:
    """Compile and run `source`, with a macro such as ADDER_SUM for the address of each CSR of `soc`."""
    header = (build_gateware(CONFIG, soc=soc) / "headers" / "csr.h").read_text()
    registers = re.findall(r"#define CSR_(\w+)_ADDR \(CSR_BASE \+ (0x[0-9a-f]+)L\)", header)
    macros = [f"-D{name}={CSR_BASE + int(offset, 16):#x}u" for name, offset in registers]
    elf = compile_program([source.name], [*WARNING_FLAGS, *macros, *flags], cwd=source.parent)
    request = Run(elf, args=tuple(map(str, args)), seed=1, max_cycles=max_cycles, **options)
    return verilator.run(CONFIG, request, soc=soc)


def measure_display(mode: DisplayMode, region: str, load: str, frames: int = 3) -> DisplayResult:
    """Display `frames` frames from `region` while the CPU runs `load`. Stop at the first underrun."""
    scan_width, scan_height = mode.scan_size
    step = -(-(scan_width * scan_height << STEP_BITS) // _FRAME_CYCLES)
    timing = [mode.width, mode.width + 8, mode.width + 16, scan_width - 1]
    timing += [mode.height, mode.height + 4, mode.height + 6, scan_height - 1]
    parameters = (
        REGION_ADDRESSES[region],
        mode.frame_bytes,
        step,
        frames * mode.width * mode.height,
        *timing,
    )
    flags = (f"-DDISPLAY(name)=DISPLAY{mode.bits}_##name", f"-DDOT_SPACING={_DOT_SPACING}")
    result = run_program(
        Path(__file__).with_name("display.c"),
        load,
        *parameters,
        flags=flags,
        max_cycles=(frames + 3) * _FRAME_CYCLES,
    )
    if result.exit:
        raise LiteSealError(f"the program for {mode} exited with status {result.exit}")
    underruns, checksum, cycles_with_display, cycles_without_display = map(int, result.stdout.split())
    return DisplayResult(
        underruns, checksum == _compute_checksum(mode, frames), cycles_with_display / cycles_without_display
    )


def _compute_checksum(mode: DisplayMode, frames: int) -> int:
    image, pixel_bytes, checksum = bytearray(mode.frame_bytes), mode.bits // 8, 0
    for offset in range(0, mode.frame_bytes, _DOT_SPACING):
        image[offset : offset + 4] = (offset * 2654435761 % 2**32).to_bytes(4, "little")
    pixels = (
        int.from_bytes(image[offset : offset + pixel_bytes], "little")
        for offset in range(0, len(image), pixel_bytes)
    )
    for green in frames * [pixel >> 3 & 0xFC if pixel_bytes == 2 else pixel >> 8 & 0xFF for pixel in pixels]:
        checksum = (checksum * CHECKSUM_FACTOR + green) % 2**32
    return checksum


def main() -> None:
    print("| Frame buffer | The CPU's load | Largest mode | MB/s | The load's time |")
    print("| --- | --- | --- | ---: | ---: |")
    for region in REGION_ADDRESSES:
        for load in LOADS:
            results = ((mode, measure_display(mode, region, load)) for mode in MODES)
            mode, result = next(pair for pair in results if not pair[1].underruns)
            if not result.checksum_matches:
                raise LiteSealError(f"frame checksum mismatch in mode {mode}")
            rate = mode.frame_bytes * CONFIG.clock_hz / _FRAME_CYCLES / 1e6
            slowdown = "" if load == "idle" else f"{result.slowdown:.2f} x"
            print(f"| {region} | {load} | {mode} | {rate:.1f} | {slowdown} |", flush=True)


if __name__ == "__main__":
    main()
