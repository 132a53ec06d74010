"""The AXI4 export against cocotbext-axi. test_axi_widths.py runs more rounds, on every width."""

import pytest

from tests.soc.export.helpers import run_axi_bench

pytestmark = pytest.mark.slow


def test_axi_bursts_errors_and_malicious_controller(tmp_path):
    run_axi_bench(tmp_path, 256, rounds=1)
