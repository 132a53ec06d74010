"""`make test-ports`: the AXI4 export on every width, and the testbenches in Verilator."""

import pytest

from tests.soc.export.helpers import SMALL_MEMORY, export_core, run_axi_bench, run_testbench

pytestmark = pytest.mark.ports


@pytest.mark.parametrize(("port_bits", "tag_bits"), [(32, 128), (64, 96), (128, 64), (256, 128)])
def test_axi_widths_against_cocotbext_axi(port_bits, tag_bits, tmp_path):
    run_axi_bench(tmp_path, port_bits, rounds=2, **{"tag-bits": tag_bits})


@pytest.mark.parametrize(
    ("core", "options"), [("sm3", {}), ("memory", SMALL_MEMORY | {"bus": "axi4", "port-bits": 128})]
)
def test_testbench_passes_in_verilator(core, options, tmp_path):
    result = run_testbench(export_core(tmp_path, core, "dut", options), "verilator")
    assert result.returncode == 0 and "\nPASS\n" in result.stdout, result.stdout + result.stderr
