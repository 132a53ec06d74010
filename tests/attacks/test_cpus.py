"""The Precise and Fail-stop tests on each non-default CPU. Each needs a model: run `make test-cpus`."""

import dataclasses
from pathlib import Path

import pytest

from liteseal.attacks.victim import get_program
from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.sim.runs import Violation
from liteseal.soc.config import SoCConfig
from liteseal.soc.processor import DEFAULT_PROCESSOR, PROCESSORS
from tests.attacks import test_precise
from tests.attacks.helpers import build_victim, make_step, run_attack
from tests.attacks.test_precise import *  # noqa: F403
from tests.attacks.test_precise import FETCH_FAULT, LOAD_FAULT, S2, SENTINEL
from tests.sim.helpers import EXAMPLES

pytestmark = pytest.mark.cpus

STORE_FAULT = 7


@pytest.fixture(
    scope="module", autouse=True, params=[name for name in PROCESSORS if name != DEFAULT_PROCESSOR.variant]
)
def config(request):
    cpu_config = SoCConfig(cpu=request.param, accelerators=())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(test_precise, "PROTECTED", cpu_config)
        yield cpu_config


def run_tampered_access(config, kind, target):
    """Runs access `kind` on the tampered `target`. Returns the result and the symbol addresses."""
    elf = compile_program(["variants.c"], config.processor.program_flags, cwd=Path(__file__).parent)
    workload = dataclasses.replace(build_victim("variants", kind), elf=elf.read_bytes())
    scenario_run = run_attack(config, workload, make_step(1, "spoof", f"{target}+32", xor="5aa5c33c" * 4))
    return scenario_run.tampered.result, {
        symbol.name: symbol.address for symbol in get_program(workload).symbols
    }


def require_extension(config, extensions, letter):
    if letter not in extensions:
        pytest.skip(f"{config.cpu} lacks these instructions")


def test_source_is_compiled_for_cpu(config, cli, tmp_path):
    source = tmp_path / "isa.c"
    source.write_text(
        "int main(void) {\n    int status = 0;\n#ifdef __riscv_compressed\n    status += 1;\n#endif\n"
        "#ifdef __riscv_atomic\n    __atomic_fetch_add(&status, 2, __ATOMIC_SEQ_CST);\n#endif\n"
        "    return status;\n}\n"
    )
    options = ("--cpu", config.cpu, "--accelerators", "none")
    extensions = config.processor.extensions
    assert cli("run", *options, source).returncode == ("c" in extensions) + 2 * ("a" in extensions)
    assert cli("run", *options, EXAMPLES / "hello.c").stdout.startswith(b"Hello")


@pytest.mark.parametrize(("kind", "pc_offset", "fault_offset"), [("halfword", 6, 6), ("straddler", -2, 0)])
def test_unaligned_fetch_traps_precisely(config, kind, pc_offset, fault_offset):
    require_extension(config, config.processor.extensions, "c")
    result, symbols = run_tampered_access(config, kind, "code")
    code, trap = symbols["code"], result.trap
    assert (trap.cause, trap.pc, trap.value) == (FETCH_FAULT, code + pc_offset, code + fault_offset)
    assert (trap.registers[S2], result.violation) == (SENTINEL, Violation(code, "fetch", "mismatch"))


@pytest.mark.parametrize(("kind", "cause"), [("lr", LOAD_FAULT), ("amo", STORE_FAULT)])
def test_atomic_instruction_traps_precisely(config, kind, cause):
    processor = config.processor
    require_extension(
        config, processor.extensions + (processor.partial_extensions if kind == "lr" else ""), "a"
    )
    result, symbols = run_tampered_access(config, kind, "line")
    trap = result.trap
    assert (trap.cause, trap.pc, trap.value) == (cause, symbols[f"the_{kind}"], symbols["line"])
    assert (trap.registers[S2], result.violation.address) == (SENTINEL, symbols["line"])
