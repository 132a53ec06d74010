"""The synthesis form is Amaranth's own Verilog, and the simulation form is an equivalent circuit."""

import os
import re
from unittest import mock

import pytest
from amaranth import Cat, Module
from amaranth.back import verilog
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.verilog import (
    convert_to_rtlil,
    generate_verilog_file,
    write_simulation_verilog,
    write_synthesis_verilog,
)
from liteseal.soc.config import SoCConfig
from liteseal.soc.export import CORES, export_files
from tests.cores.equivalence import is_equivalent
from tests.cores.test_gating import NestedCounters

SMALL_CONFIG = SoCConfig(lanes=1, digit_bits=8)


class CornerCases(wiring.Component):
    """The constructs that the simulation form handles specially."""

    word: In(16)
    masked: Out(16)
    all_of_none: Out(1)
    halves: Out(16)

    def elaborate(self, platform):
        m = Module()
        m.d.comb += [self.masked.eq(self.word & 0x5555), self.all_of_none.eq(Cat().all())]
        with m.If(self.word[0]):
            m.d.sync += self.halves[:8].eq(self.word[8:])
        # This must read the lower half's value from before the clock edge.
        with m.If(self.word[1]):
            m.d.sync += self.halves[8:].eq(self.halves[:8])
        return m


def write_both_forms(core):
    """Write the gated-clock netlist of `core` with Amaranth's Yosys script and with that for Verilator."""
    netlist = convert_to_rtlil(core, "core", gated_clocks=True)
    return write_synthesis_verilog(netlist, "core"), write_simulation_verilog(netlist, "core")


def convert_with_amaranth(core, name):
    # Amaranth would prefer a Yosys on PATH, whose version appears in the output.
    with mock.patch.dict(os.environ, AMARANTH_USE_YOSYS="builtin"):
        return verilog.convert(core, name, emit_src=False, strip_internal_attrs=True)


@pytest.mark.parametrize("core", [CornerCases, NestedCounters])
def test_synthesis_form_matches_amaranth_output(core):
    assert generate_verilog_file(core(), "core").read_text() == convert_with_amaranth(core(), "core")


def test_export_contains_amaranth_output():
    assert (
        convert_with_amaranth(CORES["sm3"](SMALL_CONFIG, 1), "liteseal_sm3").strip()
        in export_files("sm3", SMALL_CONFIG)["liteseal_sm3.v"]
    )


def test_simulation_form_keeps_masks_and_empty_and():
    text = generate_verilog_file(CornerCases(), "corners", gated_clocks=True).read_text()
    assert re.search(r"masked = word & \d+'h5555;", text)
    assert "all_of_none = 1'h1;" in text


def test_simulation_form_has_no_next_state_blocks():
    text = generate_verilog_file(NestedCounters(), "core", gated_clocks=True).read_text()
    assert "always @(posedge gated" in text
    assert "always @*" not in text


@pytest.mark.formal
@pytest.mark.parametrize("core", [CornerCases, NestedCounters])
def test_corner_cases_equivalent_in_simulation_form(core, tmp_path):
    assert is_equivalent(*write_both_forms(core()), tmp_path)


@pytest.mark.formal
@pytest.mark.parametrize("name", ["memory", "trng", "sm3", "sm4", "ascon"])
def test_core_equivalent_in_simulation_form(name, tmp_path):
    assert is_equivalent(*write_both_forms(CORES[name](SMALL_CONFIG, 1)), tmp_path)


@pytest.mark.formal
@pytest.mark.parametrize(
    "core, original, mutation",
    [
        (CornerCases, "halves[7:0] <= ", "halves[7:0] = "),
        (CornerCases, "halves[15:8] <= ", "halves[14:7] <= "),
        (CornerCases, "all_of_none = 1'h1", "all_of_none = 1'h0"),
        (NestedCounters, "posedge gated1_clk", "posedge gated1_rst"),
    ],
    ids=["blocking assignment", "wrong bits", "wrong constant", "wrong clock"],
)
def test_proof_detects_faulty_rewrite(core, original, mutation, tmp_path):
    plain, rewritten = write_both_forms(core())
    assert original in rewritten.read_text()
    faulty = tmp_path / "faulty.v"
    faulty.write_text(rewritten.read_text().replace(original, mutation))
    assert not is_equivalent(plain, faulty, tmp_path)
