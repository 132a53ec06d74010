/* Serves the calls of process_calls.h. */
#include "process_calls.h"
#include "sbi.h"

static int write_to_host(uint32_t descriptor, const void *bytes, size_t count)
{
    uint32_t interrupts = host_begin(HOST_WRITE);
    host_put(descriptor);
    host_put_bytes(bytes, count);
    return host_finish(interrupts);
}

/* Never waits, because the whole SoC would wait with it. */
static int read_from_host(uint32_t descriptor, uint8_t *bytes, size_t count)
{
    uint32_t interrupts = host_begin(HOST_AVAILABLE);
    host_put(descriptor);
    int available = host_finish(interrupts);
    if (available <= 0)
        return available ? available : LITESEAL_CALL_NOT_YET;

    /* For a buffer that is said to be aligned, the reply is whole words and then single bytes. */
    interrupts = host_begin(HOST_READ);
    host_put(descriptor);
    host_put(0);
    host_put(count < (size_t)available ? count : (size_t)available);
    int received = host_result();
    uint32_t word = 0;
    for (int index = 0; index < received; index++, word >>= 8) {
        if (index % 4 == 0 || index >= (received & ~3))
            word = host_get();
        bytes[index] = (uint8_t)word;
    }
    host_end(interrupts);
    return received;
}

static int transfer(int reads, uint32_t descriptor, uintptr_t address, size_t count)
{
    uint8_t *bytes = (uint8_t *)liteseal_sbi_physical(address, reads ? PAGE_WRITE : PAGE_READ);
    size_t room = PAGE_BYTES - address % PAGE_BYTES;
    if (!bytes)
        return LITESEAL_CALL_INVALID;
    count = count < room ? count : room;
    return reads ? read_from_host(descriptor, bytes, count) : write_to_host(descriptor, bytes, count);
}

static uint32_t call(uint32_t number, uint32_t first, uint32_t second, uint32_t third)
{
    uintptr_t page_bytes;
    if (number == LITESEAL_CALL_EXIT)
        liteseal_sbi_exit_status = (int)first;
    if (!hosted())
        return (uint32_t)LITESEAL_CALL_ON_A_BOARD;
    switch (number) {
    case LITESEAL_CALL_EXIT:
        liteseal_halt((int)first);
    case LITESEAL_CALL_WRITE:
    case LITESEAL_CALL_READ:
        return (uint32_t)transfer(number == LITESEAL_CALL_READ, first, second, third);
    case LITESEAL_CALL_MARK:
        liteseal_mark_at(first, (const void *)second);
        return 0;
    case LITESEAL_CALL_FLUSH:
        liteseal_flush();
        return 0;
    case LITESEAL_CALL_PHYSICAL:
        return liteseal_sbi_physical(first, PAGE_ANY);
    case LITESEAL_CALL_PAGE_ENTRY:
        return (uintptr_t)liteseal_sbi_page_entry(first, &page_bytes);
    case LITESEAL_CALL_TASK:
        /* Linux keeps it there while a process runs. */
        return liteseal_sbi_physical(READ_CSR(sscratch), PAGE_ANY);
    case LITESEAL_CALL_READ_WORD:
        return liteseal_sbi_read_word(first);
    default:
        return (uint32_t)LITESEAL_CALL_INVALID;
    }
}

void liteseal_sbi_serve_process(uint32_t *registers)
{
    registers[A0] = call(registers[A7], registers[A0], registers[A1], registers[A2]);
    step_over_instruction();
}
