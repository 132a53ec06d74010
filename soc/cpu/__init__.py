"""Patches the CPUs of `liteseal.soc.processor`, and registers them with LiteX.

LiteX takes a CPU's start-up code and headers from the directory of its class. The BIOS, and all firmware
built on LiteX's libraries, therefore gets the trap handler and the key-ready check in this directory.
"""

from pathlib import Path
from typing import Any, ClassVar

from migen import Constant, Signal

from liteseal.soc.adapter import cpu as litex_cpu
from liteseal.soc.address_map import DEBUG_BASE, MEMORY_MAP
from liteseal.soc.machine_timer import MachineTimer
from liteseal.soc.processor import DEFAULT_PROCESSOR, PROCESSORS, Processor
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.errors import InputError

CPU_TYPE = f"{DEFAULT_PROCESSOR.litex_type}_precise"
CPU_VARIANT = DEFAULT_PROCESSOR.variant


def get_patched_netlist(processor: Processor = DEFAULT_PROCESSOR) -> Path:
    """Return the path of the patched copy of the installed netlist of `processor`, in the build cache."""
    verilog = processor.patch_netlist(
        litex_cpu.get_netlist_path(processor.litex_type, processor.netlist).read_text()
    )
    file_name = f"{processor.name}.v"
    return (
        get_or_build(
            "cpu", compute_digest(verilog), lambda directory: (directory / file_name).write_text(verilog)
        )
        / file_name
    )


class PreciseVexRiscv(litex_cpu.AdaptedVexRiscv):
    """A VexRiscv on which a load or fetch that ends with ERR traps on that instruction."""

    variants = tuple(PROCESSORS)
    mem_map = MEMORY_MAP | {"vexriscv_debug": DEBUG_BASE}
    io_regions: ClassVar = {DEFAULT_PROCESSOR.uncached.start: len(DEFAULT_PROCESSOR.uncached)}

    @staticmethod
    def add_sources(platform: Any, variant: str = CPU_VARIANT) -> None:
        platform.add_source(str(get_patched_netlist(PROCESSORS[variant])))

    def add_soc_components(self, soc: Any) -> None:
        super().add_soc_components(soc)
        # A copy of `features.stack_limit`, and its write strobe.
        self.stack_limit, self.stack_limit_written = Signal(32), Signal()
        self.connect_ports(
            i_stackLimit=self.stack_limit,
            i_stackLimitWritten=self.stack_limit_written,
            i_isa=Constant(PROCESSORS[self.variant].misa, 32),
        )
        if PROCESSORS[self.variant].runs_linux:
            soc.mtimer = timer = MachineTimer()
            # High while the CPU waits for an interrupt.
            self.sleeping = Signal()
            self.connect_ports(
                i_timerInterrupt=timer.interrupt, i_machineTime=timer.time, o_sleeping=self.sleeping
            )


def resolve_variant(cpu_type: str, variant: str, configured: str) -> str:
    """Return the CPU variant for LiteX's `cpu_type` and `variant`, and the --cpu value `configured`."""
    supported_variants = {
        name: processor.variant
        for processor in PROCESSORS.values()
        for name in (processor.variant, *processor.replaces)
    }
    # PROMISE: PRECISE - only CPUs that are patched to trap on a bus error are accepted
    if cpu_type not in (DEFAULT_PROCESSOR.litex_type, CPU_TYPE) or variant not in supported_variants:
        raise InputError(
            f"the CPU {cpu_type} ({variant}) is not known to trap on a bus error, so it could continue with "
            f"tampered data: use cpu_type='{DEFAULT_PROCESSOR.litex_type}', with a cpu_variant among "
            f"{', '.join(PROCESSORS)}"
        )
    # A non-default value of either setting overrides the default of the other.
    choices = {supported_variants[variant], configured} - {DEFAULT_PROCESSOR.variant}
    if len(choices) > 1:
        raise InputError(f"cpu_variant='{variant}' and SoCConfig(cpu='{configured}') conflict: set only one")
    return choices.pop() if choices else DEFAULT_PROCESSOR.variant


def is_precise_cpu(cpu: Any) -> bool:
    """Return whether `cpu` is a `PreciseVexRiscv` that still uses the patched netlist."""
    return isinstance(cpu, PreciseVexRiscv) and not litex_cpu.has_external_netlist(cpu)


litex_cpu.register_cpu(CPU_TYPE, PreciseVexRiscv)
