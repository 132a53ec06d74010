/* Connects protected storage to the SoC: the flash map, the storage key, the TRNG and the C library's lock. */
#include <liteseal/trng.h>
#include <string.h>

#include "../boot/handover.h"
#include "../runtime/runtime.h"
#include "store.h"

/* The slots' state sectors lie between the storage region and the first slot. */
enum { STATE_BYTES = 2 * FLASH_SECTOR_BYTES };

bool liteseal_open_storage_device(struct storage_region *region, uint8_t key[STORAGE_KEY_BYTES])
{
    struct owner owner;
    if (!liteseal_has_flash()) {
        return false;
    }
    liteseal_read_record(0, &owner, sizeof owner);
    *region = (struct storage_region){owner.storage_offset, owner.first_slot - STATE_BYTES - owner.storage_offset};
    /* An absent or busy chip would read as an empty store. */
    return liteseal_flash_bytes() >= owner.first_slot && liteseal_get_storage_key(key) == 0;
}

void liteseal_get_storage_entropy(void *bytes, size_t length)
{
    if (liteseal_random(bytes, length) != 0) {
        memset(bytes, 0, length);
    }
}

void liteseal_lock_storage(void)
{
    liteseal_take_lock(liteseal_once_lock);
}

void liteseal_unlock_storage(void)
{
    liteseal_give_lock(liteseal_once_lock);
}
