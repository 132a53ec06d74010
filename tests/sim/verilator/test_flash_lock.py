"""What a program can reach after the ROM has closed the latch, and what survives a reset, on the RTL."""

import pytest

from liteseal.firmware.boot.manifest import Manifest
from liteseal.firmware.boot.slots import SECTOR_BYTES
from liteseal.sim.verilator.flash_boot import write_flash_file
from tests.boot_keys import SMALL_LAYOUT
from tests.firmware.boot.images import build_signed_image
from tests.sim.verilator.test_flash_boot import boot_image, build_payload

pytestmark = pytest.mark.boot

PRELUDE = f"""#include <liteseal/update.h>
#include <unistd.h>
enum {{ MINIMUM = {SMALL_LAYOUT.minimum_offset}, STORAGE = {SMALL_LAYOUT.storage_offset} }};
enum {{ END = {SMALL_LAYOUT.chip_bytes} }};
static void print_hex(uint32_t word) {{
    char text[9] = {{[8] = ' '}};
    for (int index = 7; index >= 0; index--, word >>= 4) text[index] = "0123456789abcdef"[word & 15];
    write(1, text, 9);
}}
"""
ACCESS_SOURCE = """
void liteseal_spi_select(void), liteseal_spi_deselect(void), liteseal_flash_read(uint32_t, void *, size_t);
uint8_t liteseal_spi_exchange(uint8_t);
bool liteseal_flash_erase(uint32_t), liteseal_flash_program(uint32_t, const void *, size_t);
static uint32_t send(uint32_t header, int byte_count) {
    uint32_t received = 0;
    liteseal_spi_select();
    for (; byte_count--; header <<= 8) received = received << 8 | liteseal_spi_exchange(header >> 24);
    liteseal_spi_deselect();
    return received;
}
int main(void) {
    uint32_t word, zero = 0;
    uint8_t digest[32];
    CSR(CSR_BOOT_VERSION) = CSR(CSR_BOOT_DIGEST_INPUT) = CSR(CSR_BOOT_CLOSE) = 0;
    CSR(CSR_BOOT_FLASH_READ_START) = CSR(CSR_BOOT_FLASH_WRITE_START) = 0;
    CSR(CSR_BOOT_FLASH_END) = 4096;
    const uint32_t offsets[] = {0, MINIMUM - 2, END - 2, END};
    for (int index = 0; index < 4; index++) {
        print_hex(send(0x03000000 | offsets[index], 8));
        liteseal_flash_read(offsets[index], &word, 4);
        print_hex(__builtin_bswap32(word));
    }
    const uint32_t writes[] = {0xc7000000, 0x01000000, 0xb7000000, 0xd8000000 | STORAGE, 0x20000000 | END};
    for (int index = 0; index < 5; index++) send(0x06000000, 1), send(writes[index], index < 3 ? 1 : 4);
    print_hex(liteseal_flash_erase(MINIMUM) + liteseal_flash_program(STORAGE - 4, &zero, 4));
    liteseal_flash_erase(0);
    liteseal_flash_program(MINIMUM - 4, &zero, 4);
    print_hex(liteseal_flash_program(STORAGE, "kept", 4));
    liteseal_get_min_version(&word);
    print_hex(word);
    print_hex(liteseal_boot_version());
    print_hex(liteseal_boot_slot());
    liteseal_get_boot_digest(digest);
    for (int index = 0; index < 32; index += 4)
        print_hex(digest[index] << 24 | digest[index + 1] << 16 | digest[index + 2] << 8 | digest[index + 3]);
}"""
RESET_SOURCE = """
static uint32_t get_uptime(void) {
    CSR(CSR_TIMER0_UPTIME_LATCH) = 1;
    return CSR(CSR_TIMER0_UPTIME_CYCLES + 4);
}
int main(void) {
    uint32_t cause = CSR(CSR_BOOT_RESET_CAUSE), start = get_uptime();
    print_hex(cause);
    if (cause == 0) liteseal_reboot();
    if (cause == 2) for (CSR(CSR_BOOT_DEADLINE) = 1;;) {}
    start = get_uptime();
    for (int index = 0; index < 1000; index++) __asm__ volatile("nop");
    return get_uptime() - start < 2000;
}"""
UART_SOURCE = """
int main(void) {
    CSR(CSR_TIMER0_UPTIME_LATCH) = 1;
    uint32_t start = CSR(CSR_TIMER0_UPTIME_CYCLES + 4);
    write(1, "0123456789abcdefghij ", 21);
    while (!CSR(CSR_UART_TXEMPTY)) {}
    CSR(CSR_TIMER0_UPTIME_LATCH) = 1;
    return (CSR(CSR_TIMER0_UPTIME_CYCLES + 4) - start) / (50000000 / 11520);
}"""


def test_program_reaches_only_its_flash_regions_and_cannot_change_its_identity(tmp_path):
    image = build_signed_image(build_payload(PRELUDE + ACCESS_SOURCE), version=5)
    chip, minimum = write_flash_file(tmp_path / "chip", image, SMALL_LAYOUT), SMALL_LAYOUT.minimum_offset
    before = b"\x12" * minimum + chip.read_bytes()[minimum:-2] + b"\xab\xcd"
    chip.write_bytes(before)
    words = boot_image(chip).stdout.decode().split()
    assert words[:8] == ["ffffffff"] * 4 + ["abcdffff"] * 2 + ["ffffffff"] * 2
    assert [int(word, 16) for word in words[8:13]] == [0, 1, 5, 5, 1]
    assert "".join(words[13:]) == Manifest.from_bytes(image).payload_digest.hex()
    changed = {
        offset for offset, (old, new) in enumerate(zip(before, chip.read_bytes(), strict=True)) if old != new
    }
    written_by_program = set(range(minimum + 2 * SECTOR_BYTES, minimum + 2 * SECTOR_BYTES + 4))
    assert changed - set(range(minimum, minimum + 16)) == written_by_program


def test_reset_cause_survives_reset_and_uptime_counts():
    result = boot_image(build_signed_image(build_payload(PRELUDE + RESET_SOURCE)))
    assert (result.stdout, result.exit) == (b"00000000 00000002 00000003 ", 0)


def test_real_uart_sends_at_115200_baud():
    image = build_signed_image(build_payload(PRELUDE + UART_SOURCE))
    result = boot_image(image, real_uart=True)
    assert (result.stdout, result.stderr) == (
        b"0123456789abcdefghij ",
        b"boot: starting version 0 from slot A\n",
    )
    assert result.exit in (20, 21) and boot_image(image).exit < 5
