/* Gives liteseal_sbi_emulate_misaligned random traps, and prints how many it emulated.
 *
 * Without paging, each result must match a reference that encodes instructions instead of decoding them. With
 * random page tables, no access may leave main RAM, which is the only mapping at a 32-bit address.
 */
#include <liteseal/csr.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { RAM_BYTES = 8192, REGISTER_COUNT = 32 };

static uint32_t csr_satp, csr_mstatus, csr_mepc, random_state = 1;
static unsigned forward_count;

/* These replace runtime.h and the CSR instructions. */
#define LITESEAL_RUNTIME_H
#define LITESEAL_INLINE static inline
#define READ_CSR(name) csr_##name
#undef CSR
#define CSR(address) RAM_BYTES
#include "../../../firmware/sbi/sbi.h"
#define step_over_instruction() (csr_mepc += 4)
#include "../../../firmware/sbi/onchip_memory.c" // NOLINT(bugprone-suspicious-include)

struct access {
    uint32_t opcode, funct3, size;
    bool is_signed;
};

/* lh, lw, lhu, sh and sw. */
static const struct access accesses[] = {
    {0x03, 1, 2, true}, {0x03, 2, 4, false}, {0x03, 5, 2, false}, {0x23, 1, 2, false}, {0x23, 2, 4, false},
};

struct state {
    uint32_t registers[REGISTER_COUNT];
    uint8_t ram[RAM_BYTES];
};

static uint8_t *ram;

void liteseal_sbi_forward(uint32_t cause __attribute__((unused)), uint32_t value __attribute__((unused)))
{
    forward_count++;
}

static uint32_t draw_random(void)
{
    random_state ^= random_state << 13;
    random_state ^= random_state >> 17;
    random_state ^= random_state << 5;
    return random_state;
}

/* Returns `likely` seven times out of eight, and otherwise a random value. */
static uint32_t mutate_value(uint32_t likely)
{
    return draw_random() % 8 ? likely : draw_random();
}

static uint32_t draw_ram_address(void)
{
    return mutate_value(LITESEAL_RAM_BASE - 16 + draw_random() % (RAM_BYTES + 32));
}

static bool fits_in_ram(uint32_t address, uint32_t size)
{
    return address - LITESEAL_RAM_BASE <= RAM_BYTES - size;
}

/* Applies the access to `expected` and returns true, if `opcode` and `funct3` are valid for `cause`. */
static bool apply_access(struct state *expected, uint32_t opcode, uint32_t funct3, enum cause cause, uint32_t address,
                         uint32_t data_register)
{
    for (size_t index = 0; index < sizeof accesses / sizeof *accesses; index++) {
        const struct access *access = &accesses[index];
        bool is_load = access->opcode == 0x03;
        if (access->opcode != opcode || access->funct3 != funct3 || is_load != (cause == MISALIGNED_LOAD) ||
            !fits_in_ram(address, access->size))
            continue;
        uint8_t *memory = &expected->ram[address - LITESEAL_RAM_BASE];
        uint32_t *value = &expected->registers[data_register];
        if (is_load) {
            *value = access->is_signed && memory[1] >= 0x80 ? ~0U : 0;
            memcpy(value, memory, access->size);
        } else {
            memcpy(memory, value, access->size);
        }
        return true;
    }
    return false;
}

/* Returns whether the trap was emulated. Exits if the result is wrong. */
static bool check_random_trap(void)
{
    static struct state expected;
    uint32_t registers[REGISTER_COUNT] = {0};
    for (unsigned index = 1; index < REGISTER_COUNT; index++)
        registers[index] = draw_random();

    enum cause cause = draw_random() % 2 ? MISALIGNED_LOAD : MISALIGNED_STORE;
    uint32_t opcode = mutate_value(draw_random() % 2 ? 0x03 : 0x23) % 128, funct3 = draw_random() % 8;
    uint32_t base_register = 1 + draw_random() % 31, data_register = draw_random() % 32;
    uint32_t offset = draw_random() % 4096 - 2048, address = draw_ram_address();
    uint32_t operands = opcode == 0x23 ? offset >> 5 << 25 | data_register << 20 | offset % 32 << 7
                                       : offset << 20 | data_register << 7;
    uint32_t instruction = operands | base_register << 15 | funct3 << 12 | opcode;
    registers[base_register] = mutate_value(address - offset);

    uint32_t pc = csr_mepc = draw_ram_address() & ~3U;
    if (fits_in_ram(pc, 4))
        memcpy(&ram[pc - LITESEAL_RAM_BASE], &instruction, 4);
    csr_satp = draw_random() % 4 ? 0 : 1U << 31 | draw_ram_address() / PAGE_BYTES;
    csr_mstatus = draw_random();
    if (csr_satp) {
        uint32_t entry = draw_ram_address() / PAGE_BYTES << 10 | draw_random() % 32;
        memcpy(&ram[(size_t)(pc >> 22) * 4], &entry, 4);
    }

    memcpy(expected.registers, registers, sizeof registers);
    memcpy(expected.ram, ram, RAM_BYTES);
    bool is_valid = fits_in_ram(pc, 4) && registers[base_register] + offset == address &&
                    apply_access(&expected, opcode, funct3, cause, address, data_register);
    forward_count = 0;
    liteseal_sbi_emulate_misaligned(registers, cause, address);

    bool was_emulated = csr_mepc == pc + 4;
    bool matches = was_emulated == is_valid && memcmp(expected.registers, registers, sizeof registers) == 0 &&
                   memcmp(expected.ram, ram, RAM_BYTES) == 0;
    if (forward_count + was_emulated != 1 || (!csr_satp && !matches)) {
        printf("wrong result for instruction %#x at address %#x\n", (unsigned)instruction, (unsigned)address);
        exit(EXIT_FAILURE);
    }
    return was_emulated;
}

int main(int argc, char **argv)
{
    ram = mmap((void *)LITESEAL_RAM_BASE, RAM_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (argc != 2 || ram != (uint8_t *)LITESEAL_RAM_BASE)
        return EXIT_FAILURE;
    for (unsigned index = 0; index < RAM_BYTES; index++)
        ram[index] = (uint8_t)draw_random();
    unsigned emulated_count = 0;
    for (unsigned long remaining = strtoul(argv[1], NULL, 10); remaining; remaining--)
        emulated_count += check_random_trap();
    printf("%u\n", emulated_count);
    return EXIT_SUCCESS;
}
