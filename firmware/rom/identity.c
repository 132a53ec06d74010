/* Derives the keys of a device that has a secret, and certifies the attestation key of the accepted image.
 *
 * The secret and the device key exist only on the stack, which rom_leave wipes, and in the accelerators, which their
 * drivers erase after each operation. Neither reaches DRAM. identity.py derives the same device key.
 */
#include <string.h>

#include "../crypto/sm2/internal.h"
#include "rom.h"

_Static_assert(sizeof(struct handover) == HANDOVER_BYTES, "entry.S copies HANDOVER_BYTES");

/* NIST SP 800-108 in counter mode with HMAC-SM3, for one block. The label's terminator is the separator. */
static bool derive_key(const uint8_t *secret, const char *label, const void *context, size_t context_length,
                       uint8_t key[HANDOVER_KEY_BYTES])
{
    static const uint8_t counter[] = {0, 0, 0, 1};
    static const uint8_t key_bits[] = {0, 0, 1, 0};
    sm3_hmac_context hmac;
    sm3_hmac_init(&hmac, sm3_fastest(), secret, DEVICE_SECRET_BYTES);
    sm3_hmac_update(&hmac, counter, sizeof counter);
    sm3_hmac_update(&hmac, label, strlen(label) + 1);
    sm3_hmac_update(&hmac, context, context_length);
    sm3_hmac_update(&hmac, key_bits, sizeof key_bits);
    return sm3_hmac_final(&hmac, key) == CRYPTO_OK;
}

/* One key in 2^32 is not below the group order. It is hashed again, which leaves the result unbiased. */
static bool derive_scalar(const uint8_t *secret, const char *label, const void *context, size_t context_length,
                          uint8_t scalar[SM2_BYTES])
{
    bool succeeded = derive_key(secret, label, context, context_length, scalar);
    while (succeeded && !liteseal_sm2_is_scalar(scalar)) {
        succeeded = sm3(&sm3_software, scalar, SM2_BYTES, scalar) == CRYPTO_OK;
    }
    return succeeded;
}

static bool derive_key_pair(const uint8_t *secret, const char *label, const void *context, size_t context_length,
                            sm2_key *key)
{
    return derive_scalar(secret, label, context, context_length, key->secret) &&
           sm2_set_key(sm2_fastest(), key, key->secret) == CRYPTO_OK;
}

static bool certify_image(const uint8_t *secret, const struct manifest *manifest, struct handover *handover)
{
    sm2_key device_key;
    sm2_key attestation_key;
    /* The context is all that the owner signed, so another payload, version or signer gives another key. */
    if (!derive_key_pair(secret, "LiteSeal device key", NULL, 0, &device_key) ||
        !derive_key_pair(secret, "LiteSeal attestation key", manifest, offsetof(struct manifest, signature),
                         &attestation_key)) {
        return false;
    }
    memcpy(handover->attestation_key, attestation_key.secret, SM2_BYTES);

    uint8_t *body = handover->certificate;
    const size_t length =
        rom_write_certificate_body(body, manifest, &device_key.public_key, &attestation_key.public_key);
    /* The nonce is a function of the secret and the message, so it does not depend on the TRNG. */
    _Alignas(4) uint8_t nonce[SM2_BYTES];
    _Alignas(4) uint8_t signature[SM2_SIGNATURE_BYTES];
    if (!derive_scalar(secret, "LiteSeal certificate nonce", body, length, nonce) ||
        sm2_sign_with_k(sm2_fastest(), &device_key, SM2_DEFAULT_ID, body, length, signature, nonce) != CRYPTO_OK) {
        return false;
    }
    handover->certificate_length = (uint32_t)rom_finish_certificate(body, length, signature);
    return true;
}

const struct handover *rom_create_handover(const struct boot *boot)
{
    static struct handover handover;
    if (!(boot->owner.flags & OWNER_HAS_DEVICE_SECRET)) {
        return NULL;
    }
    _Alignas(4) uint8_t secret[DEVICE_SECRET_BYTES];
    liteseal_read_record(RECORD_DEVICE_SECRET_INDEX, secret, sizeof secret);
    /* The first trusted key identifies the owner, even after it has been revoked. */
    const sm2_point *owner_key = &boot->owner.public_keys[0];
    const bool succeeded =
        derive_key(secret, "LiteSeal storage key", owner_key, sizeof *owner_key, handover.storage_key) &&
        certify_image(secret, &boot->manifest, &handover);
    crypto_wipe(secret, sizeof secret);
    if (!succeeded) {
        rom_say("boot: the device's keys could not be derived: an accelerator failed\n");
        return NULL;
    }
    handover.format = HANDOVER_FORMAT;
    return &handover;
}
