"""Every board elaborates, with real oscillators and without simulation-only logic."""

import json
import re

import pytest

from liteseal.boards.catalog import BOARDS, resolve_target
from liteseal.boards.elaborate import elaborate_target
from liteseal.boards.netlist import Netlist
from liteseal.cores.trng.oscillators import RING_LENGTHS
from liteseal.cores.verilog import generate_verilog_file
from liteseal.soc.address_map import get_csr_page_address
from liteseal.soc.area import Area
from liteseal.soc.fpga import FAMILIES
from liteseal.soc.fpga.family import YOSYS
from liteseal.support import tools

pytestmark = pytest.mark.variants


@pytest.mark.parametrize("board", BOARDS)
def test_board_elaborates(board, tmp_path):
    target = resolve_target(board)
    rom = tmp_path / "rom.bin"
    rom.write_bytes(bytes(4))
    design = elaborate_target(target, tmp_path, "top", rom=rom)

    registers = json.loads((tmp_path / "csr.json").read_text())
    assert registers["memories"]["main_ram"]["size"] == target.config.layout.data_bytes
    assert "host" not in registers["memories"]
    for page in ("seal", "trng", "uart", *target.config.accelerators):
        assert registers["csr_bases"][page] == get_csr_page_address(page)
    if target.device.family.router:
        assert {"--ignore-loops", "--timing-allow-fail"} <= set(design.nextpnr_options)
        assert not {"--seed", "--freq"} & set(design.nextpnr_options)

    verilog = "".join((tmp_path / "gateware" / name).read_text() for name in design.sources)
    assert re.search(r"^liteseal_oscillators \w+\(", verilog, re.MULTILINE)
    assert "gated0_clk" not in verilog
    (ports,) = re.findall(r"^module liteseal_memory\((.*?)\);", verilog, re.MULTILINE | re.DOTALL)
    assert "entropy" in ports and not re.search("key|root|contents", ports), "the simulator's taps"


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_rings_survive_synthesis_and_broken_ring_is_detected(family, tmp_path):
    (tmp_path / "rings.v").write_text(
        generate_verilog_file(family.noise.create_component(), "rings").read_text()
    )
    script = f"{family.synthesis} -top rings; write_json rings.json"
    tools.run_command([YOSYS.require(), "-p", script, "rings.v"], cwd=tmp_path)
    path = tmp_path / "rings.json"
    assert Netlist(path, "rings", family).find_ring_lengths() == sorted(RING_LENGTHS)
    assert Netlist(path, "rings", family).compute_area() == Area(lut=sum(RING_LENGTHS), ff=32, bram=0, dsp=0)
    assert len(RING_LENGTHS) == 32 and all(length % 2 for length in RING_LENGTHS)

    netlist = json.loads(path.read_text())
    netlist["modules"]["rings"]["cells"]["ring5_1"]["connections"][family.noise.lut.inputs[0]] = ["0"]
    path.write_text(json.dumps(netlist))
    assert len(Netlist(path, "rings", family).find_ring_lengths()) == 31
