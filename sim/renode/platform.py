"""Writes the directory from which Renode runs a program.

The platform description is generated from the SoC's configuration and address map, so it matches the RTL.
The directory also contains the script, the models, the program and the host device, so it can be opened in
Renode manually.
"""

import hashlib
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

from liteseal.cores.dma.engine import CORES as DMA_CORES
from liteseal.firmware.toolchain.library import build_loader_rom
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.host.device import build_host_library, write_settings
from liteseal.sim.renode.injection import Injection
from liteseal.sim.renode.sources import generate_models_source, read_register_constants
from liteseal.sim.runs import Run
from liteseal.soc.address_map import HOST_BASE, INTERRUPTS, ROM_BASE, ROM_BYTES, SRAM_BASE, SRAM_BYTES
from liteseal.soc.address_map import get_csr_page_address as page_address
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig

SCRIPT = "liteseal.resc"
# Allowance for loading and start-up, in addition to the instruction limit.
_START_UP_INSTRUCTIONS = 1_000_000


def _format_peripheral(name: str, model: str, address: int | None = None, **properties: object) -> str:
    """Format a .repl entry, with its interrupt if any. `address` defaults to the CSR page of `name`."""
    lines = [f"{name}: {model} @ sysbus {page_address(name) if address is None else address:#x}"]
    lines += [f"    {key}: {value}" for key, value in properties.items()]
    if name in INTERRUPTS:
        lines.append(f"    IRQ -> cpu@{INTERRUPTS[name]}")
    return "\n".join(lines)


def _format_cpu(config: SoCConfig) -> str:
    processor = config.processor
    extensions = "".join(
        extension for extension in "imac" if extension in processor.extensions + processor.partial_extensions
    )
    return (
        f"cpu: {processor.renode_model} @ sysbus\n"
        f'    cpuType: "rv32{extensions}_zicsr_zifencei"\n'
        f"    PerformanceInMips: {round(config.clock_hz / 1e6)}"
    )


def generate_description(config: SoCConfig, seed: int | None) -> str:
    """Return the platform description (.repl) for `config`."""
    ram_bytes = f"{config.layout.data_bytes:#x}"
    present = ["host", "trng", "seal", *config.accelerators, *(["protection"] if config.protection else [])]
    constants = read_register_constants()
    entropy = secrets.token_hex(32) if seed is None else hashlib.sha256(str(seed).encode()).hexdigest()
    entries = [
        "// Generated from the configuration of a LiteSeal SoC. It needs liteseal.cs.",
        _format_cpu(config),
        _format_peripheral("rom", "Memory.MappedMemory", ROM_BASE, size=f"{ROM_BYTES:#x}"),
        _format_peripheral("sram", "Memory.MappedMemory", SRAM_BASE, size=f"{SRAM_BYTES:#x}"),
        _format_peripheral("main_ram", "Memory.MappedMemory", MAIN_RAM_BASE, size=ram_bytes),
        _format_peripheral("uart", "UART.LiteX_UART"),
        _format_peripheral("timer0", "Timers.LiteX_Timer_CSR32", frequency=config.clock_hz),
        _format_peripheral("host_device", "LiteSeal.Host", HOST_BASE, cpu="cpu", uart="uart"),
        _format_peripheral(
            "features",
            "LiteSeal.Features",
            cpu="cpu",
            host="host_device",
            misa=hex(config.processor.misa),
            present=hex(sum(constants[f"CSR_FEATURES_PRESENT_{name.upper()}"] for name in present)),
            mainRamBytes=ram_bytes,
            clockHz=config.clock_hz,
            cacheBytes=config.cache_bytes,
        ),
        _format_peripheral(
            "seal", "LiteSeal.Seal", cpu="cpu", host="host_device", protection=str(config.protection).lower()
        ),
        f"bus_errors: LiteSeal.BusErrors @ cpu\n    seal: seal\n    mainRamBytes: {ram_bytes}",
        _format_peripheral("trng", "LiteSeal.TRNG", seed=f'"{entropy}"'),
        *(
            _format_peripheral(name, f"LiteSeal.{'Ascon' if name == 'ascon' else name.upper()}")
            for name in config.accelerators
        ),
    ]
    if any(core.name.lower() in config.accelerators for core in DMA_CORES):
        entries.append(_format_peripheral("crypto_dma", "LiteSeal.DMA", seal="seal", busErrors="bus_errors"))
    return "\n\n".join(entries) + "\n"


def _generate_script(run: Run, program: Program, console_fd: int, injection: Injection | None) -> str:
    lines = [
        "# Generated. In this directory: renode --console -e 'include @liteseal.resc; start'",
        "include @liteseal.cs",
        'mach create "liteseal"',
        "machine LoadPlatformDescription @liteseal.repl",
        f"host_device Open @libhost.so @host.settings {console_fd}",
        "host_device Load @program.elf @rom.bin",
    ]
    if run.max_cycles is not None:
        load_instructions = sum(len(segment.data) for segment in program.segments)
        total_limit = _START_UP_INSTRUCTIONS + load_instructions + run.max_cycles
        lines.append(f"host_device Limit {run.max_cycles} {total_limit}")
    if injection:
        lines += ["# One instruction at a time, so that traps are precise.", "cpu MaximumBlockSize 1"]
        lines.append(injection.command)
    return "\n".join(lines) + "\n"


def write_platform(
    directory: Path,
    config: SoCConfig,
    run: Run,
    program: Program,
    streams: Sequence[int],
    injection: Injection | None,
) -> None:
    """Write the platform to `directory`. `streams` are the program's standard descriptors in Renode."""
    directory.mkdir(parents=True, exist_ok=True)
    elf = program.path.read_bytes()
    write_settings(run, program, directory, streams)
    (directory / "program.elf").write_bytes(elf)
    (directory / "rom.bin").write_bytes(build_loader_rom())
    shutil.copyfile(build_host_library(), directory / "libhost.so")
    (directory / "liteseal.cs").write_text(generate_models_source())
    (directory / "liteseal.repl").write_text(generate_description(config, run.seed))
    (directory / SCRIPT).write_text(_generate_script(run, program, streams[1], injection))
