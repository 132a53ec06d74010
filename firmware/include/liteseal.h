/* What a program can ask of the LiteSeal SoC. docs/programs/firmware.md describes each call. */
#ifndef LITESEAL_H
#define LITESEAL_H

#include <liteseal/csr.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Gives a global or static variable whole lines to itself. The linker script knows it by `retain`. */
#define LITESEAL_LINE __attribute__((aligned(LITESEAL_LINE_BYTES), nocommon, used, retain))

/* Lets the attack steps at mark `number` run. Touches no DRAM, and does nothing on a board. */
void liteseal_mark(uint32_t number);
void liteseal_mark_at(uint32_t number, const volatile void *address);

/* Writes back and empties every cache, and returns when the engine is idle. */
void liteseal_flush(void);

/* 1 on the first boot, and one more after each reset of a simulated SoC. */
unsigned liteseal_boots(void);

/* Whether main RAM is sealed. */
int liteseal_protected(void);

/* Counts since the reset. */
uint64_t liteseal_cycles(void);
uint64_t liteseal_instructions(void);
uint32_t liteseal_counter(enum liteseal_event event);

/* Interrupts are on when main starts, with every source masked but those that end a program. */
typedef void liteseal_interrupt_handler(void);

/* Unmasks `irq`, a CSR_*_IRQ, or masks it if `handler` is null. The handler must clear its event.
 * Returns -1 for a number that does not exist or is one of those. */
int liteseal_on_interrupt(unsigned irq, liteseal_interrupt_handler *handler);

/* How many errors the engine has mended since the reset. If any, `address` gets the last one's line. */
uint32_t liteseal_corrections(uint32_t *address);

/* Has `handler` run as an interrupt after a correction. Returns -1 on a SoC without correction. */
int liteseal_on_correction(liteseal_interrupt_handler *handler);

/* Has the patrol rest `interval` cycles after each line, or stop if that is 0. Returns -1 if there is none. */
int liteseal_patrol(uint32_t interval);
uint32_t liteseal_patrol_rounds(void);

#define LITESEAL_MSTATUS_MIE 8
#define LITESEAL_INLINE static __inline__ __attribute__((always_inline))

/* Returns the state that liteseal_interrupts_restore takes. */
LITESEAL_INLINE uint32_t liteseal_interrupts_off(void)
{
    uint32_t status;
    __asm__ volatile("csrrci %0, mstatus, %1" : "=r"(status) : "i"(LITESEAL_MSTATUS_MIE) : "memory");
    return status & LITESEAL_MSTATUS_MIE;
}

LITESEAL_INLINE void liteseal_interrupts_restore(uint32_t state)
{
    __asm__ volatile("csrs mstatus, %0" : : "r"(state) : "memory");
}

/* The engine's record of the first mismatch. <liteseal/csr.h> defines its enums. */
struct liteseal_violation {
    uint32_t address; /* LITESEAL_RAM_BASE plus the offset in DRAM */
    enum liteseal_access access;
    enum liteseal_cause cause;
};

/* The CPU's state at a trap. */
struct liteseal_trap {
    uint32_t registers[32]; /* x0 to x31 */
    uint32_t cause;         /* mcause */
    uint32_t pc;            /* mepc */
    uint32_t value;         /* mtval */
};

/* Returns whether the engine is locked, and then fills `record` unless that is null. */
int liteseal_violation(struct liteseal_violation *record);

/* After a violation main RAM is gone, so a handler and all that it touches must lie on chip. */
#define LITESEAL_ONCHIP __attribute__((section(".onchip.text"), noinline))
#define LITESEAL_ONCHIP_DATA __attribute__((section(".onchip.data")))
#define LITESEAL_TEXT(literal)                                                                  \
    (__extension__({                                                                            \
        static const char liteseal_text[] __attribute__((section(".onchip.rodata"))) = literal; \
        liteseal_text;                                                                          \
    }))

typedef void liteseal_violation_handler(const struct liteseal_violation *, const struct liteseal_trap *);

/* The handler runs once, before the violation ends the program. Returns -1 if it is not on chip. */
int liteseal_on_violation(liteseal_violation_handler *handler);

/* Unbuffered standard output, and an exit without exit handlers. All three lie on chip. */
void liteseal_print(const char *text);
void liteseal_print_hex(uint32_t value);
void liteseal_halt(int status) __attribute__((noreturn));

#ifdef __cplusplus
}
#endif

#endif
