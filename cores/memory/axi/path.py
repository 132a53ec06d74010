"""The memory path between its two AXI4 adapters."""

from dataclasses import replace
from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.axi.manager import AxiManager
from liteseal.cores.memory.axi.subordinate import AxiSubordinate
from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.cores.memory.path import MemoryPath

PORT_BITS = (32, 64, 128, 256)
MAX_ID_BITS = 32


def check_port_bits(bits: int) -> None:
    if bits not in PORT_BITS:
        raise ValueError(f"invalid AXI4 port_bits {bits}: must be one of {PORT_BITS}")


class AxiMemoryPath(wiring.Component):
    """`MemoryPath` with AXI4 instead of `bus` and `dram`. Its other ports are the same.

    s_axi_*:     32-bit AXI4 with byte addresses, and IDs of `id_bits`.
    m_axi_*:     AXI4 of `parameters.port_bits` to the DRAM controller, which must share this one's reset.
    dram_error:  The controller has returned a response other than OKAY. Only the tag decides data validity.
    """

    def __init__(self, parameters: MemoryParameters, id_bits: int = 4) -> None:
        check_port_bits(parameters.port_bits)
        if not 1 <= id_bits <= MAX_ID_BITS:
            raise ValueError(f"invalid id_bits {id_bits}: must be from 1 to {MAX_ID_BITS}")
        # The engine moves a chunk at a time, and the manager packs those into wider beats.
        path_parameters = replace(parameters, port_bits=parameters.chunk_bits)
        self.path = MemoryPath(path_parameters)
        self.subordinate = AxiSubordinate(path_parameters.bus_address_bits, id_bits)
        self.manager = AxiManager(
            path_parameters.port_address_bits, path_parameters.port_bits, parameters.port_bits
        )

        self._axi_interfaces = {"s_axi": self.subordinate.axi, "m_axi": self.manager.axi}
        members = {
            f"{prefix}_{name}": member
            for prefix, interface in self._axi_interfaces.items()
            for name, member in interface.signature.members.items()
        }
        members |= dict(self.path.signature.members)
        del members["bus"], members["dram"]
        super().__init__(members | {"dram_error": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.path = path = self.path
        m.submodules.subordinate = self.subordinate
        m.submodules.manager = manager = self.manager
        wiring.connect(m, self.subordinate.bus, path.bus)
        wiring.connect(m, path.dram, manager.native)

        internal_ports = {names: port for names, _, port in path.signature.flatten(path)}
        internal_ports["dram_error",] = manager.error
        internal_ports["busy",] = path.busy | manager.writing & ~path.locked
        for prefix, interface in self._axi_interfaces.items():
            internal_ports |= {
                (f"{prefix}_{name}",): getattr(interface, name) for name in interface.signature.members
            }
        for names, member, port in self.signature.flatten(self):
            m.d.comb += (
                internal_ports[names].eq(port) if member.flow == In else port.eq(internal_ports[names])
            )
        m.d.comb += manager.stop.eq(path.locked)
        return m
