/* Firmware with its own start-up code and no library. It confirms itself, so it can be an update. */
#include <liteseal/csr.h>
#include <stdbool.h>

enum { PROGRAM_PAGE = 0x02, READ_STATUS = 0x05, WRITE_ENABLE = 0x06, READ_DATA = 0x03, STATUS_BUSY = 1 };
enum { FIRST_SLOT_RECORD_INDEX = 2, SECTOR_BYTES = 4096, CONFIRMED_MARK_OFFSET = 32, ERASED = 0xff };

__asm__(".globl _start\n"
        "_start:\n"
        "    li   sp, 0x40100000\n"
        "    tail run_firmware\n");

static uint8_t exchange_byte(uint8_t byte)
{
    CSR(CSR_FLASH_SEND) = byte;
    while (!CSR(CSR_FLASH_STATUS)) {
    }
    return (uint8_t)(CSR(CSR_FLASH_DATA) >> 24);
}

/* Sends the last `length` bytes of `command`, and returns the last byte received. */
static uint8_t send_command(uint64_t command, int length)
{
    uint8_t response = 0;
    CSR(CSR_FLASH_CONTROL) = CSR_FLASH_CONTROL_SELECT;
    for (command <<= 64 - (8 * length); length > 0; length--, command <<= 8) {
        response = exchange_byte((uint8_t)(command >> 56));
    }
    CSR(CSR_FLASH_CONTROL) = 0;
    return response;
}

/* Sends `opcode`, the 3-byte `address` and a zero byte. Returns the byte received in exchange for that. */
static uint8_t send_data_command(uint8_t opcode, uint32_t address)
{
    return send_command((uint64_t)opcode << 32 | address << 8, 5);
}

static bool confirm_image(void)
{
    const uint32_t slot = CSR(CSR_BOOT_STATE) & CSR_BOOT_STATE_SLOT;
    if (slot == CSR_BOOT_STATE_SLOT_NONE) {
        return true;
    }
    CSR(CSR_BOOT_RECORD_INDEX) = FIRST_SLOT_RECORD_INDEX;
    (void)CSR(CSR_BOOT_RECORD_INDEX); /* The word follows its index a cycle later. */
    const uint32_t state_sector = CSR(CSR_BOOT_RECORD_WORD) - ((slot == CSR_BOOT_STATE_SLOT_A ? 2 : 1) * SECTOR_BYTES);
    const uint32_t mark = state_sector + CONFIRMED_MARK_OFFSET;
    if (send_data_command(READ_DATA, mark) == ERASED) {
        send_command(WRITE_ENABLE, 1);
        send_data_command(PROGRAM_PAGE, mark);
        while (send_command(READ_STATUS << 8, 2) & STATUS_BUSY) {
        }
        if (send_data_command(READ_DATA, mark) == ERASED) {
            return false;
        }
    }
    CSR(CSR_BOOT_DEADLINE) = 0;
    return true;
}

static void __attribute__((used)) run_firmware(void)
{
    for (const char *text = confirm_image() ? "confirmed\n\n[exit 0]\n" : "\n[exit 1]\n"; *text; text++) {
        while (CSR(CSR_UART_TXFULL)) {
        }
        CSR(CSR_UART_RXTX) = (uint8_t)*text;
    }
    for (;;) {
    }
}
