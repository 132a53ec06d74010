"""Data from the DRAM pins may be metastable, so only a register may depend on it."""

import json

import pytest

from liteseal.cores.memory.path import MemoryPath
from liteseal.cores.verilog import generate_verilog_file
from liteseal.sim.soak.campaign import CAMPAIGN_DESIGNS
from liteseal.soc.fpga.family import YOSYS
from liteseal.support import tools

pytestmark = pytest.mark.slow

# Follows the read data forwards through logic, and stops at flip-flops and memories.
_SCRIPT = (
    "hierarchy -top core; proc; flatten; opt_clean; select -set reached i:dram__rdata__data %coe* %co1; "
    "tee -q -o reached.txt select -list @reached %co1:+[Q] w:* %i; "
    "tee -q -o wires.txt select -list w:*; "
    "json -o ports.json @reached t:$memwr* %i"
)
_ISOLATED_SUBMODULES = ("gcm", "cache.data_array", "gate", "lock")


def test_dram_read_data_is_sampled_once(tmp_path):
    verilog = generate_verilog_file(MemoryPath(CAMPAIGN_DESIGNS[True]), "core")
    (tmp_path / "core.v").write_bytes(verilog.read_bytes())
    tools.run_command([YOSYS.require(), "-q", "-p", _SCRIPT, "core.v"], cwd=tmp_path)

    cells = json.loads((tmp_path / "ports.json").read_text())["modules"]["core"]["cells"].values()
    assert {cell["parameters"]["MEMID"].lstrip("\\") for cell in cells} == {
        "backend.line_fetcher.buffer.rows",
        "backend.tree_fetcher.buffer.rows",
    }
    reached = (tmp_path / "reached.txt").read_text().split()
    assert any("backend.port." in name for name in reached)
    wires = (tmp_path / "wires.txt").read_text().split()
    for submodule in _ISOLATED_SUBMODULES:
        assert any(f"{submodule}." in name for name in wires), f"no wire found in submodule {submodule}"
        assert not [name for name in reached if submodule in name]
