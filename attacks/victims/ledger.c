// A victim for campaigns: transfers between accounts that compete for a few sets of the cache.
#include <liteseal.h>
#include <stdint.h>

enum { BRANCHES = 10, ACCOUNTS = 2, DAYS = 2, TRANSFERS_A_DAY = 12 };

struct account {
    uint32_t balance, transfers, history[14];
};

// Each branch has a timestamp block of its own.
static struct {
    struct account accounts[ACCOUNTS];
} __attribute__((aligned(2048))) branches[BRANCHES];

static struct account *pick(void) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return &branches[(state >> 8) % BRANCHES].accounts[(state >> 24) % ACCOUNTS];
}

static void book(struct account *account, uint32_t amount) {
    account->balance += amount;
    account->history[account->transfers++ % 14] = amount;
}

int main(void) {
    for (int day = 1; day <= DAYS; day++) {
        for (int transfer = 1; transfer <= TRANSFERS_A_DAY; transfer++) {
            book(pick(), -(day * transfer));
            book(pick(), day * transfer);
        }
        liteseal_flush();
    }
    uint32_t audit = 0;
    for (int branch = 0; branch < BRANCHES; branch++)
        for (int i = 0; i < ACCOUNTS; i++) {
            const struct account *account = &branches[branch].accounts[i];
            audit = audit * 31 + account->balance + account->transfers + account->history[0];
        }
    liteseal_print_hex(audit);
    return 0;
}
