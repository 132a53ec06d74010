/* SM4 (GB/T 32907) in ECB, CBC, CTR and GCM. See crypto.h for the ground rules.
 *
 * A context points to its key, which must outlive it. An error sticks to its context.
 */
#ifndef LITESEAL_SM4_H
#define LITESEAL_SM4_H

#include <liteseal/crypto.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SM4_BLOCK_BYTES 16
#define SM4_KEY_BYTES 16
#define SM4_GCM_TAG_BYTES 16
#define SM4_PADDED_BYTES(length) (((length) / SM4_BLOCK_BYTES + 1) * SM4_BLOCK_BYTES)

typedef struct sm4_backend sm4_backend;
extern const sm4_backend sm4_hardware;            /* the core expands the key */
extern const sm4_backend sm4_hardware_round_keys; /* software expands it, and the core takes the round keys */
extern const sm4_backend sm4_software;            /* bitsliced: no address or branch depends on a secret */

/* The hardware if this SoC has it, and otherwise the software. */
const sm4_backend *sm4_fastest(void);

typedef struct {
    const sm4_backend *backend;
    crypto_status status;
    uint32_t words[32];
} sm4_key;

crypto_status sm4_set_key(sm4_key *key, const sm4_backend *backend, const uint8_t bytes[SM4_KEY_BYTES]);
void sm4_erase_key(sm4_key *key);

typedef enum {
    SM4_ECB,       /* whole blocks only; the IV is not used and may be NULL */
    SM4_ECB_PKCS7,
    SM4_CBC,       /* whole blocks only */
    SM4_CBC_PKCS7,
    SM4_CTR,       /* the IV is the first counter, a 128-bit big-endian number */
} sm4_mode;

/* `output` needs `length` bytes, or SM4_PADDED_BYTES(length) to encrypt with padding. `written` gets the
 * length of the result, and may be NULL. Wrong padding leaves no plaintext in `output`. */
crypto_status sm4_encrypt(const sm4_key *key, sm4_mode mode, const uint8_t *iv, const void *input,
                          size_t length, void *output, size_t *written);
crypto_status sm4_decrypt(const sm4_key *key, sm4_mode mode, const uint8_t *iv, const void *input,
                          size_t length, void *output, size_t *written);

typedef struct {
    const sm4_key *key;
    crypto_status status;
    uint8_t operation;
    bool padded;
    size_t used;
    uint32_t chain[SM4_BLOCK_BYTES / 4];
    uint32_t pending[SM4_BLOCK_BYTES / 4];
} sm4_context;

crypto_status sm4_encrypt_init(sm4_context *context, const sm4_key *key, sm4_mode mode, const uint8_t *iv);
crypto_status sm4_decrypt_init(sm4_context *context, const sm4_key *key, sm4_mode mode, const uint8_t *iv);
/* CTR writes exactly `length` bytes. ECB and CBC write whole blocks, up to `length` + 15 bytes: to work
 * through one buffer in place, pass as `output` the end of what has been written so far. */
crypto_status sm4_update(sm4_context *context, const void *input, size_t length, void *output,
                         size_t *written);
/* Writes up to one block if the mode has padding, and nothing otherwise. Wipes the context. */
crypto_status sm4_final(sm4_context *context, void *output, size_t *written);

/* SP 800-38D. The nonce may have any length but 0; 12 bytes is usual. */
crypto_status sm4_gcm_encrypt(const sm4_key *key, const void *nonce, size_t nonce_length, const void *aad,
                              size_t aad_length, const void *plaintext, size_t length, void *ciphertext,
                              uint8_t tag[SM4_GCM_TAG_BYTES]);
/* Checks the tag first, and leaves `plaintext` untouched if it is wrong. If `ciphertext` changes after that check,
 * the call returns CRYPTO_BAD_TAG and zeroes `plaintext`. */
crypto_status sm4_gcm_decrypt(const sm4_key *key, const void *nonce, size_t nonce_length, const void *aad,
                              size_t aad_length, const void *ciphertext, size_t length, void *plaintext,
                              const uint8_t tag[SM4_GCM_TAG_BYTES]);

typedef struct {
    sm4_context counter;
    uint64_t hash_key[2], hash[2], aad_length, length;
    uint32_t tag_mask[SM4_GCM_TAG_BYTES / 4];
} sm4_gcm_context;

/* Call init, aad any number of times, encrypt_update or decrypt_update any number of times, and then
 * final or verify, which wipe the context. Streamed plaintext is not to be trusted before verify. */
crypto_status sm4_gcm_init(sm4_gcm_context *context, const sm4_key *key, const void *nonce,
                           size_t nonce_length);
crypto_status sm4_gcm_aad(sm4_gcm_context *context, const void *aad, size_t length);
crypto_status sm4_gcm_encrypt_update(sm4_gcm_context *context, const void *plaintext, size_t length,
                                     void *ciphertext);
crypto_status sm4_gcm_decrypt_update(sm4_gcm_context *context, const void *ciphertext, size_t length,
                                     void *plaintext);
crypto_status sm4_gcm_final(sm4_gcm_context *context, uint8_t tag[SM4_GCM_TAG_BYTES]);
crypto_status sm4_gcm_verify(sm4_gcm_context *context, const uint8_t tag[SM4_GCM_TAG_BYTES]);

#ifdef __cplusplus
}
#endif

#endif
