"""A protected SoC has a debug bridge only if its design allows one."""

import pytest

from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError
from tests.soc.test_system import create_target_soc, stubbed_core_elaboration  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


@pytest.mark.parametrize(
    "options", [{"with_jtagbone": True}, {"uart_name": "crossover", "with_uartbone": True}]
)
def test_bridge_is_rejected_by_default(options):
    with pytest.raises(InputError, match=r"UART or JTAG bridge.*allow_debug_bridges = True"):
        create_target_soc(**options).finalize()


@pytest.mark.parametrize(
    ("options", "warning_count"),
    [({"cpu_variant": "full+debug"}, 1), ({"config": SoCConfig(protection=False, accelerators=())}, 0)],
)
def test_debug_cpu_or_no_protection_allows_bridge(capsys, options, warning_count):
    create_target_soc(with_jtagbone=True, **options).finalize()
    assert capsys.readouterr().err.count("reads protected memory as plaintext") == warning_count
