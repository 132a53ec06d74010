/* Serves a kernel's traps: the calls of SBI 1.0 that one processor needs, the timer, and what the CPU cannot delegate. */
#include "process_calls.h"
#include "sbi.h"

#define MACHINE_TIMER_INTERRUPT 0x80000007u

enum extension {
    LEGACY_SET_TIMER = 0,
    LEGACY_PUTCHAR = 1,
    LEGACY_GETCHAR = 2,
    LEGACY_SHUTDOWN = 8,
    BASE = 0x10,
    TIME = 0x54494d45,
    SYSTEM_RESET = 0x53525354
};
enum base_function { GET_VERSION, GET_IMPLEMENTATION, GET_IMPLEMENTATION_VERSION, PROBE, LAST_ID = 6 };
enum reset { SHUTDOWN, COLD_REBOOT, WARM_REBOOT };
enum error { SUCCESS = 0, NOT_SUPPORTED = -2, INVALID_PARAMETER = -3 };

/* No number is registered for this implementation, so it gives its name: "SEAL". */
enum { VERSION_1_0 = 1 << 24, IMPLEMENTATION = 0x5345414c };
enum { EBREAK = 0x00100073, STANDARD_ERROR = 2, STATUS_PANIC = 139 };
enum { OPCODE_SYSTEM = 0x73, SCOUNTEREN = 0x106, CYCLE_TIME_AND_INSTRET = 7 };

extern void liteseal_sbi_entry(void);

int liteseal_sbi_exit_status;
static int console_is_host;

void liteseal_sbi_forward(uint32_t cause, uint32_t value)
{
    uint32_t before = READ_CSR(mstatus);
    uint32_t status = (before & ~(uint32_t)(STATUS_SIE | STATUS_SPIE | STATUS_SPP)) | STATUS_FROM_SUPERVISOR;
    status |= (before & STATUS_SIE ? STATUS_SPIE : 0) | (before & STATUS_FROM_SUPERVISOR ? STATUS_SPP : 0);
    WRITE_CSR(mstatus, status);
    WRITE_CSR(scause, cause);
    WRITE_CSR(stval, value);
    WRITE_CSR(sepc, READ_CSR(mepc));
    WRITE_CSR(mepc, READ_CSR(stvec) & ~3u);
}

static void set_timer(uint32_t low, uint32_t high)
{
    CSR(CSR_MTIMER_DEADLINE) = high;
    CSR(CSR_MTIMER_DEADLINE + 4) = low;
    CLEAR_CSR(mip, SUPERVISOR_TIMER);
    SET_CSR(mie, MACHINE_TIMER);
}

/* A store reaches the timer some cycles late, so the interrupt of an earlier deadline may still arrive. */
static void pass_on_timer(void)
{
    if (READ_CSR(mip) & MACHINE_TIMER) {
        CLEAR_CSR(mie, MACHINE_TIMER);
        SET_CSR(mip, SUPERVISOR_TIMER);
    }
}

static void put_character(char character)
{
    if (!console_is_host) {
        while (CSR(CSR_UART_TXFULL)) {
        }
        CSR(CSR_UART_RXTX) = (unsigned char)character;
    } else if (character != '\r') {
        uint32_t interrupts = host_begin(HOST_WRITE);
        host_put(STANDARD_ERROR);
        host_put_bytes(&character, 1);
        host_finish(interrupts);
    }
}

static uint32_t get_character(void)
{
    if (CSR(CSR_UART_RXEMPTY))
        return ~0u;
    uint32_t character = CSR(CSR_UART_RXTX);
    CSR(CSR_UART_EV_PENDING) = CSR_UART_EV_PENDING_RX;
    return character;
}

/* The device tree tells Linux to ask for a warm reboot after a panic, and only then. */
static enum error reset(uint32_t kind)
{
    if (kind == SHUTDOWN || kind == WARM_REBOOT)
        liteseal_halt(kind == SHUTDOWN ? liteseal_sbi_exit_status : STATUS_PANIC);
    if (kind != COLD_REBOOT)
        return INVALID_PARAMETER;
    CSR(CSR_CTRL_RESET) = CSR_CTRL_RESET_SOC_RST;
    for (;;) {
    }
}

static uint32_t base(uint32_t function, uint32_t asked)
{
    if (function == PROBE)
        return asked <= LEGACY_GETCHAR || asked == LEGACY_SHUTDOWN || asked == BASE || asked == TIME ||
               asked == SYSTEM_RESET;
    return function == GET_VERSION ? VERSION_1_0 : function == GET_IMPLEMENTATION ? IMPLEMENTATION : 0;
}

/* Returns a0. The legacy calls have no function number, and leave a1 alone. */
static uint32_t call(uint32_t *registers)
{
    uint32_t extension = registers[A7], function = registers[A6];
    if (extension == LEGACY_SET_TIMER || (extension == TIME && function == 0))
        set_timer(registers[A0], registers[A1]);
    else if (extension == LEGACY_PUTCHAR)
        put_character((char)registers[A0]);
    else if (extension == LEGACY_GETCHAR)
        return get_character();
    else if (extension == LEGACY_SHUTDOWN)
        return (uint32_t)reset(SHUTDOWN);
    else if (extension == SYSTEM_RESET && function == 0)
        return (uint32_t)reset(registers[A0]);
    else if (extension == BASE && function <= LAST_ID)
        registers[A1] = base(function, registers[A0]);
    else
        return (uint32_t)NOT_SUPPORTED;
    return SUCCESS;
}

/* Returns whether `instruction` is one of the six CSR instructions on scounteren, and trapped in supervisor mode. */
static int is_scounteren_access(uint32_t instruction)
{
    return (instruction & 0x7f) == OPCODE_SYSTEM && (instruction >> 12 & 3) != 0 && instruction >> 20 == SCOUNTEREN &&
           (READ_CSR(mstatus) & STATUS_FROM_SUPERVISOR);
}

/* The CPU lacks scounteren, which Linux 6.16 and later write before they set stvec. User mode can always read the
 * three counters, so the emulated register is constant. */
static void emulate_scounteren_access(uint32_t *registers, uint32_t instruction)
{
    registers[instruction >> 7 & 31] = CYCLE_TIME_AND_INSTRET;
    step_over_instruction();
}

void liteseal_sbi_serve(uint32_t *registers)
{
    uint32_t cause = READ_CSR(mcause), value = READ_CSR(mtval);
    if (cause == MACHINE_TIMER_INTERRUPT) {
        pass_on_timer();
    } else if (cause == SUPERVISOR_ECALL) {
        registers[A0] = call(registers);
        step_over_instruction();
    } else if (cause == MISALIGNED_LOAD || cause == MISALIGNED_STORE) {
        liteseal_sbi_emulate_misaligned(registers, cause, value);
    } else if (cause == ILLEGAL_INSTRUCTION && value == LITESEAL_CALL_INSTRUCTION) {
        liteseal_sbi_serve_process(registers);
    } else if (cause == ILLEGAL_INSTRUCTION && value == EBREAK) {
        liteseal_sbi_forward(BREAKPOINT, READ_CSR(mepc));
    } else if (cause == ILLEGAL_INSTRUCTION && is_scounteren_access(value)) {
        emulate_scounteren_access(registers, value);
    } else {
        liteseal_sbi_forward(cause, value);
    }
}

void liteseal_enter_kernel(uintptr_t entry, const void *device_tree, int messages_to_host)
{
    console_is_host = messages_to_host && hosted();
    liteseal_interrupts_off();
    /* From here on sp holds virtual addresses, and the kernel guards its own stacks. */
    CSR(CSR_FEATURES_STACK_LIMIT) = 0;
    WRITE_CSR(mtvec, liteseal_sbi_entry);
    /* Access faults are not among these, because one may be a violation. */
    WRITE_CSR(medeleg, 1 << MISALIGNED_JUMP | 1 << USER_ECALL | 1 << FETCH_PAGE_FAULT | 1 << LOAD_PAGE_FAULT |
                           1 << STORE_PAGE_FAULT);
    WRITE_CSR(mideleg, SUPERVISOR_SOFTWARE | SUPERVISOR_TIMER | SUPERVISOR_EXTERNAL);
    SET_IRQ_MASK(1 << CSR_SEAL_IRQ | 1 << CSR_FEATURES_IRQ);
    WRITE_CSR(mie, MACHINE_EXTERNAL);
    WRITE_CSR(mstatus, STATUS_FROM_SUPERVISOR);
    WRITE_CSR(mepc, entry);
    __asm__ volatile("mv a1, %0\nli a0, 0\nfence.i\nmret" : : "r"(device_tree) : "a0", "a1", "memory");
    __builtin_unreachable();
}
