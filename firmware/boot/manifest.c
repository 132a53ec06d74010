/* Decides whether a manifest is to be believed.
 *
 * It has a fixed size and no field that says where another is, so there is nothing to parse before the signature
 * has been verified. Until then a field can only get the image refused.
 */
#include <string.h>

#include "boot.h"

enum { FORMAT = 1 };

_Static_assert(sizeof(struct manifest) == LITESEAL_MANIFEST_BYTES, "the manifest has no padding");

liteseal_boot_status liteseal_check_form(const struct manifest *manifest)
{
    uint8_t checksum[SM3_DIGEST_BYTES];
    if (memcmp(manifest->magic, "LiteSeal", sizeof manifest->magic))
        return LITESEAL_BOOT_NOT_AN_IMAGE;
    if (manifest->format != FORMAT)
        return LITESEAL_BOOT_UNKNOWN_FORMAT;
    if (sm3(sm3_fastest(), manifest, offsetof(struct manifest, checksum), checksum) != CRYPTO_OK ||
        memcmp(checksum, manifest->checksum, sizeof checksum))
        return LITESEAL_BOOT_BAD_MANIFEST;
    return LITESEAL_BOOT_OK;
}

uint32_t liteseal_find_signer(const struct manifest *manifest, const struct owner *owner)
{
    uint32_t index = 0;
    while (index < owner->key_count && memcmp(&manifest->signer, &owner->public_keys[index], sizeof(sm2_point)))
        index++;
    return index;
}

liteseal_boot_status liteseal_check_signature(const struct manifest *manifest, const struct owner *owner)
{
    if (!(manifest->flags & MANIFEST_SIGNED))
        return LITESEAL_BOOT_UNSIGNED;
    uint32_t key_index = liteseal_find_signer(manifest, owner);
    if (key_index == owner->key_count)
        return LITESEAL_BOOT_OTHER_KEY;
    if (key_index < owner->min_key_index)
        return LITESEAL_BOOT_REVOKED_KEY;
    crypto_status verdict = sm2_verify(sm2_fastest(), &owner->public_keys[key_index], SM2_DEFAULT_ID, manifest,
                                       offsetof(struct manifest, signature), manifest->signature);
    return verdict == CRYPTO_OK ? LITESEAL_BOOT_OK : LITESEAL_BOOT_BAD_SIGNATURE;
}

liteseal_boot_status liteseal_check_fields(const struct manifest *manifest, const struct owner *owner)
{
    uint32_t length = manifest->payload_bytes;
    const uint32_t known_flags = MANIFEST_SIGNED | MANIFEST_ENCRYPTED | MANIFEST_REVOKES_EARLIER_KEYS;
    if (manifest->flags & ~known_flags || manifest->reserved)
        return LITESEAL_BOOT_UNKNOWN_FORMAT;
    if (!length || length % 4 || manifest->trial_ms > MOST_TRIAL_MS)
        return LITESEAL_BOOT_BAD_MANIFEST;
    if (manifest->version < owner->min_version)
        return LITESEAL_BOOT_TOO_OLD;
    if (length > owner->slot_bytes - sizeof *manifest || length > liteseal_main_ram_bytes())
        return LITESEAL_BOOT_TOO_LARGE;
    if (manifest->flags & MANIFEST_ENCRYPTED && !(owner->flags & OWNER_HAS_BOOT_KEY))
        return LITESEAL_BOOT_NO_BOOT_KEY;
    return LITESEAL_BOOT_OK;
}

liteseal_boot_status liteseal_check_payload(const struct manifest *manifest, sm3_context *hash)
{
    uint8_t digest[SM3_DIGEST_BYTES];
    if (sm3_final(hash, digest) != CRYPTO_OK || memcmp(digest, manifest->payload_digest, sizeof digest))
        return LITESEAL_BOOT_BAD_PAYLOAD;
    return LITESEAL_BOOT_OK;
}

const char *liteseal_boot_strerror(liteseal_boot_status status)
{
    switch (status) {
    case LITESEAL_BOOT_OK: return "no error";
    case LITESEAL_BOOT_NOT_AN_IMAGE: return "this is not an image for flash";
    case LITESEAL_BOOT_UNKNOWN_FORMAT: return "the image has an unknown format";
    case LITESEAL_BOOT_BAD_MANIFEST: return "the manifest is damaged or truncated";
    case LITESEAL_BOOT_UNSIGNED: return "the image is not signed";
    case LITESEAL_BOOT_OTHER_KEY: return "the image is signed with another key";
    case LITESEAL_BOOT_BAD_SIGNATURE: return "the signature is not valid";
    case LITESEAL_BOOT_TOO_OLD: return "the image's version is too old";
    case LITESEAL_BOOT_TOO_LARGE: return "the image is too large for its slot or for memory";
    case LITESEAL_BOOT_BAD_PAYLOAD: return "the payload does not match its digest: it is changed or truncated";
    case LITESEAL_BOOT_NO_BOOT_KEY: return "the image is encrypted, and this SoC has no boot key";
    case LITESEAL_BOOT_OTHER_BOOT_KEY: return "the image is encrypted for another boot key";
    case LITESEAL_BOOT_NO_FLASH: return "no flash answers, or it is smaller than the SoC was built for";
    case LITESEAL_BOOT_FLASH_FAILED: return "the flash could not be written: it is protected or worn out";
    case LITESEAL_BOOT_UNCONFIRMED: return "the image was tried and has not confirmed itself";
    case LITESEAL_BOOT_NOT_BEGUN: return "no update is under way";
    case LITESEAL_BOOT_REVOKED_KEY: return "the image is signed with a revoked key";
    }
    return "unknown error";
}
