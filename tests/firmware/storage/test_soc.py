"""Protected storage on the RTL: with the ROM's key, the accelerators and the flash filter."""

import dataclasses

import pytest

from liteseal.sim.verilator.flash_boot import write_flash_file
from tests.boot_keys import SMALL_LAYOUT, create_owner
from tests.firmware.boot.images import build_signed_image
from tests.firmware.storage.device import Status
from tests.sim.helpers import compile_source, run_source
from tests.sim.verilator.test_flash_boot import HELLO_SOURCE, boot_image, build_payload

pytestmark = pytest.mark.boot
# Prints the record, or stores one and resets the SoC. The exit status is the negated PSA status.
STORAGE_SOURCE = """#include <liteseal/update.h>
#include <psa/protected_storage.h>
int main(void) {
    static char text[32];
    size_t length;
    psa_status_t status = psa_ps_get(5, 0, sizeof text, text, &length);
    liteseal_print(text);
    if (status == PSA_ERROR_DOES_NOT_EXIST && !(status = psa_ps_set(5, 14, "lasting secret", 0)))
        liteseal_reboot();
    return -status;
}"""


def test_record_survives_reset_and_update_but_not_on_another_device(tmp_path):
    def boot_device(secret):
        result = boot_image(chip, dataclasses.replace(create_owner(), device_secret=secret))
        return -result.exit, result.stdout

    payload, secret = build_payload(STORAGE_SOURCE), bytes(range(32))
    chip = write_flash_file(tmp_path / "chip", build_signed_image(payload, version=1), SMALL_LAYOUT)
    assert boot_device(secret) == (Status.SUCCESS, b"lasting secret")
    region = chip.read_bytes()[SMALL_LAYOUT.storage_offset : SMALL_LAYOUT.state_offset]
    assert b"LSealPS" in region and b"lasting" not in region

    with chip.open("r+b") as file:
        file.seek(SMALL_LAYOUT.first_slot)
        file.write(build_signed_image(payload + b"next", version=2))
    assert boot_device(secret[::-1]) == (Status.INVALID_SIGNATURE, b"")
    assert boot_device(secret) == (Status.SUCCESS, b"lasting secret")


def test_storage_is_not_supported_without_flash():
    assert -run_source(STORAGE_SOURCE).exit == Status.NOT_SUPPORTED


def test_program_without_storage_calls_does_not_link_them():
    assert b"liteseal_mount_store" in compile_source(STORAGE_SOURCE).read_bytes()
    assert b"liteseal_mount_store" not in compile_source(HELLO_SOURCE).read_bytes()
