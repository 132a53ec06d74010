import dataclasses
import re
from types import SimpleNamespace

import pytest
from amaranth.back import verilog

from liteseal.cores.trng.oscillators import RING_LENGTHS, RingOscillators
from liteseal.soc.area import Area
from liteseal.soc.fpga import FAMILIES, find_family
from liteseal.soc.fpga.ecp5 import ECP5
from liteseal.soc.fpga.gowin import GOWIN
from liteseal.soc.fpga.xilinx7 import XILINX7
from liteseal.soc.trng import TRNG
from liteseal.support.errors import InputError


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_family_units_match_area_fields(family):
    assert list(family.units) == [field.name for field in dataclasses.fields(Area)]


def test_ecp5_carry_and_distributed_ram_count_as_luts():
    cells = {
        "LUT4": 1,
        "CCU2C": 10,
        "TRELLIS_DPR16X4": 100,
        "TRELLIS_FF": 3,
        "DP16KD": 1,
        "PDPW16KD": 1,
        "PFUMX": 9,
    }
    assert Area.from_cells(cells, ECP5) == Area(lut=621, ff=3, bram=2, dsp=0)


def test_family_is_found_by_part_number():
    assert find_family("LFE5UM5G-85F-8BG554I") is find_family("lfe5u-25f") is ECP5
    assert find_family("xc7a35ticsg324-1L") is XILINX7 and find_family("GW2AR-LV18QN88C8/I7") is GOWIN


def test_unknown_family_has_no_ring_oscillators():
    with pytest.raises(InputError, match=r"support the ECP5 .*, not xc6slx9"):
        TRNG(SimpleNamespace(device="xc6slx9"))


def test_vivado_keeps_loop_attribute_on_every_ring_net():
    design = verilog.convert(RingOscillators(XILINX7.noise.lut))
    nets = re.findall(r"((?:\s*\(\*.*\*\)\n)+)\s*wire node\d+_\d+;", design)
    assert len(nets) == sum(RING_LENGTHS)
    assert all('DONT_TOUCH = "TRUE"' in net and 'ALLOW_COMBINATORIAL_LOOPS = "TRUE"' in net for net in nets)


def test_gowin_flip_flops_get_buffer_luts():
    def create_flip_flop(source):
        return {"type": "DFFRE", "connections": {"D": [source]}}

    lut = {"type": "LUT3", "connections": {"F": [5]}}
    cells = {
        "lut": lut,
        "paired": create_flip_flop(5),
        "second": create_flip_flop(5),
        "constant": create_flip_flop("1"),
    }
    GOWIN.prepare_netlist({"cells": cells, "netnames": {"a": {"bits": [5, "0", 9]}}})
    assert [cells[name]["connections"]["D"] for name in ("paired", "second", "constant")] == [[5], [10], [11]]
    buffers = [cell for cell in cells.values() if cell["type"] == "LUT1"]
    assert [cell["connections"] for cell in buffers] == [{"I0": [5], "F": [10]}, {"I0": ["1"], "F": [11]}]
    # The last digit is the output for an input of 0.
    assert {cell["parameters"]["INIT"] for cell in buffers} == {"10"}
