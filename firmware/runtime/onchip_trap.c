/* Ends a program, whether by exit, by a crash or by a violation.
 *
 * After a violation DRAM is locked, and the report must get out without it. So the linker puts all of this
 * file on chip.
 */
#include "deadline.h"
#include "runtime.h"

#define FIELD(word, name) (((word) & name) >> name##_SHIFT)

#define CAUSE_STORE_FAULT 7u
#define CAUSE_EXTERNAL_INTERRUPT 0x8000000bu
enum { STATUS_ABORT = 134, STATUS_VIOLATION = 135, STATUS_CRASH = 139 };

void *liteseal_trap_detour;
liteseal_violation_handler *liteseal_violation_hook;

/* The first trap, kept apart in case the program's handler traps too. */
static struct liteseal_trap fatal_trap;
static int trapped;

int liteseal_violation(struct liteseal_violation *record)
{
    if (!(CSR(CSR_SEAL_STATUS) & CSR_SEAL_STATUS_LOCKED))
        return 0;
    if (record) {
        uint32_t kind = CSR(CSR_SEAL_VIOLATION);
        record->address = LITESEAL_RAM_BASE + CSR(CSR_SEAL_VIOLATION_ADDRESS);
        record->access = FIELD(kind, CSR_SEAL_VIOLATION_ACCESS);
        record->cause = FIELD(kind, CSR_SEAL_VIOLATION_CAUSE);
    }
    return 1;
}

/* The CPU ignores a bus error on a store, so the SoC raises an interrupt for it. */
static int store_was_refused(void)
{
    return CSR(CSR_FEATURES_EV_PENDING) != 0;
}

static void print_field(const char *name, uint32_t value)
{
    liteseal_print(name);
    liteseal_print_hex(value);
}

static void __attribute__((noreturn)) stop(int status)
{
    if (hosted()) {
        uint32_t interrupts = host_begin(HOST_EXIT);
        host_put((uint32_t)status);
        host_finish(interrupts);
    } else if ((status == STATUS_ABORT || status == STATUS_VIOLATION || status == STATUS_CRASH) &&
               is_deadline_running()) {
        liteseal_print("\n");
        expire_deadline();
    } else {
        unsigned code = (unsigned)status & 0xff;
        char digits[] = {(char)('0' + code / 100), (char)('0' + code / 10 % 10), (char)('0' + code % 10)};
        size_t skipped = (size_t)(code < 100) + (size_t)(code < 10);
        liteseal_print("\n[exit ");
        liteseal_console_write(digits + skipped, sizeof digits - skipped);
        liteseal_print("]\n");
    }
    for (;;) {
    }
}

static void __attribute__((noreturn)) report_to_host(const struct liteseal_violation *violation)
{
    uint32_t interrupts = host_begin(HOST_TRAP);
    for (size_t index = 0; index < sizeof fatal_trap / 4; index++)
        host_put(((const any_word *)&fatal_trap)[index]);
    host_put(0);
    host_put(violation->address);
    host_put(violation->access);
    host_put(violation->cause);
    host_finish(interrupts);
    for (;;) {
    }
}

static void report_on_console(const struct liteseal_violation *violation)
{
    static const char accesses[][LITESEAL_ACCESS_NAME_BYTES] = {LITESEAL_ACCESS_NAMES};
    if (violation->cause) {
        liteseal_print("\nintegrity violation: ");
        liteseal_print(accesses[violation->access]);
        print_field(" at ", violation->address);
        if (violation->cause == LITESEAL_CAUSE_EXHAUSTED)
            liteseal_print(", counter exhausted");
    } else if (fatal_trap.cause == LITESEAL_MCAUSE_STACK_OVERFLOW) {
        liteseal_print("\nstack overflow");
    }
    print_field("\ntrap: mcause ", fatal_trap.cause);
    print_field(" mepc ", fatal_trap.pc);
    print_field(" mtval ", fatal_trap.value);
}

static void __attribute__((noreturn)) die(void)
{
    struct liteseal_violation violation = {0, LITESEAL_ACCESS_LOAD, LITESEAL_CAUSE_NONE};
    int locked = liteseal_violation(&violation);
    liteseal_violation_handler *hook = liteseal_violation_hook;
    if (!locked && store_was_refused()) {
        fatal_trap.cause = CAUSE_STORE_FAULT;
        fatal_trap.value = CSR(CSR_FEATURES_REFUSED_ADDRESS);
    }
    trapped = 1;
    liteseal_violation_hook = NULL;
    if (locked && on_chip((uintptr_t)hook))
        hook(&violation, &fatal_trap);
    if (hosted())
        report_to_host(&violation);
    report_on_console(&violation);
    stop(locked ? STATUS_VIOLATION : STATUS_CRASH);
}

void liteseal_fatal_trap(const struct liteseal_trap *trap)
{
    if (!trapped) {
        for (size_t index = 0; index < sizeof fatal_trap / 4; index++)
            ((any_word *)&fatal_trap)[index] = ((const any_word *)trap)[index];
    }
    die();
}

/* Entered on the on-chip stack, with interrupts off. */
static void __attribute__((noreturn, used)) finish(int status, uint32_t caller)
{
    /* A program with interrupts masked may have outrun a violation. It must not report success. */
    if (!liteseal_violation(NULL) && !store_was_refused())
        stop(status);
    if (!trapped) {
        fatal_trap.cause = CAUSE_EXTERNAL_INTERRUPT;
        fatal_trap.pc = caller;
    }
    die();
}

/* liteseal_crash. The stack of a task may be too small for the report. */
__asm__(".pushsection .text.liteseal_crash, \"ax\"\n"
        ".globl liteseal_crash\n"
        ".type liteseal_crash, @function\n"
        "liteseal_crash:\n"
        "    csrci mstatus, 8\n"
        "    la    sp, __onchip_stack_top\n"
        "    tail  liteseal_fatal_trap\n"
        ".size liteseal_crash, . - liteseal_crash\n"
        ".popsection\n");

/* liteseal_halt and _exit. The program's own stack may already be out of reach. */
__asm__(".pushsection .text.liteseal_halt, \"ax\"\n"
        ".globl liteseal_halt, _exit\n"
        ".type liteseal_halt, @function\n"
        "liteseal_halt:\n"
        "_exit:\n"
        "    csrci mstatus, 8\n"
        "    mv    a1, ra\n"
        "    la    sp, __onchip_stack_top\n"
        "    tail  finish\n"
        ".size liteseal_halt, . - liteseal_halt\n"
        ".popsection\n");
