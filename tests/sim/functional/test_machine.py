import pytest

from liteseal.benchmarks import workloads
from liteseal.benchmarks.programs.functional_run import run_functional
from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.sim import functional, verilator
from liteseal.sim.runs import Ending, Run
from liteseal.soc.config import SoCConfig

pytestmark = pytest.mark.slow
SOC = SoCConfig(protection=False)

ARITHMETIC = r"""
#include <stdio.h>
#define TRY(name) __asm__(name " %0, %1, %2" : "=r"(result) : "r"(a), "r"(b)); sum = sum * 31 + result;
int main(void)
{
    static const unsigned values[] = {0, 1, 7, 33, 0x7fffffff, 0x80000000, 0xfffffff9, 0xffffffff};
    for (int i = 0; i < 64; i++) {
        unsigned a = values[i / 8], b = values[i % 8], result, sum = 0;
        TRY("mul") TRY("mulh") TRY("mulhsu") TRY("mulhu") TRY("div") TRY("divu") TRY("rem") TRY("remu")
        TRY("sll") TRY("srl") TRY("sra") TRY("slt") TRY("sltu") TRY("sub")
        printf("%x\n", sum);
    }
    return *(volatile int *)4;
}
"""


def compile_source(tmp_path, source):
    (tmp_path / "a.c").write_text(source)
    return compile_program(["a.c"], cwd=tmp_path)


@pytest.mark.parametrize("name", workloads.NAMES)
def test_workload_output_is_correct(name):
    workload = workloads.build_workload(name)
    functional_run = run_functional(workload, SOC, None)
    assert workload.find_mismatch(functional_run.result, functional_run.written) is None


def test_arithmetic_edge_cases_and_trap_match_rtl(tmp_path):
    run = Run(
        compile_source(tmp_path, ARITHMETIC.replace("    return *", "    fflush(stdout);\n    return *"))
    )
    actual, rtl = functional.run(SOC, run), verilator.run(SOC, run)
    assert (actual.stdout, actual.exit, actual.trap.pc) == (rtl.stdout, rtl.exit, rtl.trap.pc)
    assert len(set(actual.stdout.split())) > 50
    assert actual.instructions == rtl.instructions
    assert actual.cycles == pytest.approx(rtl.total_cycles, rel=0.3)


def test_stops_at_limit_missing_stdin_and_unsupported_device(tmp_path):
    source = """#include <liteseal.h>
    #include <stdio.h>
    int main(int argc, char **argv) { while (argc > 1); return getchar() + CSR(CSR_TRNG_STATUS); }"""
    elf = compile_source(tmp_path, source)
    endless = functional.run(SOC, Run(elf, args=("loop",), max_cycles=1000))
    assert (endless.ending, endless.instructions) == (Ending.LIMIT, 1000)
    with pytest.raises(functional.StdinRequiredError):
        functional.run(SOC, Run(elf, stdin=None))
    with pytest.raises(functional.UnsupportedDeviceError):
        functional.run(SOC, Run(elf))
