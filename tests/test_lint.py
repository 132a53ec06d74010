"""The import rule that keeps LiteX's internals behind liteseal.soc.adapter."""

import runpy
from pathlib import Path

import pytest

find_import_violation = runpy.run_path(str(Path(__file__).parent.parent / ".ci/lint.py"))[
    "find_import_violation"
]


@pytest.mark.parametrize(
    "name",
    [
        "litex",
        "litex.gen.fhdl",
        "litex.gen.fhdl.verilog.convert",
        "litex.soc.cores.cpu",
        "litex.soc.cores.cpu.vexriscv.VexRiscv",
        "litex.soc.integration.builder.Builder",
        "litedram.core.crossbar.LiteDRAMCrossbar",
        "migen.fhdl.tools.list_targets",
    ],
)
def test_only_adapter_may_import_litex_internals(name):
    assert "liteseal.soc.adapter" in find_import_violation(Path("soc/system.py"), name)
    assert "liteseal.soc.adapter" in find_import_violation(Path("boards/flow.py"), name)
    assert find_import_violation(Path("soc/adapter/hooks.py"), name) is None


@pytest.mark.parametrize("name", ["migen.Signal", "litex.gen.LiteXModule", "litex.soc.interconnect.wishbone"])
def test_public_litex_api_is_allowed_in_soc_but_not_in_cores(name):
    assert find_import_violation(Path("soc/system.py"), name) is None
    for path in ("cores/sm3/core.py", "soc/processor.py", "soc/fpga/ecp5.py"):
        assert find_import_violation(Path(path), name)
