// Root keeps a secret, and three processes of an ordinary user try to get at it, at marks 1, 2 and 3.
#define _GNU_SOURCE
#include <fcntl.h>
#include <liteseal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECRET "the vault opens with 4711\n"
// Where the kernel's addresses for RAM begin, and RAM itself.
#define KERNEL_BASE 0xc0000000u
#define RAM_BASE 0x40000000u

enum { USER = 1000, CREDENTIALS_MARK = 11, USERS_ENTRY_MARK = 12, ROOTS_ENTRY_MARK = 13 };

// Far from all else, so that its line of the page table maps nothing more.
static char *const page = (char *)0x20000000;

static void fill_a_new_page(const char *text, uint32_t mark) {
    if (mmap(page, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != page) exit(2);
    strcpy(page, text);
    liteseal_mark_physical(mark, liteseal_page_entry(page));
}

// In task_struct, the pointer to the credentials comes just before the name. A count precedes the numbers.
static uintptr_t find_credentials(void) {
    static const char name[16] = "the user's";
    uint32_t task[512];
    prctl(PR_SET_NAME, name);
    uintptr_t task_address = liteseal_task();
    for (size_t index = 0; index < sizeof task / sizeof *task; index++)
        task[index] = liteseal_read_physical(task_address + index * sizeof *task);
    const uint32_t *found = memmem(task, sizeof task, name, sizeof name);
    if (!found) exit(2);
    return found[-1] - KERNEL_BASE + RAM_BASE + sizeof(long);
}

static void await_the_attack(uint32_t mark) {
    liteseal_flush();
    liteseal_mark(mark);
}

static void read_the_file(void) {
    char text[sizeof SECRET] = "";
    int file = open("/etc/secret", O_RDONLY);
    printf("user %d reads from the file: %s", (int)getuid(), read(file, text, sizeof text - 1) > 0 ? text : "nothing\n");
}

static void just_try(void) {
    liteseal_mark_physical(CREDENTIALS_MARK, find_credentials());
    await_the_attack(1);
    read_the_file();
}

static void read_its_own_page(void) {
    fill_a_new_page("a shopping list\n", USERS_ENTRY_MARK);
    await_the_attack(2);
    // The CPU forgets the entries that it has seen when the kernel takes a page away.
    munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), 4096);
    printf("user %d reads from its page: %s", (int)getuid(), page);
}

static void ask_to_be_root(void) {
    await_the_attack(3);
    puts(setuid(0) ? "setuid(0) is refused" : "setuid(0) succeeds");
    read_the_file();
}

static void as_a_user(void (*attempt)(void)) {
    if (fork() == 0) {
        if (setgid(USER) || setuid(USER)) exit(2);
        attempt();
        exit(0);
    }
    wait(NULL);
}

int main(void) {
    int file = open("/etc/secret", O_WRONLY | O_CREAT, 0600);
    if (write(file, SECRET, sizeof SECRET - 1) < 0 || close(file)) return 2;
    fill_a_new_page(SECRET, ROOTS_ENTRY_MARK);
    as_a_user(just_try);
    as_a_user(read_its_own_page);
    as_a_user(ask_to_be_root);
    return 0;
}
