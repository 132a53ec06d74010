"""Builds the netlist's boot ROM, and builds and runs the netlist's simulator."""

import json
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.firmware.toolchain.image import build_board_image
from liteseal.firmware.toolchain.library import build_headers, find_cross_tool
from liteseal.firmware.toolchain.newlib import TARGET_FLAGS
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.netlist.verilog import TOP_MODULE, generate_structural_verilog, get_cell_model_paths
from liteseal.sim.verilator.dram import SimulatedDRAM
from liteseal.sim.verilator.model import HARNESS, Simulator
from liteseal.soc.address_map import ROM_BASE
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.host_compiler import HOST_CXX_STANDARD
from liteseal.support.notices import print_notice

HERE = Path(__file__).parent
_TESTBENCH_SOURCES = (HERE / "board.cpp", HARNESS / "dram.cpp", HARNESS / "dram_rules.cpp")
_VERILATOR_FLAGS = (
    *("--cc", "--exe", "--build", "--top-module", TOP_MODULE, "-o", "simulator", "-DNO_INCLUDES"),
    *("--x-assign", "0", "--x-initial", "0", "--no-timing", "--output-split-cfuncs", "500"),
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "-Wno-INITIALDLY", "-CFLAGS", HOST_CXX_STANDARD),
)
# In simulated time: twice the duration of a run, most of which is UART output.
_TIMEOUT_SECONDS = 0.025


def compile_victim() -> Program:
    return Program.read(compile_program(["victim.c"], cwd=HERE))


def write_rom(config: SoCConfig, program: Program, output_path: Path) -> Path:
    """Write a ROM that embeds and boots `program` to `output_path`."""
    latency = SimulatedDRAM(config).settings.cl
    with tools.create_build_directory() as directory:
        (directory / "image.bin").write_bytes(build_board_image(program))
        options = [*TARGET_FLAGS, "-nostdlib", f"-Wl,-Ttext={ROM_BASE:#x}", f"-DCAS_LATENCY={latency}"]
        tools.run_command(
            [tools.CROSS_GCC.require(), *options, "-isystem", build_headers(), HERE / "rom.S"], cwd=directory
        )
        tools.run_command(
            [find_cross_tool("objcopy"), "-O", "binary", "a.out", output_path.absolute()], cwd=directory
        )
    return output_path


def compile_netlist(netlist: Path, top: str, testbench_sources: Sequence[Path] = _TESTBENCH_SOURCES) -> Path:
    """Compile module `top` of the JSON `netlist` with `testbench_sources`. Return the executable's path."""
    verilog = generate_structural_verilog(json.loads(netlist.read_bytes())["modules"][top])
    sources = [*get_cell_model_paths(), *testbench_sources]
    header_paths = sorted(HARNESS.glob("*.h"))

    def compile_simulator(entry: Path) -> None:
        print_notice("compiling the netlist, once: this takes some minutes")
        flags = [*_VERILATOR_FLAGS, "-j", str(tools.get_job_count())]
        flags += ["-MAKEFLAGS", "OPT_FAST=-O1", "-MAKEFLAGS", "OPT_SLOW=-O0"]
        with tools.create_build_directory() as directory:
            (directory / "netlist.v").write_text(verilog)
            for source in (*sources, *header_paths):
                shutil.copy(source, directory)
            names = [source.name for source in sources]
            tools.run_verilator([*flags, *names, "netlist.v"], directory)
            shutil.copy(directory / "obj_dir" / "simulator", entry)

    key = compute_digest(verilog, *sources, *header_paths, _VERILATOR_FLAGS, tools.VERILATOR.get_version())
    return get_or_build("netlist", key, compile_simulator) / "simulator"


def stream_console(simulator: Path, config: SoCConfig, spoofed_address: int) -> Iterator[str]:
    """Run `simulator` from power-on, and yield each line of its UART output as it arrives."""
    dram = SimulatedDRAM(config)
    command = Simulator(simulator, dram.geometry | dram.timing_rules).build_command(
        {
            "clock-hz": config.clock_hz,
            "max-cycles": round(_TIMEOUT_SECONDS * config.clock_hz),
            "spoof": spoofed_address - MAIN_RAM_BASE,
        }
    )
    with tools.spawn_process(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert process.stdout
        yield from (line.decode(errors="replace") for line in process.stdout)
