/* The boot ROM's serial port, its trap handler, and the start of a program that was accepted. */
#include <liteseal/csr.h>

#include "../runtime/deadline.h"
#include "../runtime/runtime.h"
#include "rom.h"

enum { UART_EVENT_RX = 2 };

extern void rom_leave(const struct handover *handover) __attribute__((noreturn));

void rom_send(uint8_t byte)
{
    while (CSR(CSR_UART_TXFULL)) {
    }
    CSR(CSR_UART_RXTX) = byte;
}

int rom_receive(void)
{
    CSR(CSR_TIMER0_LOAD) = CSR(CSR_FEATURES_CLOCK_HZ);
    CSR(CSR_TIMER0_EN) = 1;
    do
        CSR(CSR_TIMER0_UPDATE_VALUE) = 1;
    while (CSR(CSR_UART_RXEMPTY) && CSR(CSR_TIMER0_VALUE));
    CSR(CSR_TIMER0_EN) = 0;
    if (CSR(CSR_UART_RXEMPTY))
        return -1;
    uint8_t byte = (uint8_t)CSR(CSR_UART_RXTX);
    CSR(CSR_UART_EV_PENDING) = UART_EVENT_RX;
    return byte;
}

static void say_number(uint32_t number)
{
    if (number >= 10)
        say_number(number / 10);
    rom_send((uint8_t)('0' + number % 10));
}

/* A chip ignores the address bits above its size, so the program's range must end within the chip. */
static void set_flash_bounds(const struct owner *owner)
{
    uint32_t chip_bytes = liteseal_flash_bytes(), layout_bytes = owner->first_slot + 2 * owner->slot_bytes;
    CSR(CSR_BOOT_FLASH_READ_START) = owner->minimum_offset / FLASH_SECTOR_BYTES;
    CSR(CSR_BOOT_FLASH_WRITE_START) = owner->storage_offset / FLASH_SECTOR_BYTES;
    CSR(CSR_BOOT_FLASH_END) = (chip_bytes < layout_bytes ? chip_bytes : layout_bytes) / FLASH_SECTOR_BYTES;
}

void rom_run(const struct boot *boot)
{
    const struct handover *handover = rom_create_handover(boot);
    rom_say("boot: starting version ");
    say_number(boot->manifest.version);
    rom_say(" from ");
    rom_say(rom_source_name(boot->slot));
    rom_say(boot->on_trial ? ", on trial\n" : "\n");
    set_flash_bounds(&boot->owner);
    CSR(CSR_BOOT_VERSION) = boot->manifest.version;
    for (uint32_t index = 0, word = 0; index < SM3_DIGEST_BYTES; index++) {
        word = word << 8 | boot->manifest.payload_digest[index];
        if (index % 4 == 3)
            CSR(CSR_BOOT_DIGEST_INPUT) = word;
    }
    /* The program starts with an empty transmit queue. */
    while (!CSR(CSR_UART_TXEMPTY)) {
    }
    liteseal_set_deadline(boot->on_trial ? boot->manifest.trial_ms : 0);
    CSR(CSR_BOOT_CLOSE) = boot->slot;
    rom_leave(handover);
}

static void print_field(const char *name, uint32_t value)
{
    rom_say(name);
    for (int shift = 28; shift >= 0; shift -= 4)
        rom_send((uint8_t)"0123456789abcdef"[value >> shift & 15]);
}

/* It has no variables, so it also serves the program until that has a handler of its own. */
void __attribute__((noreturn)) rom_trapped(void)
{
    bool is_locked = CSR(CSR_SEAL_STATUS) & CSR_SEAL_STATUS_LOCKED;
    rom_say(is_locked ? "boot: integrity violation: DRAM is faulty or was tampered with\n"
                      : "boot: a trap, with no handler to take it\n");
    print_field("trap: mcause 0x", READ_CSR(mcause));
    print_field(" mepc 0x", READ_CSR(mepc));
    print_field(" mtval 0x", READ_CSR(mtval));
    rom_say("\n");
    if (is_deadline_running())
        expire_deadline();
    rom_say(is_locked ? "\n[exit 135]\n" : "\n[exit 139]\n");
    for (;;) {
    }
}
