"""LiteDRAM's DMA reader and BIST, and LiteX's frame buffer, unmodified on the full SoC."""

import pytest

from liteseal.benchmarks.ports import study
from liteseal.benchmarks.ports.study import REGION_ADDRESSES, DisplayMode
from liteseal.sim.runs import Ending
from liteseal.soc.config import MAIN_RAM_BASE
from tests.benchmarks.ports.runner import run_source

pytestmark = pytest.mark.variants

START_DMA = """
static void start_dma(const volatile void *from, uint32_t words) {
    CSR(ADDER_DMA_ENABLE) = 0;
    CSR(ADDER_DMA_BASE) = (uint32_t)from;
    CSR(ADDER_DMA_LENGTH) = 4 * words;
    CSR(ADDER_DMA_ENABLE) = 1;
}
"""


@pytest.mark.parametrize("region", REGION_ADDRESSES)
def test_dma_is_coherent_with_cpu_writes(region):
    source = """
    int main(int argc, char **argv) {
        volatile uint32_t *words = (uint32_t *)strtoul(argv[argc - 1], NULL, 0);
        for (uint32_t round = 1; round <= 4; round++) {
            uint32_t before = CSR(ADDER_SUM);
            words[0] = words[1] = 0x10001 * round;
            start_dma(words, 2);
            while (CSR(ADDER_WORDS) != 2 * round);
            printf("%lx ", CSR(ADDER_SUM) - before);
        }
    }"""
    assert run_source(START_DMA + source, REGION_ADDRESSES[region]).stdout == b"20002 40004 60006 80008 "


def test_bist_on_protected_memory(tmp_path):
    source = """
    #define TEST(core) CSR(core##_RESET) = 1, CSR(core##_BASE) = 4 << 20, CSR(core##_END) = 5 << 20, \\
        CSR(core##_LENGTH) = 32 << 10, CSR(core##_START) = 1; while (!CSR(core##_DONE))
    int main(void) {
        volatile uint16_t *tested = (uint16_t *)(LITESEAL_RAM_BASE + (4 << 20));
        TEST(SDRAM_GENERATOR);
        TEST(SDRAM_CHECKER);
        printf("%lu errors, word %u", CSR(SDRAM_CHECKER_ERRORS), tested[12345]);
        tested[777] = 0;
        TEST(SDRAM_CHECKER);
        printf(", then %lu", CSR(SDRAM_CHECKER_ERRORS));
    }"""
    assert run_source(source, dump=tmp_path).stdout == b"0 errors, word 12345, then 1"
    plaintext_pattern = b"".join(number.to_bytes(2, "little") for number in range(100, 108))
    assert plaintext_pattern not in (tmp_path / "dram.bin").read_bytes()


def test_dma_stops_before_tampered_line():
    source = """
    LITESEAL_ONCHIP static void report(const struct liteseal_violation *v, const struct liteseal_trap *t) {
        (void)v, (void)t;
        liteseal_print_hex(CSR(ADDER_WORDS));
        liteseal_print_hex(CSR(ADDER_SUM));
        liteseal_print_hex(CSR(DRAM_PORTS_STOPPED));
    }
    int main(void) {
        volatile uint32_t *words = (uint32_t *)(LITESEAL_RAM_BASE + (4 << 20));
        for (int i = 0; i < 64; i++) words[i] = 3;
        liteseal_on_violation(report);
        liteseal_flush();
        liteseal_mark_at(1, &words[32]);
        start_dma(words, 64);
        for (;;);
    }"""
    result = run_source(START_DMA + source, tamper=True)
    assert (result.ending, result.violation.address) == (Ending.VIOLATION, MAIN_RAM_BASE + (4 << 20) + 128)
    digits = result.stdout.replace(b"0x", b"")
    assert [int(digits[offset : offset + 8], 16) for offset in (0, 8, 16)] == [32, 96, 0b11111]


@pytest.mark.parametrize(
    ("region", "mode"), [("window", DisplayMode(640, 480, 16)), ("protected", DisplayMode(320, 240, 16))]
)
def test_no_underrun_under_cache_misses(region, mode):
    result = study.measure_display(mode, region, "lookup", frames=1)
    assert (result.underruns, result.checksum_matches) == (0, True)


def test_underrun_is_detected():
    assert study.measure_display(DisplayMode(640, 480, 32), "protected", "idle").underruns
