"""The CPU description matches the address map, the compiler and the CPU's Verilog."""

import re

import pytest
from litex.soc.cores.cpu.vexriscv.core import CPU_VARIANTS

from liteseal.soc import cpu
from liteseal.soc.address_map import CSR_BASE, HOST_BASE, HOST_BYTES, MAIN_RAM_BASE
from liteseal.soc.config import SoCConfig
from liteseal.soc.processor import DEFAULT_PROCESSOR, PROCESSORS
from liteseal.support import tools
from liteseal.support.errors import InputError
from liteseal.support.sizes import GIB
from tests.soc.test_system import create_target_soc, stubbed_core_elaboration  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


def test_devices_are_uncached_and_main_ram_is_cached():
    assert all(
        address in DEFAULT_PROCESSOR.uncached for address in (CSR_BASE, HOST_BASE, HOST_BASE + HOST_BYTES - 1)
    )
    assert DEFAULT_PROCESSOR.uncached.start >= MAIN_RAM_BASE + GIB


def test_netlist_uses_top_address_bit_for_uncached():
    assert range(1 << 31, 1 << 32) == DEFAULT_PROCESSOR.uncached
    assert (
        "isIoAccess = DBusCachedPlugin_mmuBus_rsp_physicalAddress[31];"
        in cpu.get_patched_netlist().read_text()
    )


def test_icache_flush_encoding_matches_assembler(tmp_path):
    (tmp_path / "fence.S").write_text("fence.i\n")
    tools.run_command(
        [tools.CROSS_GCC.require(), *DEFAULT_PROCESSOR.compiler_flags, "-c", "-Wa,-al=listing", "fence.S"],
        cwd=tmp_path,
    )
    word = DEFAULT_PROCESSOR.icache_flush_instruction.to_bytes(4, "little").hex().upper()
    assert word in (tmp_path / "listing").read_text()


@pytest.mark.parametrize("name", PROCESSORS)
def test_variant_matches_litex_and_patch_applies(name):
    processor = PROCESSORS[name]
    assert processor.netlist == f"{CPU_VARIANTS[name]}.v"
    verilog = cpu.get_patched_netlist(processor).read_text()
    assert ("debug_bus_cmd_valid" in verilog) == processor.debug
    assert ("MmuPlugin_satp_mode" in verilog) == processor.runs_linux
    assert ("decompressor" in verilog) == ("c" in processor.extensions)
    assert ("stageB_isAmo = 1'b0" not in verilog) == ("a" in processor.extensions)


@pytest.mark.parametrize("name", PROCESSORS)
def test_connected_ports_match_netlist(name):
    soc = create_target_soc(cpu_variant=name)
    soc.finalize()
    header = re.search(
        r"module VexRiscv \((.*?)\);", cpu.get_patched_netlist(PROCESSORS[name]).read_text(), re.S
    )
    declared = re.findall(r"(input|output)\b.*?(\w+),?$", header[1], re.M)
    assert set(soc.cpu.cpu_params) == {f"{direction[0]}_{port}" for direction, port in declared}


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"cpu_variant": "standard+debug"}, "full+debug"),
        ({"cpu_variant": "imac"}, "imac"),
        ({"config": SoCConfig(cpu="linux", accelerators=())}, "linux"),
    ],
)
def test_cpu_is_selected_by_variant_or_config(options, name):
    soc = create_target_soc(**options)
    soc.finalize()
    processor = PROCESSORS[name]
    assert soc.seal_config.processor == processor
    assert str(cpu.get_patched_netlist(processor)) in [path for path, *_ in soc.platform.sources]
    assert ("vexriscv_debug" in soc.bus.slaves) == processor.debug
    assert ("mtimer" in soc.csr.regions) == processor.runs_linux


def test_conflicting_cpu_settings_are_rejected():
    with pytest.raises(InputError, match="conflict"):
        create_target_soc(cpu_variant="imac", config=SoCConfig(cpu="linux"))


def test_imac_program_is_rejected_for_default_cpu(cli, tmp_path):
    (tmp_path / "main.c").write_text("int main(void) { return 0; }\n")
    assert cli("cc", "--cpu", "imac", "main.c", "-o", "main").returncode == 0
    assert b"compressed instructions" in cli("image", "main").stderr
    assert cli("image", "--cpu", "imac", "main").returncode == 0
    assert b"must be one of full" in cli("cc", "--cpu=lite", "main.c").stderr
