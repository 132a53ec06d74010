/* Reaches a kernel's or a process's memory by walking its page tables, and so does the misaligned accesses that the CPU cannot. */
#include "sbi.h"

enum { LOAD = 0x03, STORE = 0x23, ENTRIES = 1024, FRAME_SHIFT = 10 };
enum { FUNCT3_HALF = 1, FUNCT3_WORD = 2, FUNCT3_UNSIGNED_HALF = 5 };

/* The SBI runs in machine mode, so an address that a kernel supplies must not reach a device or the SBI itself. */
static int is_in_main_ram(uintptr_t address)
{
    return address - LITESEAL_RAM_BASE < CSR(CSR_FEATURES_MAIN_RAM_BYTES);
}

uint32_t liteseal_sbi_read_word(uintptr_t physical_address)
{
    return physical_address % 4 == 0 && is_in_main_ram(physical_address) ? *(const uint32_t *)physical_address : 0;
}

static int is_paging(void)
{
    return (int32_t)READ_CSR(satp) < 0;
}

const uint32_t *liteseal_sbi_page_entry(uintptr_t address, uintptr_t *page_bytes)
{
    uint32_t frame = READ_CSR(satp);
    for (*page_bytes = PAGE_BYTES * ENTRIES; is_paging() && *page_bytes >= PAGE_BYTES; *page_bytes /= ENTRIES) {
        const uint32_t *entry = (const uint32_t *)(uintptr_t)(frame * PAGE_BYTES) + address / *page_bytes % ENTRIES;
        if (!is_in_main_ram((uintptr_t)entry) || !(*entry & PAGE_VALID))
            break;
        if (*entry & (PAGE_READ | PAGE_EXECUTE))
            return entry;
        frame = *entry >> FRAME_SHIFT;
    }
    return NULL;
}

static int allows(uint32_t entry, enum page permission)
{
    uint32_t status = READ_CSR(mstatus);
    if (!(entry & permission))
        return 0;
    if (!(status & STATUS_FROM_SUPERVISOR))
        return (entry & PAGE_USER) != 0;
    return !(entry & PAGE_USER) || (status & STATUS_SUM);
}

uintptr_t liteseal_sbi_physical(uintptr_t address, enum page permission)
{
    if (!is_paging())
        return address;
    uintptr_t page_bytes;
    const uint32_t *entry = liteseal_sbi_page_entry(address, &page_bytes);
    if (!entry || (permission != PAGE_ANY && !allows(*entry, permission)))
        return 0;
    return (*entry >> FRAME_SHIFT) * PAGE_BYTES + (address & (page_bytes - 1));
}

/* Returns the size in bytes of the access that `instruction` makes, or 0 unless it is a halfword or word access
 * that matches `cause` and `address`. Memory may have changed since the CPU fetched the instruction that trapped. */
static unsigned decode_access_size(uint32_t instruction, const uint32_t *registers, enum cause cause, uintptr_t address)
{
    int is_load = cause == MISALIGNED_LOAD;
    uint32_t funct3 = instruction >> 12 & 7, offset = (uint32_t)((int32_t)instruction >> 20);
    if (!is_load)
        offset = (offset & ~31u) | (instruction >> 7 & 31);
    if ((instruction & 0x7f) != (is_load ? LOAD : STORE) || registers[instruction >> 15 & 31] + offset != address)
        return 0;
    if (funct3 == FUNCT3_HALF || (is_load && funct3 == FUNCT3_UNSIGNED_HALF))
        return 2;
    return funct3 == FUNCT3_WORD ? 4 : 0;
}

void liteseal_sbi_emulate_misaligned(uint32_t *registers, enum cause cause, uintptr_t address)
{
    uintptr_t pc = liteseal_sbi_physical(READ_CSR(mepc), PAGE_ANY);
    uint32_t instruction = is_in_main_ram(pc) ? *(const uint32_t *)pc : 0, opcode = instruction & 0x7f;
    unsigned count = decode_access_size(instruction, registers, cause, address);
    if (!count) {
        /* This includes atomic instructions, which cannot be split. */
        liteseal_sbi_forward(cause, address);
        return;
    }

    /* Every byte is checked before any is stored. */
    volatile uint8_t *bytes[4];
    for (unsigned index = 0; index < count; index++) {
        bytes[index] = (uint8_t *)liteseal_sbi_physical(address + index, opcode == LOAD ? PAGE_READ : PAGE_WRITE);
        if (!is_in_main_ram((uintptr_t)bytes[index])) {
            uint32_t page_fault = opcode == LOAD ? LOAD_PAGE_FAULT : STORE_PAGE_FAULT;
            liteseal_sbi_forward(bytes[index] || !is_paging() ? cause : page_fault, address + index);
            return;
        }
    }

    uint32_t value = opcode == STORE ? registers[instruction >> 20 & 31] : 0;
    for (unsigned index = 0; index < count; index++) {
        if (opcode == STORE)
            *bytes[index] = (uint8_t)(value >> 8 * index);
        else
            value |= (uint32_t)*bytes[index] << 8 * index;
    }
    int is_signed_half = (instruction >> 12 & 7) == FUNCT3_HALF;
    if (opcode == LOAD)
        registers[instruction >> 7 & 31] = is_signed_half ? (uint32_t)(int16_t)value : value;
    step_over_instruction();
}
