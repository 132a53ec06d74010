/* Writes a new image into the slot that is not running.
 *
 * The order is what makes it safe: the slot is forgotten first and installed last, and the running slot is never
 * written. The checks here only spare a reset. The boot ROM makes them all again, and it alone decides what runs.
 */
#include <string.h>

#include "boot.h"

enum { READ_BACK_BYTES = 512 };

bool liteseal_update_is_pending;

/* In a chip that is too small, a slot's addresses would wrap around onto the bitstream. */
static bool find_flash(struct owner *owner)
{
    if (!liteseal_has_flash())
        return false;
    liteseal_read_record(0, owner, sizeof *owner);
    uint32_t chip_bytes = liteseal_flash_bytes();
    return chip_bytes && chip_bytes >= owner->first_slot + 2 * owner->slot_bytes;
}

/* Reads the owner's record, with the minimum that the boot ROM enforces. A development SoC stores none. */
static bool read_policy(struct owner *owner)
{
    return find_flash(owner) && (!(owner->flags & OWNER_HAS_PUBLIC_KEY) || liteseal_load_minimum(owner));
}

liteseal_boot_status liteseal_get_min_version(uint32_t *version)
{
    struct owner owner;
    if (!read_policy(&owner))
        return LITESEAL_BOOT_NO_FLASH;
    *version = owner.min_version;
    return LITESEAL_BOOT_OK;
}

bool liteseal_on_trial(void)
{
    struct owner owner;
    enum liteseal_slot slot = liteseal_boot_slot();
    return slot && find_flash(&owner) && !liteseal_slot_state(&owner, slot).confirmed;
}

bool liteseal_get_failed_update(uint32_t *version)
{
    struct owner owner;
    enum liteseal_slot slot = liteseal_boot_slot();
    if (!slot || liteseal_update_is_pending || !find_flash(&owner))
        return false;
    enum liteseal_slot newer = liteseal_newer_slot(&owner);
    if (newer == slot || !liteseal_slot_state(&owner, newer).installed)
        return false;
    if (version)
        liteseal_flash_read(liteseal_slot_offset(&owner, newer) + offsetof(struct manifest, version), version,
                            sizeof *version);
    return true;
}

liteseal_boot_status liteseal_confirm(void)
{
    struct owner owner;
    enum liteseal_slot slot = liteseal_boot_slot();
    if (!slot)
        return LITESEAL_BOOT_OK;
    if (!find_flash(&owner))
        return LITESEAL_BOOT_NO_FLASH;
    if (!liteseal_slot_state(&owner, slot).confirmed && !liteseal_slot_mark(&owner, slot, MARK_CONFIRMED))
        return LITESEAL_BOOT_FLASH_FAILED;
    liteseal_set_deadline(0);
    return LITESEAL_BOOT_OK;
}

/* A program that came over the serial port spares the newest image that has confirmed itself. */
static enum liteseal_slot slot_to_keep(const struct owner *owner)
{
    if (liteseal_boot_slot())
        return liteseal_boot_slot();
    enum liteseal_slot newer = liteseal_newer_slot(owner);
    return liteseal_slot_state(owner, newer).confirmed ? newer : other_slot(newer);
}

liteseal_boot_status liteseal_update_begin(liteseal_update *update)
{
    struct owner owner;
    *update = (liteseal_update){.status = LITESEAL_BOOT_OK};
    if (!find_flash(&owner))
        return update->status = LITESEAL_BOOT_NO_FLASH;
    if (liteseal_on_trial())
        return update->status = LITESEAL_BOOT_UNCONFIRMED;
    update->slot = other_slot(slot_to_keep(&owner));
    return LITESEAL_BOOT_OK;
}

static liteseal_boot_status status_of(const liteseal_update *update)
{
    return update->status || update->slot ? update->status : LITESEAL_BOOT_NOT_BEGUN;
}

/* Erases each sector when the image first reaches it. */
static liteseal_boot_status store(uint32_t offset, const void *bytes, size_t length)
{
    uint32_t sector = (offset + FLASH_SECTOR_BYTES - 1) / FLASH_SECTOR_BYTES * FLASH_SECTOR_BYTES;
    for (; sector < offset + length; sector += FLASH_SECTOR_BYTES) {
        if (!liteseal_flash_erase(sector))
            return LITESEAL_BOOT_FLASH_FAILED;
    }
    return liteseal_flash_program(offset, bytes, length) ? LITESEAL_BOOT_OK : LITESEAL_BOOT_FLASH_FAILED;
}

static liteseal_boot_status take_manifest(struct owner *owner, enum liteseal_slot slot, const struct manifest *manifest)
{
    if (!read_policy(owner))
        return LITESEAL_BOOT_NO_FLASH;
    liteseal_boot_status status = liteseal_check_form(manifest);
    if (!status && owner->flags & OWNER_HAS_PUBLIC_KEY)
        status = liteseal_check_signature(manifest, owner);
    if (!status)
        status = liteseal_check_fields(manifest, owner);
    if (status)
        return status;
    if (manifest->version < liteseal_boot_version())
        return LITESEAL_BOOT_TOO_OLD;
    if (!liteseal_slot_forget(owner, slot))
        return LITESEAL_BOOT_FLASH_FAILED;
    return store(liteseal_slot_offset(owner, slot), manifest, sizeof *manifest);
}

liteseal_boot_status liteseal_update_write(liteseal_update *update, const void *bytes, size_t length)
{
    const struct manifest *manifest = (const struct manifest *)update->manifest;
    struct owner owner;
    if (status_of(update) || !length)
        return status_of(update);
    liteseal_read_record(0, &owner, offsetof(struct owner, public_keys));

    if (update->received < sizeof *manifest) {
        size_t missing = sizeof *manifest - update->received, taken = length < missing ? length : missing;
        memcpy((uint8_t *)update->manifest + update->received, bytes, taken);
        update->received += taken;
        if (taken == missing)
            update->status = take_manifest(&owner, update->slot, manifest);
        bytes = (const uint8_t *)bytes + taken;
        length -= taken;
        if (update->status || !length)
            return update->status;
    }
    if (length > sizeof *manifest + manifest->payload_bytes - update->received)
        return update->status = LITESEAL_BOOT_BAD_PAYLOAD;
    update->status = store(liteseal_slot_offset(&owner, update->slot) + update->received, bytes, length);
    update->received += length;
    return update->status;
}

static liteseal_boot_status read_back(uint32_t offset, const struct manifest *manifest)
{
    uint32_t piece[READ_BACK_BYTES / 4];
    sm3_context hash;
    sm3_init(&hash, sm3_fastest());
    for (uint32_t left = manifest->payload_bytes, length; left; left -= length, offset += length) {
        length = left < sizeof piece ? left : sizeof piece;
        liteseal_flash_read(offset, piece, length);
        sm3_update(&hash, piece, length);
    }
    return liteseal_check_payload(manifest, &hash);
}

liteseal_boot_status liteseal_update_finish(liteseal_update *update)
{
    const struct manifest *manifest = (const struct manifest *)update->manifest;
    struct owner owner;
    if (status_of(update))
        return status_of(update);
    if (update->received < sizeof *manifest)
        return update->status = LITESEAL_BOOT_BAD_MANIFEST;
    if (update->received != sizeof *manifest + manifest->payload_bytes)
        return update->status = LITESEAL_BOOT_BAD_PAYLOAD;
    liteseal_read_record(0, &owner, sizeof owner);
    update->status = read_back(liteseal_slot_offset(&owner, update->slot) + sizeof *manifest, manifest);
    if (!update->status && !liteseal_slot_install(&owner, update->slot))
        update->status = LITESEAL_BOOT_FLASH_FAILED;
    liteseal_update_is_pending = !update->status;
    update->slot = LITESEAL_SLOT_NONE;
    return update->status;
}
