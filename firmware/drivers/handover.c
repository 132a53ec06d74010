/* Moves the boot ROM's hand-over from SRAM to protected memory. Only a program that uses a key links this. */
#include "../boot/handover.h"

#include <liteseal/crypto.h>
#include <liteseal/csr.h>
#include <string.h>

static struct handover handover;

static void load_handover(void)
{
    struct handover *source = (struct handover *)HANDOVER_ADDRESS; /* NOLINT(performance-no-int-to-ptr) */
    if (source->format == HANDOVER_FORMAT) {
        handover = *source;
        crypto_wipe(source, sizeof *source);
    }
}

/* Runs before any constructor, so before a trap handler's stack can overwrite the source. */
static void (*const preinit_entry)(void) __attribute__((section(".preinit_array"), used)) = load_handover;

const struct handover *liteseal_get_handover(void)
{
    return handover.format == HANDOVER_FORMAT ? &handover : NULL;
}

int liteseal_get_storage_key(uint8_t key[HANDOVER_KEY_BYTES])
{
    if (!liteseal_get_handover()) {
        return -1;
    }
    memcpy(key, handover.storage_key, sizeof handover.storage_key);
    return 0;
}
