/* The program that boots Linux. It finishes the device tree with what only the running SoC knows, and starts the kernel. */
#include <liteseal/trng.h>
#include <string.h>

#include "../sbi/sbi.h"

enum { STATUS_CANNOT_BOOT = 2 };

/* See payload.py and device_tree.py. */
extern char linux_image[], linux_header[], linux_header_end[], dt_blob_start[];
extern char tree_seed[], tree_seed_end[];
extern uint32_t tree_memory_bytes, tree_timebase;
extern const uint32_t linux_min_memory, linux_messages_to_host;

static int refuse(const char *message)
{
    liteseal_print(message);
    return STATUS_CANNOT_BOOT;
}

int main(void)
{
    uint32_t memory_bytes = CSR(CSR_FEATURES_MAIN_RAM_BYTES);
    if (!CSR(CSR_MTIMER_DEADLINE))
        return refuse("error: this SoC cannot run Linux: build it with --cpu linux\n");
    if (memory_bytes < linux_min_memory)
        return refuse("error: Linux is too big for this memory\n");
    /* The kernel trusts the seed, so it must not get one of zeros. */
    if (liteseal_random(tree_seed, (size_t)(tree_seed_end - tree_seed)))
        return refuse("error: the TRNG gives no seed for Linux\n");
    tree_memory_bytes = __builtin_bswap32(memory_bytes);
    tree_timebase = __builtin_bswap32(CSR(CSR_FEATURES_CLOCK_HZ));
    memcpy(linux_image, linux_header, (size_t)(linux_header_end - linux_header));
    liteseal_enter_kernel((uintptr_t)linux_image, dt_blob_start, (int)linux_messages_to_host);
}
