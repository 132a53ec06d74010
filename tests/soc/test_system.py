"""The drop-in: what it adds to a third-party SoC, and which designs it rejects."""

import pytest
from litex.soc.integration.soc import SoCError, SoCRegion
from litex.soc.interconnect import axi, wishbone
from litex_boards.targets import radiona_ulx3s
from migen import Module

from liteseal.soc import bridge, cpu
from liteseal.soc.address_map import CSR_PAGES, INTERRUPTS
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.soc.processor import DEFAULT_PROCESSOR
from liteseal.soc.registers import get_page_registers, get_register_map
from liteseal.soc.system import LiteSealSoC
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.sizes import MIB

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


class Target(LiteSealSoC, radiona_ulx3s.BaseSoC):
    pass


def create_target_soc(soc_class=Target, **options):
    return soc_class(integrated_rom_size=0x8000, **options)


def add_slave(soc, **region):
    soc.bus.add_slave("other", wishbone.Interface(), SoCRegion(size=0x1000, **region))


@pytest.fixture(autouse=True)
def stubbed_core_elaboration(monkeypatch):
    monkeypatch.setattr(bridge.AmaranthCore, "do_finalize", Module.do_finalize)


def test_unmodified_target_gets_sealed_memory_and_fixed_map():
    config = SoCConfig(correction=True, scrub=True)
    soc = create_target_soc(config=config)
    soc.finalize()
    main_ram = soc.bus.regions["main_ram"]
    assert (main_ram.origin, main_ram.size) == (MAIN_RAM_BASE, SoCConfig().layout.data_bytes)
    assert soc.bus.slaves["main_ram"] is soc.seal.bus and not hasattr(soc, "l2_cache")
    assert soc.seal_config == config
    assert soc.irq.locs == INTERRUPTS and CSR_PAGES.items() <= soc.csr.locs.items()
    assert not hasattr(soc.seal, "key") and "host" not in soc.bus.regions

    for page, registers in get_register_map().items():
        if page in ("mtimer", "flash", "boot"):
            continue
        region = soc.csr.regions[page]
        assert [csr.name for csr in region.obj][: len(registers)] == [register.name for register in registers]
        actual_registers = get_page_registers(getattr(soc, page), region.origin)
        assert [register.address for register in actual_registers[: len(registers)]] == [
            r.address for r in registers
        ]


@pytest.mark.parametrize("scheme", ["authenticated", "encrypted"])
def test_weak_scheme_is_rejected(scheme):
    with pytest.raises(InputError, match="simulation only"):
        create_target_soc(config=SoCConfig(scheme=scheme))


def test_memory_size_follows_board_dram():
    soc = create_target_soc(sdram_module_cls="AS4C32M16")
    assert soc.seal_config.dram_bytes == 64 << 20
    assert soc.bus.regions["main_ram"].size > 48 << 20


def test_base_class_order_is_irrelevant():
    class Reversed(radiona_ulx3s.BaseSoC, LiteSealSoC):
        pass

    soc = create_target_soc(Reversed, config=SoCConfig(tag_bits=64))
    assert soc.bus.slaves["main_ram"] is soc.seal.bus
    assert soc.seal_config == SoCConfig(tag_bits=64)


def test_target_finalizer_runs():
    class TargetWithFinalizer(radiona_ulx3s.BaseSoC):
        def do_finalize(self):
            self.add_constant("FINISHED", 1)

    class Sealed(LiteSealSoC, TargetWithFinalizer):
        pass

    soc = create_target_soc(Sealed)
    soc.finalize()
    assert {"FINISHED", "LITESEAL_SEAL_STATUS"} <= soc.constants.keys()


def test_main_bus_master_is_accepted():
    soc = create_target_soc()
    soc.bus.add_master("dma", wishbone.Interface())
    soc.finalize()
    assert len(soc.sdram.crossbar.masters) == 1


@pytest.mark.parametrize(
    ("region", "window", "direct_ports"), [("main_ram", 0, 1), ("plain_window", 2 * MIB, 3)]
)
def test_frame_buffer_is_routed_to_engine_or_window(region, window, direct_ports):
    soc = create_target_soc(
        config=SoCConfig(accelerators=(), plain_window_bytes=window), with_video_framebuffer=True
    )
    soc.finalize()
    offset = soc.constants["VIDEO_FRAMEBUFFER_BASE"] - soc.bus.regions[region].origin
    assert 0 <= offset < soc.bus.regions[region].size and "dram_ports" in soc.csr.regions
    assert len(soc.sdram.crossbar.masters) == direct_ports
    assert soc.video_framebuffer.dma.port not in soc.sdram.crossbar.masters


@pytest.mark.parametrize("size_field", ["protected_bytes", "plain_window_bytes"])
def test_oversized_frame_buffer_is_rejected(size_field, caplog):
    # Later LiteX versions reject it themselves.
    with pytest.raises((InputError, SoCError)) as error_info:
        create_target_soc(
            config=SoCConfig(accelerators=(), **{size_field: MIB}), with_video_framebuffer=True
        ).finalize()
    assert "must lie within" in str(error_info.value) or "does not fit" in caplog.text


@pytest.mark.parametrize("standard", ["wishbone", "axi-lite"])
def test_bridges_propagate_errors(standard):
    soc = create_target_soc(bus_standard=standard, bus_interconnect="crossbar")
    soc.bus.add_master("dma", axi.AXILiteInterface())
    add_slave(soc, origin=0x2000_0000)
    soc.finalize()
    assert not any(isinstance(module, axi.AXILite2Wishbone) for _, module in soc.bus._submodules)


def test_user_csr_pages_are_preserved():
    class ConflictingTarget(Target):
        csr_map = {"leds": CSR_PAGES["seal"]}  # noqa: RUF012

    soc = create_target_soc(ConflictingTarget)
    soc.finalize()
    assert soc.csr.locs["leds"] == CSR_PAGES["seal"] != soc.csr.locs["seal"]
    assert soc.constants["LITESEAL_SEAL_STATUS"] == soc.csr.regions["seal"].origin


def test_conflicting_interrupt_is_reallocated():
    class ConflictingTarget(Target):
        interrupt_map = {"buttons": INTERRUPTS["seal"]}  # noqa: RUF012

    soc = create_target_soc(ConflictingTarget)
    soc.finalize()
    assert soc.constants["BUTTONS_INTERRUPT"] == INTERRUPTS["seal"] != soc.constants["SEAL_INTERRUPT"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cpu_type": "picorv32"}, "picorv32"),
        ({"cpu_type": "vexriscv_smp"}, "trap on a bus error"),
        ({"cpu_type": None}, "trap on a bus error"),
        ({"cpu_variant": "lite"}, "lite"),
        ({"bus_standard": "axi"}, "Wishbone or AXI-Lite"),
        ({"bus_data_width": 64}, "Wishbone"),
        ({"csr_data_width": 8}, "32-bit CSRs"),
        ({"integrated_main_ram_size": 0x1000}, "nothing is protected"),
    ],
)
def test_fail_open_options_are_rejected(options, cause):
    with pytest.raises(InputError, match=cause):
        create_target_soc(**options).finalize()


@pytest.mark.parametrize(
    ("modify_soc", "cause"),
    [
        (lambda soc: soc.cpu.memory_buses.append(wishbone.Interface()), "CPU's own memory bus"),
        (lambda soc: soc.cpu.use_external_variant("Other.v"), "CPU was replaced"),
        (lambda soc: soc.add_sdram("second"), "second would not be protected"),
        (lambda soc: add_slave(soc, origin=0x2000_0000, decode=False), "other overlaps main RAM"),
    ],
)
def test_fail_open_modification_is_rejected(modify_soc, cause):
    soc = create_target_soc()
    with pytest.raises(InputError, match=cause):
        modify_soc(soc)
        soc.finalize()


def test_linker_region_overlapping_main_ram_is_rejected(caplog):
    soc = create_target_soc()
    # LiteX 2024.12 skips such a region. Later versions reject it themselves.
    with pytest.raises((InputError, SoCError)) as error_info:
        add_slave(soc, origin=MAIN_RAM_BASE, linker=True)
        soc.finalize()
    assert "other overlaps main RAM" in str(error_info.value) or "overlaps" in caplog.text


def test_port_requested_after_finalization_is_rejected():
    soc = create_target_soc()
    soc.crg.do_finalize = soc.sdram.crossbar.get_port
    with pytest.raises(InputError, match="would bypass the engine"):
        soc.finalize()


def test_patch_rejects_unexpected_netlist():
    patched = cpu.get_patched_netlist().read_text()
    assert "rsp_payload_error = 1'b0" not in patched
    with pytest.raises(LiteSealError, match="cannot patch VexRiscv"):
        DEFAULT_PROCESSOR.patch_netlist(patched)
