"""Attestation, the hand-over and the reset record on the RTL. See also tests/firmware/boot/."""

import struct

import pytest

from liteseal.firmware.boot.identity import derive_device_key, verify_evidence
from liteseal.firmware.boot.manifest import Manifest
from liteseal.firmware.toolchain.program import Program
from liteseal.soc.address_map import SRAM_BASE, SRAM_BYTES
from tests.boot_keys import DEVICE_SECRET, create_owner, write_keys
from tests.firmware.boot.host import open_host_board
from tests.firmware.boot.images import build_signed_image
from tests.sim.helpers import compile_source
from tests.sim.verilator.test_flash_boot import boot_image, build_payload, redirect_entry

pytestmark = pytest.mark.boot

ATTESTING_SOURCE = """#include <liteseal/attestation.h>
#include <unistd.h>
int main(void) {
    static char evidence[LITESEAL_EVIDENCE_MAX_BYTES];
    size_t length;
    int status = liteseal_create_attestation("challenge", 9, evidence, sizeof evidence, &length);
    write(1, evidence, length);
    return status != 0;
}"""
# Runs in place of the start-up code, with its stack in DRAM. It prints each non-zero word of SRAM with its
# address, and then the OR of the record's secret words and of the SM2 core's result.
DUMP_SOURCE = f"""
static void send(int character) {{
    while (CSR(CSR_UART_TXFULL)) {{}}
    CSR(CSR_UART_RXTX) = character;
}}
static void send_word(uint32_t word) {{
    for (int shift = 28; shift >= 0; shift -= 4) send("0123456789abcdef"[word >> shift & 15]);
    send(' ');
}}
static void __attribute__((used)) dump(void) {{
    uint32_t residue = 0;
    for (uint32_t address = {SRAM_BASE}; address < {SRAM_BASE + SRAM_BYTES}; address += 4) {{
        uint32_t word = *(volatile uint32_t *)address;
        if (word) send_word(address), send_word(word);
    }}
    for (int index = 256; index < 268; index++) {{
        CSR(CSR_BOOT_RECORD_INDEX) = index;
        residue |= CSR(CSR_BOOT_RECORD_WORD) | CSR(CSR_BOOT_RECORD_WORD) | CSR(CSR_SM2_RESULT);
    }}
    send_word(residue);
    for (const char *text = "\\n[exit 0]\\n"; *text; text++) send(*text);
    for (;;) {{}}
}}
__asm__(".text\\n.option norelax\\n.globl snoop\\nsnoop:\\n"
        "la gp, __global_pointer$\\nla sp, _end + 4096\\nj dump");
int main(void) {{ return 9; }}"""
# The first run installs argv[1], which hangs until its deadline. The second reports that.
RECOVERY_SOURCE = """#include <liteseal/update.h>
#include <fcntl.h>
#include <unistd.h>
int main(int argc, char **argv) {
    static char piece[1000];
    liteseal_update update;
    uint32_t version;
    if (liteseal_get_failed_update(&version))
        return 10 * version + liteseal_get_reset_cause() + 100 * liteseal_get_reset_violation(NULL);
    if (liteseal_get_reset_cause() != LITESEAL_RESET_POWER_ON) return 1;
    int file = open(argv[1], O_RDONLY);
    liteseal_update_begin(&update);
    for (int length; (length = read(file, piece, sizeof piece)) > 0;)
        liteseal_update_write(&update, piece, length);
    if (liteseal_update_finish(&update) == LITESEAL_BOOT_OK) liteseal_reboot();
    return 2;
}"""
JUMP_TO_SELF = struct.pack("<I", 0x6F)


def test_evidence_verifies_and_needs_secret():
    image = build_signed_image(build_payload(ATTESTING_SOURCE), version=3)
    result = boot_image(image, create_owner(device_secret=DEVICE_SECRET))
    attested = verify_evidence(result.stdout.decode(), derive_device_key(DEVICE_SECRET).public, b"challenge")
    assert (attested.digest, attested.version) == (Manifest.from_bytes(image).payload_digest, 3)
    result = boot_image(image)
    assert (result.exit, result.stdout) == (1, b"")


def test_only_handover_remains_in_sram():
    program = Program.read(compile_source(DUMP_SOURCE))
    image = build_signed_image(redirect_entry(program, "snoop"))
    owner = create_owner(device_secret=DEVICE_SECRET)
    with open_host_board(owner) as board:
        board.load(image)
        assert board.boot().started
        expected_words = enumerate(struct.unpack("<192I", board.get_handover()))
    *pairs, residue = (int(word, 16) for word in boot_image(image, owner).stdout.split())
    start = SRAM_BASE + SRAM_BYTES - 1536
    assert pairs == [value for index, word in expected_words if word for value in (start + 4 * index, word)]
    assert residue == 0


def test_hung_update_is_reported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "next.bin").write_bytes(build_signed_image(JUMP_TO_SELF, version=4, trial_ms=1))
    image = build_signed_image(build_payload(RECOVERY_SOURCE, "next.bin", files=["next.bin"]), version=1)
    assert boot_image(image).exit == 43


def test_flash_state_keeps_minimum_version(cli, tmp_path):
    options = ("--trust", write_keys(tmp_path).public, "--flash-size", "2M", "--flash-state", "chip")
    payload = build_payload("int main(void) { return 3; }")
    for version, status in ((5, 3), (4, 126), (5, 3)):
        (tmp_path / "image.bin").write_bytes(build_signed_image(payload, version=version))
        assert cli("run", "--flash", "image.bin", *options).returncode == status
