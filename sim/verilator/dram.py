"""A simulated DRAM for LiteDRAM, with realistic timing.

The overhead of protection depends on memory latency. So the real controller runs, with a real chip's timings
and a real PHY's latencies. Only the storage array is C++, in the harness, where an attack can modify it and
each command is checked against the chip's data sheet.
"""

import math
from typing import Any

from litedram import modules
from litedram.common import PhySettings, get_default_cl, get_default_cwl, get_sys_latency, get_sys_phase
from litedram.phy import dfi
from litex.gen import LiteXModule
from migen import Cat, ClockSignal, Instance, Signal

from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError

# A10 selects auto-precharge, and the mode registers reach up to A12, however few rows there are.
_MIN_ADDRESS_BITS = 13
# From power-on to the first command of the initialisation.
_POWER_UP_NS = {"SDR": 100_000, "DDR3": 700_000}


def get_module_class(name: str) -> Any:
    """Return LiteDRAM's class for the SDR or DDR3 module `name`, or raise `InputError`."""
    supported_modules = {
        module_name: module
        for module_name, module in vars(modules).items()
        if getattr(module, "memtype", None) in ("SDR", "DDR3") and hasattr(module, "nrows")
    }
    if name not in supported_modules:
        raise InputError(
            f"no SDR or DDR3 module {name!r}: choose from {', '.join(sorted(supported_modules))}"
        )
    return supported_modules[name]


def configure_dram_module(config: SoCConfig, name: str) -> SoCConfig:
    """Return `config` with the 16-bit chip `name`. A DDR3 controller transfers eight words per cycle."""
    return config.replace(sdram_module=name, port_bits=16 if get_module_class(name).memtype == "SDR" else 128)


def _get_gensdrphy_settings(config: SoCConfig) -> dict[str, Any]:
    cl = get_default_cl(memtype="SDR", tck=1 / config.clock_hz)
    return {
        "databits": config.port_bits,
        "nphases": 1,
        "rdphase": 0,
        "wrphase": 0,
        "cl": cl,
        "read_latency": cl + 1,
        "write_latency": 0,
    }


def _get_ecp5ddrphy_settings(config: SoCConfig) -> dict[str, Any]:
    phases, tck = 2, 1 / (2 * config.clock_hz)
    cl, cwl = get_default_cl("DDR3", tck), get_default_cwl("DDR3", tck)
    read_cycles, write_cycles = get_sys_latency(phases, cl), get_sys_latency(phases, cwl)
    return {
        "databits": config.port_bits // 8,
        "nphases": phases,
        "rdphase": get_sys_phase(phases, read_cycles, cl),
        "wrphase": get_sys_phase(phases, write_cycles, cwl),
        "cl": cl,
        "cwl": cwl,
        "read_latency": read_cycles + 10,
        "write_latency": write_cycles,
    }


class SimulatedDRAM(LiteXModule):
    """A PHY whose DFI ends in the harness's `Dram`, and the `module` to give LiteDRAM with it.

    The latencies are those of `GENSDRPHY` for SDR and of `ECP5DDRPHY` for DDR3. The module keeps its
    timings, banks and columns, and has as many rows as `config.dram_bytes` needs. `software_control` is to be
    high while software has taken the DFI from the controller.
    """

    def __init__(self, config: SoCConfig) -> None:
        chip = get_module_class(config.sdram_module)
        phy = _get_gensdrphy_settings(config) if chip.memtype == "SDR" else _get_ecp5ddrphy_settings(config)
        phases = phy["nphases"]
        if phy["databits"] < 8:
            raise InputError(f"a port of {config.port_bits} bits is too narrow for {config.sdram_module}")
        self.settings = PhySettings(
            phytype="SDRAMPHYModel", memtype=chip.memtype, dfi_databits=config.port_bits // phases, **phy
        )

        rows = config.dram_bytes // (chip.nbanks * chip.ncols * phy["databits"] // 8)
        self.module = type(chip.__name__, (chip,), {"nrows": rows})(config.clock_hz, f"1:{phases}")
        geometry = self.module.geom_settings
        geometry.addressbits = max(geometry.addressbits, _MIN_ADDRESS_BITS)
        self.dfi = dfi.Interface(
            geometry.addressbits, geometry.bankbits, 1, self.settings.dfi_databits, phases
        )

        def concatenate_phases(field: str) -> Cat:
            return Cat(getattr(phase, field) for phase in self.dfi.phases)

        self.software_control = Signal()
        data, valid = Signal(config.port_bits), Signal()
        self.comb += (
            concatenate_phases("rddata").eq(data),
            [phase.rddata_valid.eq(valid) for phase in self.dfi.phases],
        )
        parameters = {
            "PHASES": phases,
            "ADDRESS_BITS": geometry.addressbits,
            "BANK_BITS": geometry.bankbits,
            "DATA_BITS": config.port_bits,
            "READ_LATENCY": self.settings.read_latency,
            "WRITE_LATENCY": self.settings.write_latency,
        }
        self.specials += Instance(
            "dram_port",
            **{f"p_{name}": Instance.PreformattedParam(value) for name, value in parameters.items()},
            i_clk=ClockSignal(),
            i_software_control=self.software_control,
            **{
                f"i_{field}": concatenate_phases(field)
                for field in ("cs_n", "ras_n", "cas_n", "we_n", "bank", "address", "wrdata", "wrdata_mask")
            },
            o_rddata=data,
            o_rddata_valid=valid,
        )

    @property
    def geometry(self) -> dict[str, int]:
        """The harness settings that lay out the array in the native port's address order."""
        return {
            "banks": self.module.nbanks,
            "rows": self.module.nrows,
            "columns": self.module.ncols,
            "column-bytes": self.settings.databits // 8,
            "word-bytes": self.settings.dfi_databits * self.settings.nphases // 8,
        }

    @property
    def timing_rules(self) -> dict[str, object]:
        """The chip's timing constraints in DRAM clocks, from its nanoseconds, not the controller's cycles."""
        module, phy = self.module, self.settings
        clocks_per_ns = module.clk_freq * phy.nphases / 1e9

        def to_clocks(ns: float) -> int:
            return math.ceil(round(ns * clocks_per_ns, 6))

        timings = {name: module.get(name) for name in ("tRCD", "tRP", "tRAS", "tRFC", "tWR")}
        return {
            name: max(timing.ck, to_clocks(timing.ns)) if timing else 0 for name, timing in timings.items()
        } | {
            "tREFI": module.get("tREFI").ns * clocks_per_ns,
            "power-up": to_clocks(_POWER_UP_NS[phy.memtype]),
            "dram-type": phy.memtype,
            "phases": phy.nphases,
            "CL": phy.cl,
            "CWL": phy.cwl,
        }
