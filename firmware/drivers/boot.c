/* The registers of the pages `flash` and `boot`. On a SoC without them, they read as zeros. */
#include "../boot/boot.h"

#include <liteseal.h>
#include <liteseal/csr.h>

typedef uint32_t __attribute__((may_alias)) any_word;

enum { MOST_FETCHED_WORDS = 0x8000 };

_Static_assert(MOST_TRIAL_MS == (1 << LITESEAL_DEADLINE_BITS) - 1, "a deadline fits its register");
_Static_assert(RECORD_BOOT_KEY_INDEX == LITESEAL_RECORD_WORDS / 2, "the boot key is in the half that closes");

static inline __attribute__((always_inline)) uint32_t answer(void)
{
    while (!CSR(CSR_FLASH_STATUS)) {
    }
    return CSR(CSR_FLASH_DATA);
}

void liteseal_spi_select(void)
{
    CSR(CSR_FLASH_CONTROL) = CSR_FLASH_CONTROL_SELECT;
}

uint8_t liteseal_spi_exchange(uint8_t byte)
{
    CSR(CSR_FLASH_SEND) = byte;
    return (uint8_t)(answer() >> 24);
}

void liteseal_spi_turn_around(void)
{
    CSR(CSR_FLASH_CONTROL) = CSR_FLASH_CONTROL_SELECT | CSR_FLASH_CONTROL_LISTEN;
    liteseal_spi_exchange(0);
}

void liteseal_spi_fetch(void *aligned, size_t words)
{
    for (any_word *word = aligned; words;) {
        size_t count = words < MOST_FETCHED_WORDS ? words : MOST_FETCHED_WORDS;
        CSR(CSR_FLASH_FETCH) = count;
        for (any_word *end = word + count; word != end; word++)
            *word = answer();
        words -= count;
    }
}

/* In two steps, so that the chip has let go of its input before we drive it again. */
void liteseal_spi_deselect(void)
{
    CSR(CSR_FLASH_CONTROL) &= ~(uint32_t)CSR_FLASH_CONTROL_SELECT;
    CSR(CSR_FLASH_CONTROL) = 0;
}

bool liteseal_has_flash(void)
{
    return CSR(CSR_FEATURES_PRESENT) & CSR_FEATURES_PRESENT_FLASH;
}

uint32_t liteseal_main_ram_bytes(void)
{
    return CSR(CSR_FEATURES_MAIN_RAM_BYTES);
}

void liteseal_read_record(unsigned index, void *aligned, size_t bytes)
{
    for (any_word *word = aligned; bytes; bytes -= sizeof *word) {
        CSR(CSR_BOOT_RECORD_INDEX) = index++;
        /* The word needs a cycle to follow its index. */
        (void)CSR(CSR_BOOT_RECORD_INDEX);
        *word++ = CSR(CSR_BOOT_RECORD_WORD);
    }
}

void liteseal_set_deadline(uint32_t milliseconds)
{
    CSR(CSR_BOOT_DEADLINE) = milliseconds;
}

enum liteseal_slot liteseal_boot_slot(void)
{
    return liteseal_has_flash() ? CSR(CSR_BOOT_STATE) & CSR_BOOT_STATE_SLOT : LITESEAL_SLOT_NONE;
}

uint32_t liteseal_boot_version(void)
{
    return liteseal_has_flash() ? CSR(CSR_BOOT_VERSION) : 0;
}

void liteseal_get_boot_digest(uint8_t digest[SM3_DIGEST_BYTES])
{
    for (size_t index = 0; index < SM3_DIGEST_BYTES; index++) {
        uint32_t word = liteseal_has_flash() ? CSR(CSR_BOOT_DIGEST + index / 4 * 4) : 0;
        digest[index] = (uint8_t)(word >> (24 - index % 4 * 8));
    }
}

_Static_assert(LITESEAL_RESET_EXTERNAL == CSR_BOOT_RESET_CAUSE_SOURCE_EXTERNAL &&
                   LITESEAL_RESET_SOFTWARE == CSR_BOOT_RESET_CAUSE_SOURCE_SOFTWARE &&
                   LITESEAL_RESET_DEADLINE == CSR_BOOT_RESET_CAUSE_SOURCE_DEADLINE,
               "the enum has the register's values");

enum liteseal_reset_cause liteseal_get_reset_cause(void)
{
    return liteseal_has_flash() ? CSR(CSR_BOOT_RESET_CAUSE) & CSR_BOOT_RESET_CAUSE_SOURCE : LITESEAL_RESET_POWER_ON;
}

bool liteseal_get_reset_violation(struct liteseal_violation *record)
{
    uint32_t violation = liteseal_has_flash() ? CSR(CSR_BOOT_RESET_VIOLATION) : 0;
    if (violation && record) {
        record->address = LITESEAL_RAM_BASE + CSR(CSR_BOOT_RESET_VIOLATION_ADDRESS);
        record->access = violation & CSR_SEAL_VIOLATION_ACCESS;
        record->cause = (violation & CSR_SEAL_VIOLATION_CAUSE) >> CSR_SEAL_VIOLATION_CAUSE_SHIFT;
    }
    return violation != 0;
}
