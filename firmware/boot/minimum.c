/* Stores the minimum version and the first valid key in two flash sectors that only the boot ROM can write.
 *
 * Each sector holds one entry, and the larger of the valid entries applies. An update replaces the smaller one,
 * so a power failure cannot lower the result. An entry includes its complement: an interrupted program or erase
 * changes bits in one direction only, and therefore leaves the old entry, the new one, or an invalid one.
 */
#include <string.h>

#include "boot.h"

enum { SECTOR_COUNT = 2 };

/* `key_prefix` is the start of the key's x, so that the entry stays correct if a new record reorders the keys. */
struct minimum_entry {
    uint32_t version, key_prefix, version_complement, key_prefix_complement;
};

struct minimum {
    uint32_t version, key_index;
};

static uint32_t get_key_prefix(const struct owner *owner, uint32_t key_index)
{
    uint32_t prefix = 0;
    memcpy(&prefix, &owner->public_keys[key_index], sizeof prefix);
    return prefix;
}

static uint32_t get_sector_offset(const struct owner *owner, uint32_t sector_index)
{
    return owner->minimum_offset + (sector_index * FLASH_SECTOR_BYTES);
}

static struct minimum read_entry(const struct owner *owner, uint32_t sector_index)
{
    struct minimum_entry entry;
    struct minimum minimum = {0, 0};
    liteseal_flash_read(get_sector_offset(owner, sector_index), &entry, sizeof entry);
    if (entry.version != ~entry.version_complement || entry.key_prefix != ~entry.key_prefix_complement) {
        return minimum;
    }
    minimum.version = entry.version;
    for (uint32_t key_index = 0; key_index < owner->key_count; key_index++) {
        if (get_key_prefix(owner, key_index) == entry.key_prefix) {
            minimum.key_index = key_index;
        }
    }
    return minimum;
}

bool liteseal_load_minimum(struct owner *owner)
{
    /* A busy or absent chip reads as erased, which would mean no minimum. */
    if (!liteseal_flash_bytes()) {
        return false;
    }
    for (uint32_t sector_index = 0; sector_index < SECTOR_COUNT; sector_index++) {
        const struct minimum stored = read_entry(owner, sector_index);
        if (stored.version > owner->min_version) {
            owner->min_version = stored.version;
        }
        if (stored.key_index > owner->min_key_index) {
            owner->min_key_index = stored.key_index;
        }
    }
    return true;
}

bool liteseal_raise_minimum(const struct owner *owner, const struct manifest *manifest)
{
    const bool revokes = manifest->flags & MANIFEST_REVOKES_EARLIER_KEYS;
    const uint32_t key_index = revokes ? liteseal_find_signer(manifest, owner) : owner->min_key_index;
    if (manifest->version == owner->min_version && key_index == owner->min_key_index) {
        return true;
    }
    const struct minimum first = read_entry(owner, 0);
    const struct minimum second = read_entry(owner, 1);
    const bool first_is_larger =
        first.version != second.version ? first.version > second.version : first.key_index > second.key_index;
    const uint32_t offset = get_sector_offset(owner, first_is_larger ? 1 : 0);
    const uint32_t key_prefix = get_key_prefix(owner, key_index);
    const struct minimum_entry entry = {manifest->version, key_prefix, ~manifest->version, ~key_prefix};
    return liteseal_flash_erase(offset) && liteseal_flash_program(offset, &entry, sizeof entry);
}
