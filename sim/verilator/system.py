"""Defines the SoC that Verilator runs.

It derives from `LiteSealSoC`, as a board's SoC does, so the measured design is the synthesised one. The ports
of `harness/ports.sv` replace the pins, and taps expose counters and the key to the harness. No board has
these taps.
"""

from typing import Any

from litex.build.generic_platform import GenericPlatform
from litex.gen import LiteXModule
from litex.soc.cores.uart import UART
from litex.soc.integration.soc import SoCRegion
from litex.soc.interconnect import csr_bus, wishbone
from migen import Cat, ClockDomain, ClockSignal, If, Instance, Mux, ResetSignal, Signal, log2_int

from liteseal.sim.verilator.clock_gates import gate_idle_logic
from liteseal.sim.verilator.dram import SimulatedDRAM
from liteseal.sim.verilator.flash_ports import add_simulated_flash, limit_uart_rate
from liteseal.soc.adapter import fragments
from liteseal.soc.address_map import CSR_BASE, HOST_BASE, HOST_BYTES, ROM_BASE, ROM_BYTES, SRAM_BYTES
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.soc.registers import get_register_map
from liteseal.soc.system import LiteSealSoC
from liteseal.soc.trng import TRNG
from liteseal.support.sizes import KIB

TOP_MODULE = "soc"
_CPU_COUNTS = ("instructions", "loads", "stores", "instruction_misses", "data_misses")
_MEMORY_TAPS = {
    "busy": 1,
    "violation_offset": 32,
    "violation_access": 8,
    "violation_cause": 8,
    "key": 128,
    "root": 128,
}
# The `DEVICE` of a `bus_port`, as in harness/main.cpp.
_ROM, _HOST = range(2)


class SimulationPlatform(GenericPlatform):
    def __init__(self, gated_clocks: bool) -> None:
        super().__init__("Verilator", [], name="simulation")
        self.gated_clocks = gated_clocks


class _Pins(LiteXModule):
    """The model's inputs and outputs, and the clock domain. See `Inputs` and `Taps` in `harness/model.h`."""

    def __init__(self) -> None:
        self.cd_sys = ClockDomain()
        self.cd_pins = ClockDomain(reset_less=True)
        self.ports: set[Signal] = set()
        # Each toggle of `step` generates a full clock pulse, which saves Verilator its pass for the
        # falling edge. A trace uses `clk`, so that it shows both edges.
        step, stepped, clock = self._add_port("step"), Signal(), Signal()
        self.sync.pins += stepped.eq(step)
        self.comb += clock.eq(self._add_port("clk") | (step ^ stepped))
        self.comb += self.cd_sys.clk.eq(clock), self.cd_pins.clk.eq(clock)
        self.comb += self.cd_sys.rst.eq(self.add_input("reset", init=1))
        # LiteX raises this for `ctrl`'s `soc_rst`.
        self.rst = Signal()

    def _add_port(self, name: str, width: int = 1) -> Signal:
        port = Signal(width, name_override=name)
        self.ports.add(port)
        return port

    def add_input(self, name: str, width: int = 1, init: int = 0) -> Signal:
        """Add a registered input: Verilator evaluates logic that depends on an input at both clock edges."""
        registered = Signal(width, reset=init, name=f"{name}_pin")
        self.sync.pins += registered.eq(self._add_port(name, width))
        return registered

    def add_output(self, name: str, width: int = 1) -> Signal:
        return self._add_port(name, width)


class _Flusher(LiteXModule):
    """A second master of the CSR bus, which starts the flush before a dump."""

    def __init__(self, request: Signal) -> None:
        self.request = request
        self.bus = bus = csr_bus.Interface(data_width=32)
        control = next(register for register in get_register_map()["seal"] if register.name == "control")
        flush = next(field for field in control.fields if field.name == "flush")
        self.sync += [
            bus.we.eq(request),
            bus.adr.eq(Mux(request, (control.address - CSR_BASE) // 4, 0)),
            bus.dat_w.eq(request << flush.offset),
        ]


class SimulatedSoC(LiteSealSoC):
    """A board's SoC, plus the host device and taps. The harness supplies the ROM's contents.

    A subclass may add cores, and pass `options` to `SoCCore`. `liteseal.sim.verilator.run` takes it as `soc`.
    """

    def __init__(self, config: SoCConfig, *, gated_clocks: bool = True, **options: Any) -> None:
        self.crg = _Pins()
        super().__init__(
            SimulationPlatform(gated_clocks),
            config.clock_hz,
            config=config,
            integrated_sram_size=SRAM_BYTES,
            with_uart=False,
            **options,
        )
        self._add_bus_port("rom", _ROM, SoCRegion(origin=ROM_BASE, size=ROM_BYTES, mode="rx"))
        self._add_bus_port("host", _HOST, SoCRegion(origin=HOST_BASE, size=HOST_BYTES, cached=False))
        self._add_serial_port()
        self.dram = SimulatedDRAM(config)
        self.add_sdram("sdram", self.dram, self.dram.module)
        self.comb += self.dram.software_control.eq(fragments.get_dram_software_control(self.sdram))
        self.comb += self.features.present.fields.host.eq(self.crg.add_input("with_host"))
        self._add_taps()
        if config.processor.runs_linux:
            # Otherwise each keystroke would wait half a million idle cycles, until Linux polls the UART.
            self.comb += self.mtimer.skip.eq(self.cpu.sleeping)
        # Twice the cache at least. The BIOS's usual 2 MiB would take minutes.
        self.add_constant("MEMTEST_DATA_SIZE", max(32 * KIB, 2 * config.cache_bytes))
        self.add_constant("MEMTEST_ADDR_SIZE", 4 * KIB)

    def create_sealed_memory(self, port: Any, **options: Any) -> Any:
        return super().create_sealed_memory(port, taps=True)

    def add_entropy_source(self) -> Any:
        noise = Signal(32)
        self.trng = TRNG(self.platform, noise, rings=True, assessment=self.seal_config.assessment)
        self.specials += Instance(
            "noise_port", i_clk=ClockSignal(), i_enable=self.trng.sampling, o_noise=noise
        )
        return self.trng.key_source

    def add_boot_flash(self) -> None:
        add_simulated_flash(self)

    def check_reset_path(self) -> None:
        """The harness connects `crg.rst` to the reset input."""

    def _add_bus_port(self, name: str, device: int, region: SoCRegion) -> None:
        bus, address_bits = wishbone.Interface(), log2_int(region.size // 4)
        self.bus.add_slave(name, bus, region)
        self.specials += Instance(
            "bus_port",
            p_DEVICE=Instance.PreformattedParam(device),
            p_ADDRESS_BITS=Instance.PreformattedParam(address_bits),
            i_clk=ClockSignal(),
            i_rst=ResetSignal(),
            i_adr=bus.adr[:address_bits],
            **{f"i_{wire}": getattr(bus, wire) for wire in ("cyc", "stb", "we", "dat_w")},
            o_dat_r=bus.dat_r,
            o_ack=bus.ack,
        )

    def _add_serial_port(self) -> None:
        self.uart = uart = UART()
        tx, rx = uart.source, uart.sink
        if self.seal_config.flash:
            tx, rx = limit_uart_rate(self, uart)
        self.comb += tx.ready.eq(1)
        self.specials += Instance(
            "serial_port",
            i_clk=ClockSignal(),
            i_connected=self.crg.add_input("serial_connected"),
            i_tx_valid=tx.valid,
            i_tx_data=tx.data,
            i_rx_ready=rx.ready,
            o_rx_valid=rx.valid,
            o_rx_data=rx.data,
        )

    def _add_taps(self) -> None:
        pins = self.crg
        self.specials += Instance(
            "cpu_probe",
            p_MAIN_RAM_BASE=Instance.PreformattedParam(MAIN_RAM_BASE),
            i_clk=ClockSignal(),
            i_watched=pins.add_input("watched"),
            o_retired_pc=pins.add_output("retired_pc", 32),
            **{f"o_{name}": pins.add_output(name, 64) for name in _CPU_COUNTS},
        )
        self.specials += Instance(
            "event_port", i_clk=ClockSignal(), i_locked=self.violation, i_reset_request=pins.rst
        )
        self.flusher = _Flusher(pins.add_input("flush"))
        self.csr.add_master("flusher", self.flusher.bus)
        root_index = pins.add_input("root_index", 32)
        outputs = {name: pins.add_output(name, width) for name, width in _MEMORY_TAPS.items()}
        if self.seal_config.stock:
            counters = self._add_stock_cache_counters()
        else:
            self._tap_memory(outputs, root_index)
            counters = {event.name.lower(): counter for event, counter in self.seal.counters.items()}
        self.counter_names = list(counters)
        self.comb += pins.add_output("counters", 32 * len(counters)).eq(Cat(*counters.values()))

    def _tap_memory(self, outputs: dict[str, Signal], root_index: Signal) -> None:
        seal, record = self.seal, self.seal.violation_record.fields
        self.comb += [
            outputs["busy"].eq(seal.status.fields.busy),
            outputs["violation_offset"].eq(seal.violation_address.status),
            outputs["violation_access"].eq(record.access),
            outputs["violation_cause"].eq(record.cause),
            outputs["key"].eq(seal.key),
            outputs["root"].eq(seal.root.data),
            seal.root.quarter.eq(root_index),
        ]
        contents = {f"i_{name}": signal for name, signal in vars(seal.contents).items()}
        self.specials += Instance("cache_port", i_clk=ClockSignal(), **contents)

    def _add_stock_cache_counters(self) -> dict[str, Signal]:
        fills, writebacks, bus = Signal(32), Signal(32), self.l2_cache.slave
        self.sync += If(bus.ack, If(bus.we, writebacks.eq(writebacks + 1)).Else(fills.eq(fills + 1)))
        return {"fills": fills, "writebacks": writebacks}

    def to_verilog(self) -> Any:
        """Convert the finalised SoC with LiteX. The cores' files are in `platform.sources`."""
        fragment = self.get_fragment()
        gated_clocks = self.platform.gated_clocks
        if gated_clocks:
            gate_idle_logic(self, fragment)
        return fragments.to_verilog(
            fragment, self.platform, TOP_MODULE, self.crg.ports, block_per_signal=gated_clocks
        )
