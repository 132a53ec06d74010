"""The TRNG from C, on the simulated SoC."""

import pytest

from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.sim import verilator
from liteseal.sim.runs import Run
from liteseal.soc.config import SoCConfig
from tests.cores.trng.test_generator import compute_cbc_mac
from tests.sim.helpers import UNPROTECTED, run_source

pytestmark = pytest.mark.variants

ASSESSMENT_CONFIG = SoCConfig(assessment=True, accelerators=())
PROGRAM = r"""
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <liteseal/trng.h>

int main(void)
{
    unsigned char bytes[257] = {0};
    uint32_t raw[LITESEAL_TRNG_RAW_WORDS];
    assert(getentropy(bytes, 257) == -1 && errno == EIO);
    assert(getentropy(bytes + 1, 47) == 0 && !bytes[0] && !bytes[48]);
    assert(liteseal_trng_capture(raw) == 0);
    fwrite(bytes + 1, 1, 47, stdout);
    fwrite(raw, 1, sizeof raw, stdout);
    return 0;
}
"""


def test_getentropy_is_seeded_and_independent_of_key(tmp_path):
    (tmp_path / "draw.c").write_text(PROGRAM)
    elf = compile_program([tmp_path / "draw.c"])
    first, repeated, other = (verilator.run(SoCConfig(), Run(elf=elf, seed=seed)) for seed in (1, 1, 2))
    assert first.exit == 0 and len(first.stdout) == 47 + 128
    assert first.stdout == repeated.stdout != other.stdout

    words = [first.stdout[offset : offset + 4] for offset in (*range(0, 44, 4), *range(47, 175, 4))]
    assert len(set(words)) == len(words)
    assert 450 < int.from_bytes(first.stdout[47:], "little").bit_count() < 574
    (key,) = first.keys
    assert not any(key[offset : offset + 4] in first.stdout for offset in range(0, 16, 4))


def test_assessment_build_exposes_key_window():
    source = """#include <assert.h>
    #include <errno.h>
    #include <liteseal/trng.h>
    int main(int argc, char **argv) {
        uint32_t words[LITESEAL_TRNG_RAW_WORDS];
        if (argc > 1) assert(liteseal_trng_capture(words) == 0);
        else if (liteseal_trng_key_window(words) != 0) return errno == ENODATA ? 3 : 4;
        assert(liteseal_trng_key_window(words) == -1 && errno == ENODATA);
        fwrite(words, 1, sizeof words, stdout);
    }"""
    ordinary, assessed, captured = (
        run_source(source),
        run_source(source, ASSESSMENT_CONFIG),
        run_source(source, ASSESSMENT_CONFIG, args=("1",)),
    )
    assert (ordinary.exit, assessed.exit, captured.exit) == (3, 0, 0)
    assert compute_cbc_mac(assessed.stdout) == ordinary.keys[0] != assessed.keys[0]
    assert captured.stdout != assessed.stdout


def test_stuck_rings_raise_jitter_alarm_and_are_identifiable():
    """The simulator holds ring 0 high, and the others low."""
    source = """#include <errno.h>
    #include <liteseal/trng.h>
    int main(void) {
        uint32_t words[LITESEAL_TRNG_RAW_WORDS], high = 0;
        for (unsigned ring = 0; liteseal_trng_capture_ring(ring, words) == 0; ring++)
            high |= words[7] & 1u << ring;
        uint32_t alarms = CSR_TRNG_STATUS_ALARM | CSR_TRNG_STATUS_JITTER;
        printf("%lx %d %d", high, errno == EINVAL, CSR(CSR_TRNG_STATUS) == alarms);
    }"""
    assert run_source(source, UNPROTECTED, noise_ones=1).stdout == b"1 1 1"
