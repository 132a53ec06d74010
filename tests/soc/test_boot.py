"""Flash and signed boot in a user's design, and the detection of debug ports."""

import pytest
from litex.soc.cores.uart import UARTPHY, UARTBone
from litex.soc.integration.soc import SoCRegion
from litex.soc.interconnect import wishbone
from litex_boards.targets import colorlight_i5
from migen import Module, run_simulation

from liteseal.soc import bridge
from liteseal.soc.boot import BootRegisters, RecordMemory
from liteseal.soc.config import SoCConfig
from liteseal.soc.registers import get_page_registers, get_register_map
from liteseal.soc.system import LiteSealSoC
from liteseal.support.errors import InputError
from tests.soc.test_system import create_target_soc

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")

UNSIGNED_CONFIG = SoCConfig(accelerators=())
SIGNED_CONFIG = UNSIGNED_CONFIG.replace(flash=True, signed_boot=True)


@pytest.fixture(autouse=True)
def stubbed_core_elaboration(monkeypatch):
    monkeypatch.setattr(bridge.AmaranthCore, "do_finalize", Module.do_finalize)


def test_address_0_stays_unmapped():
    class Colorlight(LiteSealSoC, colorlight_i5.BaseSoC):
        pass

    for soc in (create_target_soc(with_spi_flash=True), create_target_soc(Colorlight)):
        soc.bus.add_slave("other", wishbone.Interface(), SoCRegion(size=0x1000))
        assert {"spiflash", "other"} <= soc.bus.regions.keys()
        assert min(region.origin for region in soc.bus.regions.values()) >= 0x1_0000


def test_flash_pages_match_register_map_and_record_is_unmapped():
    soc = create_target_soc(config=SIGNED_CONFIG)
    soc.finalize()
    for page in ("flash", "boot"):
        assert (
            get_page_registers(getattr(soc, page), soc.csr.regions[page].origin) == get_register_map()[page]
        )
    assert not [name for name in soc.csr.regions if "record" in name]
    pins = {
        name: pins for _, pins, _, (resource, _, name) in get_pin_constraints(soc) if resource == "boot_flash"
    }
    assert pins == {"cs_n": ["R2"], "dq": ["W2", "V2"], "high": ["Y2", "W1"]}
    with pytest.raises(InputError, match="needs its own ROM"):
        soc.init_rom("rom", [0])


def get_pin_constraints(soc):
    return soc.platform.constraint_manager.get_sig_constraints()


def add_nested_bridge(soc):
    inner = Module()
    inner.submodules.any_name = UARTBone(UARTPHY(soc.platform.request("serial"), 50e6, 115200), 50e6)
    soc.submodules.hidden = inner
    soc.bus.add_master("generic_master", inner.any_name.wishbone)


@pytest.mark.parametrize(
    ("options", "add_port", "port"),
    [
        ({"cpu_variant": "full+debug"}, None, "a CPU with a debug port"),
        ({"uart_name": "crossover"}, LiteSealSoC.add_uartbone, "a UART or JTAG bridge"),
        ({}, LiteSealSoC.add_jtagbone, "a UART or JTAG bridge"),
        ({"uart_name": "stub"}, add_nested_bridge, "a UART or JTAG bridge"),
    ],
)
def test_debug_port_warns_and_signed_boot_rejects_it(capsys, options, add_port, port):
    def build_soc(config):
        soc = create_target_soc(config=config, **options)
        if add_port:
            soc.allow_debug_bridges = True
            add_port(soc)
        soc.finalize()
        soc.finalize()

    build_soc(UNSIGNED_CONFIG)
    assert capsys.readouterr().err.count(f"has {port}, which reads protected memory as plaintext") == 1
    with pytest.raises(InputError, match=f"has {port}.*--trust"):
        build_soc(SIGNED_CONFIG)


def test_no_warning_without_debug_port(capsys):
    create_target_soc(config=UNSIGNED_CONFIG).finalize()
    assert "warning" not in capsys.readouterr().err


def test_boot_key_is_unreadable_after_close():
    record = RecordMemory()
    record.set_contents([1] * 256 + [0xBAD] * 256)
    boot, observed_words = BootRegisters(record, 50_000_000), []

    def read_record():
        for close in (0, 1, 0):
            yield boot.close.re.eq(close)
            yield
            yield
            observed_words.append(set())
            for value in (0, 256, 0, 511, 511, 255, 256, 1, 1):
                yield boot.record_index.storage.eq(value)
                yield
                observed_words[-1].add((yield boot.record_word.status))

    run_simulation(boot, read_record())
    assert observed_words == [{1, 0xBAD}, {0, 1}, {0, 1}]
