/* A pre-emptive scheduler, and three tasks that share the C library under it.
 *
 * A timer interrupts whichever task runs, and the runtime saves that task's registers on its own stack. All that
 * is left for a scheduler is to keep the pointer to them, and to return another. A task that sleeps thus lies
 * wholly in DRAM, where an attacker would love to change it: scheduler.toml tries.
 */
#include <liteseal/tasks.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_TASKS = 4, STACK_BYTES = 4096, TICKS_PER_SECOND = 5000 };

struct task {
    struct liteseal_context *context; /* while it does not run */
    unsigned wakes_at;
    volatile int has_ended;
    void (*function)(void);
};

static struct task tasks[MOST_TASKS]; /* the first is main, which never sleeps */
static unsigned task_count = 1, running;
static volatile unsigned ticks;
LITESEAL_LINE static char stacks[MOST_TASKS - 1][STACK_BYTES];

static void on_timer(void)
{
    CSR(CSR_TIMER0_EV_PENDING) = 1;
    ticks++;
}

/* Round robin, after each tick and each yield. */
static struct liteseal_context *choose(struct liteseal_context *interrupted)
{
    tasks[running].context = interrupted;
    do
        running = (running + 1) % task_count;
    while (tasks[running].has_ended || (int)(tasks[running].wakes_at - ticks) > 0);
    return tasks[running].context;
}

static void run_task(void *argument)
{
    struct task *task = argument;
    task->function();
    task->has_ended = 1;
    liteseal_yield();
}

static struct task *add_task(void (*function)(void))
{
    struct task *task = &tasks[task_count];
    task->function = function;
    task->context = liteseal_new_context(stacks[task_count - 1], STACK_BYTES, run_task, task);
    task_count++;
    return task;
}

static void sleep_ticks(unsigned count)
{
    tasks[running].wakes_at = ticks + count;
    liteseal_yield();
}

static void start_scheduler(void)
{
    liteseal_on_trap(choose);
    CSR(CSR_TIMER0_LOAD) = CSR(CSR_TIMER0_RELOAD) = CSR(CSR_FEATURES_CLOCK_HZ) / TICKS_PER_SECOND;
    CSR(CSR_TIMER0_EN) = 1;
    CSR(CSR_TIMER0_EV_PENDING) = CSR(CSR_TIMER0_EV_ENABLE) = 1;
    liteseal_on_interrupt(CSR_TIMER0_IRQ, on_timer);
}

static void wait_for(const struct task *task)
{
    while (!task->has_ended)
        liteseal_yield();
}

/* The tasks. The first two never yield, so only the timer takes the CPU from them. */

static unsigned primes, longest_chain;

static void count_primes(void)
{
    enum { LIMIT = 5000 };
    char *is_composite = calloc(LIMIT, 1);
    for (unsigned number = 2; number < LIMIT; number++) {
        primes += !is_composite[number];
        for (unsigned multiple = number * number; !is_composite[number] && multiple < LIMIT; multiple += number)
            is_composite[multiple] = 1;
    }
    free(is_composite);
}

static void follow_collatz_chains(void)
{
    for (unsigned start = 1; start < 300; start++) {
        unsigned steps = 0;
        for (unsigned number = start; number != 1; steps++)
            number = number % 2 ? 3 * number + 1 : number / 2;
        longest_chain = steps > longest_chain ? steps : longest_chain;
    }
}

static void keep_the_balance(void)
{
    volatile unsigned balance = 100;
    sleep_ticks(40);
    printf("the balance is %u\n", balance);
}

int main(void)
{
    struct task *keeper = add_task(keep_the_balance);
    struct task *sieve = add_task(count_primes), *collatz = add_task(follow_collatz_chains);
    start_scheduler();

    while (!keeper->wakes_at)
        liteseal_yield();
    liteseal_flush();
    liteseal_mark_at(1, &keeper->context->trap.pc);

    wait_for(keeper);
    wait_for(sieve);
    wait_for(collatz);
    printf("%u primes, and a chain of %u steps\n", primes, longest_chain);
    return 0;
}
