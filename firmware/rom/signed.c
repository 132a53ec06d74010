/* The policy of a SoC with an owner: only what the owner signed may run.
 *
 * It is chosen when the ROM is linked. So no flag, in the record or elsewhere, can turn the check off.
 */
#include <string.h>

#include "rom.h"

liteseal_boot_status rom_check_manifest(struct boot *boot)
{
    /* PROMISE: NO_ROLLBACK - no image runs, from flash or the serial port, unless the minimum was read */
    if (!liteseal_load_minimum(&boot->owner))
        return LITESEAL_BOOT_NO_FLASH;
    liteseal_boot_status status = liteseal_check_form(&boot->manifest);
    if (!status)
        status = liteseal_check_signature(&boot->manifest, &boot->owner);
    return status ? status : liteseal_check_fields(&boot->manifest, &boot->owner);
}

void rom_prevent_rollback(const struct boot *boot)
{
    /* A chip that cannot be written must not stop the only good image. The next boot tries again. */
    if (!liteseal_raise_minimum(&boot->owner, &boot->manifest))
        rom_say("boot: the minimum version could not be raised: the flash is protected or worn out\n");
}

/* Leaves the image's own key in `key`, and returns whether it is the one that the manifest means. */
static bool unwrap(const struct manifest *manifest, sm4_key *key)
{
    _Alignas(4) uint8_t secret[SM4_KEY_BYTES], digest[SM3_DIGEST_BYTES];
    liteseal_read_record(RECORD_BOOT_KEY_INDEX, secret, sizeof secret);
    bool right = sm4_set_key(key, sm4_fastest(), secret) == CRYPTO_OK &&
                 sm4_decrypt(key, SM4_ECB, NULL, manifest->wrapped_key, sizeof secret, secret, NULL) == CRYPTO_OK &&
                 sm3(sm3_fastest(), secret, sizeof secret, digest) == CRYPTO_OK &&
                 crypto_equal(digest, manifest->key_check, sizeof manifest->key_check) &&
                 sm4_set_key(key, sm4_fastest(), secret) == CRYPTO_OK;
    crypto_wipe(secret, sizeof secret);
    return right;
}

liteseal_boot_status rom_decrypt(const struct boot *boot)
{
    /* No key is used for a second payload, so the counter can start at zero. */
    static const uint8_t counter[SM4_BLOCK_BYTES];
    const struct manifest *manifest = &boot->manifest;
    if (!(manifest->flags & MANIFEST_ENCRYPTED))
        return LITESEAL_BOOT_OK;
    sm4_key key;
    bool right = unwrap(manifest, &key) &&
                 sm4_decrypt(&key, SM4_CTR, counter, boot->ram, manifest->payload_bytes, boot->ram, NULL) == CRYPTO_OK;
    sm4_erase_key(&key);
    return right ? LITESEAL_BOOT_OK : LITESEAL_BOOT_OTHER_BOOT_KEY;
}
