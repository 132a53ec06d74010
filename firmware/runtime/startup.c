/* Prepares what C promises a program, such as zeroed variables and its arguments, and then calls main. */
#include <stdlib.h>
#include <string.h>

#include "board.h"
#include "runtime.h"

extern char __bss_start[], __image_end[], _end[];
extern char **environ;
extern int main(int argc, char **argv, char **envp);
extern void __libc_init_array(void);
extern void __libc_fini_array(void);

/* See start.S. */
extern const struct {
    char magic[4];
    uint32_t image_end, memory_end, packed_bytes;
} liteseal_header;

REPLACEABLE void *__dso_handle;
const char *liteseal_program_name;

/* Points `list` at `count` strings that follow each other, and returns what comes after them. */
static char *split(char **list, int count, char *text)
{
    for (int index = 0; index < count; index++) {
        list[index] = text;
        text += strlen(text) + 1;
    }
    list[count] = NULL;
    return text;
}

static void __attribute__((noreturn)) run_main(int argc, int envc, char *text)
{
    char *argv[argc + 1], *envp[envc + 1];
    split(envp, envc, split(argv, argc, text));
    environ = envp;
    liteseal_program_name = argv[0];
    atexit(__libc_fini_array);
    __libc_init_array();
    if (hosted())
        host_finish(host_begin(HOST_MAIN));
    exit(main(argc, argv, environ));
}

static void clear_bss(void)
{
    memset(__bss_start, 0, (size_t)(_end - __bss_start));
}

static void __attribute__((noreturn)) start_in_simulator(void)
{
    uint32_t interrupts = host_begin(HOST_START);
    int flags = host_result();
    host_get(); /* the boot count */
    uint32_t seconds = host_get();
    host_end(interrupts);

    if (!(flags & HOST_MEMORY_IS_ZERO))
        clear_bss();
    liteseal_set_heap_end((uintptr_t)_end);
    liteseal_start_clock(flags & HOST_INSTRUCTION_CLOCK, seconds);

    interrupts = host_begin(HOST_ARGUMENTS);
    size_t size = (size_t)host_result();
    int argc = (int)host_get(), envc = (int)host_get();
    char *text = __builtin_alloca(size);
    liteseal_host_get_bytes(text, size);
    host_end(interrupts);
    run_main(argc, envc, text);
}

static void __attribute__((noreturn)) start_on_board(void)
{
    static char default_name[] = "program";
    size_t packed_bytes = liteseal_header.packed_bytes;
    uintptr_t heap_start = (uintptr_t)_end + packed_bytes;
    if (stack_pointer() < heap_start) {
        liteseal_print("error: the program is too big for this memory\n");
        liteseal_halt(2);
    }
    /* The pack was loaded where the zeroed variables belong, and may be longer than they are. gcc takes two
     * symbols for two objects that cannot overlap, and would turn a direct call into memcpy. */
    void *(*volatile move)(void *, const void *, size_t) = memmove;
    struct pack *pack = move(_end, __image_end, packed_bytes);
    clear_bss();
    liteseal_set_heap_end(heap_start);
    liteseal_start_clock(0, 0);
    if (!packed_bytes)
        run_main(1, 0, default_name);
    liteseal_packed_files = (struct packed_file *)(pack->text + pack->text_bytes);
    /* The strings after the arguments are the environment, except for the empty ones of the padding. */
    int strings = 0, envc = 0;
    for (const char *text = pack->text; text < pack->text + pack->text_bytes; text += strlen(text) + 1)
        envc += ++strings > (int)pack->argc && *text;
    run_main((int)pack->argc, envc, pack->text);
}

void __attribute__((noreturn)) liteseal_start(void)
{
    if (hosted())
        start_in_simulator();
    start_on_board();
}
