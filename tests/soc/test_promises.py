"""The security promises on the whole SoC. tests/attacks covers accesses to a tampered line."""

import json

import pytest
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from liteseal.firmware.toolchain.program import Program
from liteseal.sim.runs import Ending
from liteseal.soc.address_map import CSR_BASE, CSR_PAGE_BYTES, CSR_PAGES
from liteseal.soc.config import MAIN_RAM_BASE
from tests.sim.helpers import EXAMPLES, PROTECTED, UNPROTECTED, compile_source, run_source

pytestmark = pytest.mark.slow

SECRET = b"the quick brown fox jumps over the lazy dog, twice or thrice...."
STORE_SECRET_PROGRAM = """
char secret[64] LITESEAL_LINE;
int main(int argc, char **argv) { memcpy(secret, argv[1], 64); return 0; }
"""


def run_and_dump(directory, source, config=PROTECTED, **options):
    result = run_source(source, config, dump=directory, **options)
    assert result.exit == 0
    return result, json.loads((directory / "lines.json").read_text()), (directory / "dram.bin").read_bytes()


def open_dump_lines(description, dram):
    cipher = AESGCM(bytes.fromhex(description["key"]))

    def open_line(line):
        data, tag = line["data_offset"], line["tag_offset"]
        return cipher.decrypt(
            bytes.fromhex(line["nonce"]), dram[data : data + 64] + dram[tag : tag + 16], None
        )

    return {line["address"]: open_line(line) for line in description["lines"]}


def test_dump_decrypts_and_contains_no_plaintext(tmp_path):
    _, description, dram = run_and_dump(tmp_path, STORE_SECRET_PROGRAM, args=(SECRET.decode(),))
    program, lines = Program.read(compile_source(STORE_SECRET_PROGRAM)), open_dump_lines(description, dram)
    assert lines[program.find_symbol("secret").address] == SECRET
    assert lines[MAIN_RAM_BASE] == program.segments[0].data[:64]

    blocks = {dram[start : start + 16] for start in range(0, len(dram), 16)}
    plain = {line[start : start + 16] for line in lines.values() for start in range(0, 64, 16)} - {bytes(16)}
    assert len(plain) > 100 and not plain & blocks
    assert SECRET[:8] not in dram and bytes.fromhex(description["key"]) not in dram

    with pytest.raises(InvalidTag):
        open_dump_lines(description, bytes([dram[0] ^ 1]) + dram[1:])


def test_unprotected_dump_is_plaintext(tmp_path):
    _, description, dram = run_and_dump(tmp_path, STORE_SECRET_PROGRAM, UNPROTECTED, args=(SECRET.decode(),))
    offset = Program.read(compile_source(STORE_SECRET_PROGRAM)).find_symbol("secret").address - MAIN_RAM_BASE
    assert dram[offset : offset + 64] == SECRET
    assert (len(dram), description["key"], description["lines"]) == (UNPROTECTED.dram_bytes, None, [])


def test_key_is_deterministic_only_with_seed():
    keys = [run_source("int main(void) { return 0; }", seed=seed).keys[0] for seed in (7, 7, 8, None, None)]
    assert keys[0] == keys[1] and len(set(keys)) == 4


def test_no_csr_exposes_key_or_disables_protection(tmp_path):
    pages = CSR_PAGES["sdram"] + 1
    source = f"""
    char secret[64] LITESEAL_LINE;
    int main(int argc, char **argv) {{
        for (uint32_t offset = 0; offset < {CSR_PAGE_BYTES}; offset += 4)
            CSR(CSR_SEAL_BASE + offset) = 0, CSR(CSR_SEAL_BASE + offset) = ~0u;
        static uint32_t seen[{pages}][32];
        for (int page = 0; page < {pages}; page++)
            for (int word = 0; word < 32; word++)
                seen[page][word] = CSR({CSR_BASE}u + page * {CSR_PAGE_BYTES} + 4 * word);
        fwrite(seen, sizeof seen, 1, stdout);
        memcpy(secret, argv[1], 64);
        return !liteseal_protected();
    }}"""
    result, description, dram = run_and_dump(tmp_path, source, args=(SECRET.decode(),))
    key = result.keys[0]
    assert key == run_source("int main(void) { return 0; }").keys[0]
    words = {result.stdout[start : start + 4] for start in range(0, len(result.stdout), 4)}
    assert len(words) > 5
    assert not words & {key[start : start + 4][::order] for start in range(0, 16, 4) for order in (1, -1)}
    assert SECRET in open_dump_lines(description, dram).values() and SECRET[:8] not in dram


def test_software_reset_rekeys_and_clears_memory():
    result = run_source("""
    int main(void) {
        volatile uint32_t *unused = (uint32_t *)(LITESEAL_RAM_BASE + (8 << 20));
        if (liteseal_boots() > 1)
            return *unused;
        *unused = 42;
        liteseal_flush();
        CSR(CSR_CTRL_RESET) = CSR_CTRL_RESET_SOC_RST;
        for (;;);
    }""")
    assert (result.ending, result.exit) == (Ending.EXIT, 0)
    assert len(set(result.keys)) == 2 and all(map(any, result.keys))


@pytest.mark.parametrize("ones", [0, 1, 0.95])
def test_entropy_failure_keeps_memory_disabled(ones):
    result = run_source('int main(void) { puts("running"); }', noise_ones=ones)
    assert result.exit != 0 and result.keys == (bytes(16),)
    assert (
        b"protected memory stays closed" in result.stdout + result.stderr and b"running" not in result.stdout
    )


@pytest.mark.parametrize(
    "address",
    [
        0,
        0x2000_0000,
        MAIN_RAM_BASE + PROTECTED.layout.data_bytes,
        MAIN_RAM_BASE + PROTECTED.layout.tags_offset,
    ],
)
@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("return *(volatile int *)address;", 5),
        ("((void (*)(void))address)();", 1),
        ("*(volatile char *)address = 1;", 7),
    ],
)
def test_unmapped_access_traps_without_lock(address, statement, cause):
    source = f"""#include <stdlib.h>
    int main(int argc, char **argv) {{
        uintptr_t address = strtoul(argv[1], NULL, 0);
        {statement}
        for (;;);
    }}"""
    result = run_source(source, args=(str(address),), max_cycles=20_000)
    assert (result.ending, result.violation) == (Ending.TRAP, None)
    assert (result.trap.cause, result.trap.value) == (cause, address)
    if cause != 1:
        assert Program.read(compile_source(source)).describe_address(result.trap.pc).endswith("test.c:4")


def test_program_uses_20_mib():
    step = 8192 + 64
    result = run_source(EXAMPLES / "large_memory.c", args=(str(step),), max_cycles=10_000_000)
    assert result.stdout == b"%d words right, 0 wrong\n" % len(range(0, 20 << 20, step))
    assert result.counters["timestamp_misses"] > 4000


def test_minor_counter_overflows_in_40_000_write_backs(tmp_path):
    source = EXAMPLES / "counter_overflow.c"
    result, description, dram = run_and_dump(tmp_path, source, max_cycles=20_000_000)
    assert result.stdout == b"count 40000, neighbour 12345\n"
    address = Program.read(compile_source(source)).find_symbol("rows").address
    (timestamp,) = (int(line["nonce"][8:], 16) for line in description["lines"] if line["address"] == address)
    # Minor 0 is reserved, so each major counter value covers one write fewer.
    overflows = 40_000 // (2**PROTECTED.minor_bits - 1)
    assert timestamp == 40_000 + overflows
    assert result.counters["overflows"] == overflows
    assert open_dump_lines(description, dram)[address][:4] == (40_000).to_bytes(4, "little")
