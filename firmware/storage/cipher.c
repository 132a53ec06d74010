/* The cryptography of protected storage: SM4-GCM for a record's data, and HMAC-SM3 for descriptors and nonces. */
#include <stdlib.h>
#include <string.h>

#include "store.h"

enum { ENTROPY_BYTES = 16 };
/* The uid, length and flags. */
enum { ASSOCIATED_BYTES = offsetof(struct record_fields, nonce) };

static sm4_key data_key;
/* Keyed once, and cloned for each message. */
static sm3_hmac_context descriptor_hmac, nonce_hmac;

static psa_status_t convert_status(crypto_status status)
{
    if (status == CRYPTO_BAD_TAG) {
        return PSA_ERROR_INVALID_SIGNATURE;
    }
    return status == CRYPTO_OK ? PSA_SUCCESS : PSA_ERROR_GENERIC_ERROR;
}

static bool derive_key(const uint8_t key[STORAGE_KEY_BYTES], const char *label, uint8_t subkey[SM3_DIGEST_BYTES])
{
    return sm3_hmac(sm3_fastest(), key, STORAGE_KEY_BYTES, label, strlen(label), subkey) == CRYPTO_OK;
}

psa_status_t liteseal_derive_storage_keys(const uint8_t key[STORAGE_KEY_BYTES])
{
    uint8_t subkey[SM3_DIGEST_BYTES];
    const bool succeeded = derive_key(key, "LiteSeal storage data", subkey) &&
                           sm4_set_key(&data_key, sm4_fastest(), subkey) == CRYPTO_OK &&
                           derive_key(key, "LiteSeal storage descriptor", subkey) &&
                           sm3_hmac_init(&descriptor_hmac, sm3_fastest(), subkey, sizeof subkey) == CRYPTO_OK &&
                           derive_key(key, "LiteSeal storage nonce", subkey) &&
                           sm3_hmac_init(&nonce_hmac, sm3_fastest(), subkey, sizeof subkey) == CRYPTO_OK;
    crypto_wipe(subkey, sizeof subkey);
    return succeeded ? PSA_SUCCESS : PSA_ERROR_GENERIC_ERROR;
}

psa_status_t liteseal_sign_descriptor(struct descriptor *descriptor, const uint8_t previous_mac[MAC_BYTES])
{
    uint8_t digest[SM3_DIGEST_BYTES] = {0};
    sm3_hmac_context hmac = descriptor_hmac;
    sm3_hmac_update(&hmac, previous_mac, MAC_BYTES);
    sm3_hmac_update(&hmac, descriptor, offsetof(struct descriptor, mac));
    const crypto_status status = sm3_hmac_final(&hmac, digest);
    memcpy(descriptor->mac, digest, MAC_BYTES);
    return convert_status(status);
}

psa_status_t liteseal_verify_descriptor(const struct descriptor *descriptor, const uint8_t previous_mac[MAC_BYTES])
{
    struct descriptor expected = *descriptor;
    const psa_status_t status = liteseal_sign_descriptor(&expected, previous_mac);
    if (status != PSA_SUCCESS) {
        return status;
    }
    return crypto_equal(expected.mac, descriptor->mac, MAC_BYTES) ? PSA_SUCCESS : PSA_ERROR_INVALID_SIGNATURE;
}

/* A counter in flash would repeat once an older image is restored. So the nonce is a MAC of random bytes, the log's
 * history and the message itself: even if the TRNG fails, two different messages get different nonces. */
psa_status_t liteseal_seal_record(struct record *record, const uint8_t previous_mac[MAC_BYTES])
{
    struct record_fields *fields = &record->fields;
    uint8_t entropy[ENTROPY_BYTES];
    uint8_t digest[SM3_DIGEST_BYTES];
    liteseal_get_storage_entropy(entropy, sizeof entropy);
    sm3_hmac_context hmac = nonce_hmac;
    sm3_hmac_update(&hmac, entropy, sizeof entropy);
    sm3_hmac_update(&hmac, previous_mac, MAC_BYTES);
    sm3_hmac_update(&hmac, fields, ASSOCIATED_BYTES);
    sm3_hmac_update(&hmac, record->body, fields->length);
    crypto_status status = sm3_hmac_final(&hmac, digest);
    if (status == CRYPTO_OK) {
        memcpy(fields->nonce, digest, NONCE_BYTES);
        status = sm4_gcm_encrypt(&data_key, fields->nonce, NONCE_BYTES, fields, ASSOCIATED_BYTES, record->body,
                                 fields->length, record->body, record->body + fields->length);
    }
    if (status != CRYPTO_OK) {
        crypto_wipe(record->body, fields->length);
    }
    return convert_status(status);
}

psa_status_t liteseal_open_record(const struct record *record, size_t offset, size_t length, void *output)
{
    const struct record_fields *fields = &record->fields;
    /* malloc(0) may return NULL. */
    uint8_t *plaintext = malloc(fields->length + 1U);
    if (!plaintext) {
        return PSA_ERROR_INSUFFICIENT_MEMORY;
    }
    const crypto_status status =
        sm4_gcm_decrypt(&data_key, fields->nonce, NONCE_BYTES, fields, ASSOCIATED_BYTES, record->body,
                        fields->length, plaintext, record->body + fields->length);
    if (status == CRYPTO_OK && length) {
        memcpy(output, plaintext + offset, length);
    }
    crypto_wipe(plaintext, fields->length);
    free(plaintext);
    return convert_status(status);
}
