"""Resets after a violation or a crash, on the RTL with flash boot."""

import re
import struct

import pytest

from liteseal.firmware.toolchain.program import Program
from tests.firmware.boot.images import build_signed_image
from tests.sim.helpers import compile_source
from tests.sim.verilator.test_attestation import RECOVERY_SOURCE
from tests.sim.verilator.test_flash_boot import boot_image, build_payload

pytestmark = pytest.mark.boot

# Boot 1 reboots from its violation handler. Boot 2 prints the record and reboots. Boot 3 finds no record.
REBOOTING_SOURCE = """#include <liteseal/tamper.h>
#include <liteseal/update.h>
LITESEAL_LINE volatile int balance = 1;
static LITESEAL_ONCHIP void
reboot(const struct liteseal_violation *violation, const struct liteseal_trap *trap) {
    liteseal_reboot();
}
int main(void) {
    struct liteseal_violation record;
    if (liteseal_boots() == 1) {
        liteseal_on_violation(reboot);
        liteseal_overwrite_line(&balance, 0);
        return balance;
    }
    if (!liteseal_get_reset_violation(&record)) return liteseal_boots();
    liteseal_print_hex(record.address);
    if (record.access != LITESEAL_ACCESS_LOAD || record.cause != LITESEAL_CAUSE_MISMATCH) return 100;
    if (liteseal_get_reset_cause() != LITESEAL_RESET_SOFTWARE) return 101;
    liteseal_reboot();
}"""
VIOLATING_SOURCE = """#include <liteseal/tamper.h>
LITESEAL_LINE volatile int balance = 1;
int main(void) {
    liteseal_overwrite_line(&balance, 0);
    return balance;
}"""
# The source of each update, its output, and the status of `RECOVERY_SOURCE` after the fallback: 40 for
# version 4, 3 for a reset by the deadline timer, and 100 for a violation.
CRASHING_UPDATES = {
    "trap": ("int main(void) { return *(volatile int *)0x30000000; }", rb"\ntrap: mcause 0x0+5 .*\n", 43),
    "violation": (VIOLATING_SOURCE, rb"\nintegrity violation: load .*\ntrap: .*\n", 143),
}


def test_violation_record_survives_reboot_from_handler():
    address = Program.read(compile_source(REBOOTING_SOURCE)).find_symbol("balance").address
    result = boot_image(build_signed_image(build_payload(REBOOTING_SOURCE)))
    assert (result.exit, result.stdout.decode()) == (3, f"{address:#010x}")


def install_update(payload, directory):
    """Boot a program that installs `payload` as version 4, with the default trial timeout."""
    path = directory / "next.bin"
    path.write_bytes(build_signed_image(payload, version=4))
    image = build_signed_image(build_payload(RECOVERY_SOURCE, str(path), files=[path]), version=1)
    return boot_image(image, max_cycles=10_000_000)


@pytest.mark.parametrize("case", CRASHING_UPDATES)
def test_crashed_update_falls_back(case, tmp_path):
    source, expected_output, expected_status = CRASHING_UPDATES[case]
    result = install_update(build_payload(source), tmp_path)
    assert result.exit == expected_status and re.fullmatch(expected_output, result.stdout)


def test_update_without_trap_handler_falls_back(tmp_path):
    illegal_instruction = struct.pack("<I", 0xFFFFFFFF)
    result = install_update(illegal_instruction, tmp_path)
    assert result.exit == 43
    assert b"trap: mcause 0x00000002 mepc 0x40000000 mtval 0xffffffff\n" in result.stderr
