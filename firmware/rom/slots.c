/* Chooses a slot, and loads its image.
 *
 * Flash can answer two reads differently. So each byte is read once, and what is checked is the copy: the
 * manifest's in SRAM, and the payload's in protected memory.
 */
#include <string.h>

#include "rom.h"

/* Small enough to be hashed while it is still in the cache. */
enum { PIECE_BYTES = 4096 };

static liteseal_boot_status load_payload(const struct boot *boot, uint32_t offset)
{
    sm3_context hash;
    sm3_init(&hash, sm3_fastest());
    for (uint32_t done = 0, length; done < boot->manifest.payload_bytes; done += length) {
        length = boot->manifest.payload_bytes - done;
        if (length > PIECE_BYTES)
            length = PIECE_BYTES;
        liteseal_flash_read(offset + done, boot->ram + done, length);
        sm3_update(&hash, boot->ram + done, length);
    }
    liteseal_boot_status status = liteseal_check_payload(&boot->manifest, &hash);
    return status ? status : rom_decrypt(boot);
}

static liteseal_boot_status load(struct boot *boot, enum liteseal_slot slot, struct slot_state state)
{
    uint32_t offset = liteseal_slot_offset(&boot->owner, slot);
    liteseal_flash_read(offset, &boot->manifest, sizeof boot->manifest);
    liteseal_boot_status status = rom_check_manifest(boot);
    if (status)
        return status;
    status = load_payload(boot, offset + sizeof boot->manifest);
    /* A trial that left no mark would be repeated at every reset, and never fall back. */
    if (!status && !state.confirmed && !state.tried && !liteseal_slot_mark(&boot->owner, slot, MARK_TRIED))
        status = LITESEAL_BOOT_FLASH_FAILED;
    if (status)
        memset(boot->ram, 0, boot->manifest.payload_bytes);
    return status;
}

static bool try_slot(struct boot *boot, enum liteseal_slot slot, struct slot_state state)
{
    liteseal_boot_status status = load(boot, slot, state);
    if (status)
        rom_refuse(slot, status);
    else if (state.confirmed)
        rom_prevent_rollback(boot);
    boot->slot = slot;
    boot->on_trial = !state.confirmed;
    return !status;
}

static bool has_failed_its_trial(struct slot_state state)
{
    return state.tried && !state.confirmed;
}

bool rom_load_from_flash(struct boot *boot)
{
    if (!liteseal_flash_bytes()) {
        rom_say("boot: no flash answers\n");
        return false;
    }
    enum liteseal_slot newer = liteseal_newer_slot(&boot->owner);
    const enum liteseal_slot slots[] = {newer, other_slot(newer)};
    struct slot_state states[2];
    for (int index = 0; index < 2; index++) {
        states[index] = liteseal_slot_state(&boot->owner, slots[index]);
        if (has_failed_its_trial(states[index]))
            rom_refuse(slots[index], LITESEAL_BOOT_UNCONFIRMED);
        else if (states[index].installed && try_slot(boot, slots[index], states[index]))
            return true;
    }
    /* Such an image is still better than none. */
    for (int index = 0; index < 2; index++) {
        if (has_failed_its_trial(states[index]) && try_slot(boot, slots[index], states[index]))
            return true;
    }
    if (!states[0].installed && !states[1].installed)
        rom_say("boot: the flash holds no image\n");
    return false;
}
