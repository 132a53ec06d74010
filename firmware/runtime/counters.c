/* Lets a program read the hardware's counters, and ask what kind of SoC it runs on. */
#include "../boot/boot.h"
#include "runtime.h"

/* Reads again if the low half wrapped between the reads. */
#define READ_WIDE_CSR(name)                    \
    uint32_t high, low;                        \
    do {                                       \
        high = READ_CSR(name##h);              \
        low = READ_CSR(name);                  \
    } while (high != READ_CSR(name##h));       \
    return (uint64_t)high << 32 | low

uint64_t liteseal_cycles(void)
{
    READ_WIDE_CSR(mcycle);
}

uint64_t liteseal_instructions(void)
{
    READ_WIDE_CSR(minstret);
}

uint32_t liteseal_counter(enum liteseal_event event)
{
    uint32_t interrupts = liteseal_interrupts_off();
    CSR(CSR_SEAL_COUNTER_SELECT) = event;
    uint32_t count = CSR(CSR_SEAL_COUNTER);
    liteseal_interrupts_restore(interrupts);
    return count;
}

int liteseal_protected(void)
{
    return (CSR(CSR_FEATURES_PRESENT) & CSR_FEATURES_PRESENT_PROTECTION) != 0;
}

/* Preserves the record index, since an interrupt handler may call this during another read of the record. */
static uint32_t read_reset_count(void)
{
    uint32_t interrupts = liteseal_interrupts_off();
    uint32_t previous_index = CSR(CSR_BOOT_RECORD_INDEX), count;
    liteseal_read_record(RECORD_RESET_COUNT_INDEX, &count, sizeof count);
    CSR(CSR_BOOT_RECORD_INDEX) = previous_index;
    liteseal_interrupts_restore(interrupts);
    return count;
}

unsigned liteseal_boots(void)
{
    if (!hosted())
        return liteseal_has_flash() ? 1 + read_reset_count() : 1;
    uint32_t interrupts = host_begin(HOST_START);
    host_result();
    unsigned boots = host_get();
    host_end(interrupts);
    return boots;
}
