"""Registers a patched CPU with LiteX, alongside the stock CPU from which it derives."""

from pathlib import Path
from typing import Any

from litex import get_data_mod
from litex.soc.cores.cpu import CPUS
from litex.soc.cores.cpu.vexriscv import VexRiscv

from liteseal.soc.adapter import software


class AdaptedVexRiscv(VexRiscv):
    """LiteX's VexRiscv. The builder gets its compiler settings from the CPU, so libc is selected here."""

    @property
    def gcc_flags(self) -> str:
        return " ".join([super().gcc_flags, *software.get_libc_flags()])

    def add_software_packages(self, builder: Any) -> None:
        software.select_libc(builder)

    def connect_ports(self, **ports: Any) -> None:
        """Connect additional netlist `ports`, named as for Migen's `Instance`."""
        self.cpu_params.update(ports)


def register_cpu(cpu_type: str, cpu_class: type[AdaptedVexRiscv]) -> None:
    """Make `SoCCore(cpu_type=cpu_type)` instantiate `cpu_class`."""
    CPUS[cpu_type] = cpu_class


def get_netlist_path(cpu_type: str, file_name: str) -> Path:
    return Path(get_data_mod("cpu", cpu_type).data_location) / file_name


def has_external_netlist(cpu: Any) -> bool:
    return bool(cpu.external_variant)
