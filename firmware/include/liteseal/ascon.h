/* Ascon: the four functions of NIST SP 800-232, and Ascon-128 and Ascon-128a of version 1.2.
 * See crypto.h for the ground rules. An error sticks to its context.
 */
#ifndef LITESEAL_ASCON_H
#define LITESEAL_ASCON_H

#include <liteseal/crypto.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ASCON_KEY_BYTES 16
#define ASCON_NONCE_BYTES 16
#define ASCON_TAG_BYTES 16
#define ASCON_DIGEST_BYTES 32
#define ASCON_MAX_CUSTOMIZATION_BYTES 256

typedef struct ascon_backend ascon_backend;
extern const ascon_backend ascon_hardware, ascon_software;

/* The hardware if this SoC has it, and otherwise the software. */
const ascon_backend *ascon_fastest(void);

typedef enum {
    ASCON_AEAD128,
    ASCON_128_V12,
    ASCON_128A_V12,
    ASCON_HASH256,
    ASCON_XOF128,
    ASCON_CXOF128,
} ascon_variant;

typedef struct {
    const ascon_backend *backend;
    ascon_variant variant;
    uint32_t words[ASCON_KEY_BYTES / 4];
} ascon_key;

typedef struct {
    ascon_key key;
    crypto_status status;
    uint8_t phase, used;
    uint64_t state[5];
    uint32_t pending[4];
} ascon_context;

/* `variant` is one of the first three. */
crypto_status ascon_set_key(ascon_key *key, const ascon_backend *backend, ascon_variant variant,
                            const uint8_t bytes[ASCON_KEY_BYTES]);
void ascon_erase_key(ascon_key *key);

crypto_status ascon_encrypt(const ascon_key *key, const uint8_t nonce[ASCON_NONCE_BYTES], const void *aad,
                            size_t aad_length, const void *plaintext, size_t length, void *ciphertext,
                            uint8_t tag[ASCON_TAG_BYTES]);
/* Leaves zeros in `plaintext` if the tag is wrong. */
crypto_status ascon_decrypt(const ascon_key *key, const uint8_t nonce[ASCON_NONCE_BYTES], const void *aad,
                            size_t aad_length, const void *ciphertext, size_t length, void *plaintext,
                            const uint8_t tag[ASCON_TAG_BYTES]);

/* Call init, aad any number of times, encrypt_update or decrypt_update any number of times, and then
 * final or verify, which wipe the context. Streamed plaintext is not to be trusted before verify. */
crypto_status ascon_aead_init(ascon_context *context, const ascon_key *key,
                              const uint8_t nonce[ASCON_NONCE_BYTES]);
crypto_status ascon_aead_aad(ascon_context *context, const void *aad, size_t length);
crypto_status ascon_aead_encrypt_update(ascon_context *context, const void *plaintext, size_t length,
                                        void *ciphertext);
crypto_status ascon_aead_decrypt_update(ascon_context *context, const void *ciphertext, size_t length,
                                        void *plaintext);
crypto_status ascon_aead_final(ascon_context *context, uint8_t tag[ASCON_TAG_BYTES]);
crypto_status ascon_aead_verify(ascon_context *context, const uint8_t tag[ASCON_TAG_BYTES]);

crypto_status ascon_hash256(const ascon_backend *backend, const void *message, size_t length,
                            uint8_t digest[ASCON_DIGEST_BYTES]);
crypto_status ascon_xof128(const ascon_backend *backend, const void *message, size_t length, void *output,
                           size_t output_length);
crypto_status ascon_cxof128(const ascon_backend *backend, const void *customization,
                            size_t customization_length, const void *message, size_t length, void *output,
                            size_t output_length);

/* Call an init, then absorb any number of times. Hash256 ends with final, which wipes the context. The
 * other two are squeezed any number of times; wipe them with crypto_wipe if their input was secret. */
crypto_status ascon_hash256_init(ascon_context *context, const ascon_backend *backend);
crypto_status ascon_xof128_init(ascon_context *context, const ascon_backend *backend);
crypto_status ascon_cxof128_init(ascon_context *context, const ascon_backend *backend,
                                 const void *customization, size_t customization_length);
crypto_status ascon_absorb(ascon_context *context, const void *message, size_t length);
crypto_status ascon_hash256_final(ascon_context *context, uint8_t digest[ASCON_DIGEST_BYTES]);
crypto_status ascon_squeeze(ascon_context *context, void *output, size_t length);

#ifdef __cplusplus
}
#endif

#endif
