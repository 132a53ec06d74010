"""The reset path that an update's timeout relies on, and the record that survives a reset."""

from types import SimpleNamespace

import pytest
from migen import ClockDomain, Module, Signal, run_simulation

from liteseal.soc import bridge
from liteseal.soc.config import SoCConfig
from liteseal.soc.reset import ResetRecord
from liteseal.support.errors import InputError
from tests.soc.test_system import create_target_soc

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


@pytest.fixture(autouse=True)
def stubbed_core_elaboration(monkeypatch):
    monkeypatch.setattr(bridge.AmaranthCore, "do_finalize", Module.do_finalize)


def test_flash_boot_rejects_unconnected_reset():
    soc = create_target_soc(config=SoCConfig(accelerators=(), flash=True))
    soc.crg.rst = Signal()
    with pytest.raises(InputError, match="does not reset the `sys` clock domain"):
        soc.finalize()


@pytest.mark.parametrize(
    "options", [{"protection": False}, {"protection": False, "stock": True}, {"assessment": True}]
)
def test_signed_boot_rejects_unsafe_configuration(options):
    with pytest.raises(InputError, match="signed boot"):
        SoCConfig(flash=True, signed_boot=True, **options)


def test_cause_and_violation_survive_exactly_one_reset():
    top, record, expired = Module(), ResetRecord(), Signal()
    seal = SimpleNamespace(
        violation=Signal(),
        violation_record=SimpleNamespace(status=0x102),
        violation_address=SimpleNamespace(status=0x1240),
    )
    soc = SimpleNamespace(ctrl=SimpleNamespace(soc_rst=Signal()), seal=seal)
    record.connect_sources(soc, expired, settling_cycles=12)
    top.submodules += record
    top.clock_domains.cd_sys = domain = ClockDomain("sys")
    observed = []

    def drive_resets():
        for sources in ([], [soc.ctrl.soc_rst, seal.violation], [], [expired]):
            # The reset is followed by a second one, as from a DDR3 PHY.
            steps = [
                (1, [*sources, domain.rst]),
                (0, sources),
                *((level, [domain.rst]) for level in (0, 1, 0)),
            ]
            for level, signals in steps:
                yield [signal.eq(level) for signal in signals]
                yield from [None] * 3
            yield from [None] * 12
            registers = (record.cause.fields.source, record.violation.status, record.violation_address.status)
            observed.append((yield list(registers)))

    run_simulation(top, drive_resets())
    assert observed == [[0, 0, 0], [2, 0x102, 0x1240], [1, 0, 0], [3, 0, 0]]
