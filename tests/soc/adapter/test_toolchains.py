"""A design's own `Builder.build()` gets the required settings for each toolchain automatically."""

import re
import shutil

import pytest
from litex.soc.integration.builder import Builder
from litex_boards.platforms import digilent_arty, lattice_ice40up5k_evn
from litex_boards.targets import radiona_ulx3s
from migen import Module

from liteseal.boards.catalog import resolve_target
from liteseal.boards.elaborate import elaborate_target
from liteseal.boards.targets import create_soc
from liteseal.soc import bridge
from liteseal.soc.adapter import toolchains
from liteseal.soc.system import LiteSealSoC
from liteseal.support import tools

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")]


@pytest.fixture(autouse=True)
def stubbed_core_elaboration(monkeypatch, tmp_path):
    monkeypatch.setattr(bridge.AmaranthCore, "do_finalize", Module.do_finalize)
    monkeypatch.delenv("CHIPDB", raising=False)
    monkeypatch.chdir(tmp_path)


def generate_scripts(soc, directory, **options):
    Builder(soc, output_dir=str(directory), compile_software=False).build(
        build_name="top", run=False, **options
    )
    return [(directory / "gateware" / name).read_text() for name in ("top.ys", "build_top.sh")]


def test_litex_parser_defaults_are_overridden(tmp_path):
    class SoC(LiteSealSoC, radiona_ulx3s.BaseSoC):
        pass

    soc = SoC(integrated_rom_size=0x8000)
    synthesis, shell = generate_scripts(soc, tmp_path, nowidelut=False, timingstrict=False, ignoreloops=True)
    assert "-nowidelut" in synthesis and "--timing-allow-fail" not in shell
    assert shell.split().count("--ignore-loops") == 1


def test_apicula_is_constrained_to_system_clock(tmp_path):
    synthesis, shell = generate_scripts(create_soc(resolve_target("tang-nano-20k")), tmp_path)
    assert "-nowidelut" in synthesis and "--timing-allow-fail" not in shell
    assert "--ignore-loops" in shell.split() and re.findall(r"--freq (\d+)", shell) == ["27"]


def test_unknown_family_gets_no_synthesis_options():
    options = toolchains.prepare_build(lattice_ice40up5k_evn.Platform(), 12e6, {}, strict=True)
    assert options == {"timingstrict": True}


@pytest.mark.skipif(not shutil.which("tclsh"), reason="needs tclsh")
@pytest.mark.parametrize("slack, status", [("0.1", 0), ("-0.1", 1)])
def test_vivado_drops_nextpnr_options_and_enforces_timing(slack, status, tmp_path):
    platform, options = digilent_arty.Platform(), {"nowidelut": True, "timingstrict": True, "run": False}
    assert toolchains.prepare_build(platform, 75e6, options, strict=True) == {"run": False}
    check = platform.toolchain.bitstream_commands[0].format()
    (tmp_path / "check.tcl").write_text(
        f"proc get_timing_paths {{}} {{}}\nproc get_property {{name path}} {{return {slack}}}\n{check}\n"
    )
    assert tools.run_command(["tclsh", "check.tcl"], check=False).returncode == status


@pytest.mark.parametrize(
    "toolchain, script, expected_pattern",
    [
        ("vivado", "top.tcl", r"(?s)-part xc7a100t.*misses timing.*write_bitstream"),
        (
            "openxc7",
            "build_top.sh",
            r"nextpnr-xilinx .* --ignore-loops +--chipdb \$CHIPDB/xc7a100tcsg324.bin",
        ),
    ],
)
def test_arty_project_is_self_contained(toolchain, script, expected_pattern, tmp_path):
    rom = tmp_path / "rom.bin"
    rom.write_bytes(bytes(4))
    design = elaborate_target(resolve_target("arty", toolchain=toolchain), tmp_path, "top", rom=rom)
    gateware = tmp_path / "gateware"
    assert re.search(expected_pattern, (gateware / script).read_text())
    text = "".join(path.read_text() for path in gateware.iterdir() if path.suffix in (".tcl", ".ys"))
    read_sources = re.findall(r'^read_verilog [{"]?([^\s}"]+)', text, re.MULTILINE)
    assert read_sources == design.sources and all(
        (gateware / name).is_file() for name in [*read_sources, "top.xdc"]
    )
