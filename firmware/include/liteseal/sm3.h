/* SM3 (GB/T 32905), HMAC-SM3 and the key derivation function of SM2. See crypto.h for the ground rules.
 *
 * An error sticks to its context, so it is enough to check the result of the final call.
 */
#ifndef LITESEAL_SM3_H
#define LITESEAL_SM3_H

#include <liteseal/crypto.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SM3_BLOCK_BYTES 64
#define SM3_DIGEST_BYTES 32

typedef struct sm3_backend sm3_backend;
extern const sm3_backend sm3_hardware, sm3_software;

/* The hardware if this SoC has it, and otherwise the software. */
const sm3_backend *sm3_fastest(void);

typedef struct {
    const sm3_backend *backend;
    crypto_status status;
    uint64_t length;
    uint32_t chain[SM3_DIGEST_BYTES / 4];
    uint32_t pending[SM3_BLOCK_BYTES / 4];
} sm3_context;

typedef struct {
    sm3_context inner, outer;
} sm3_hmac_context;

crypto_status sm3(const sm3_backend *backend, const void *message, size_t length,
                  uint8_t digest[SM3_DIGEST_BYTES]);

crypto_status sm3_init(sm3_context *context, const sm3_backend *backend);
crypto_status sm3_update(sm3_context *context, const void *message, size_t length);
/* Wipes the context. */
crypto_status sm3_final(sm3_context *context, uint8_t digest[SM3_DIGEST_BYTES]);

crypto_status sm3_hmac(const sm3_backend *backend, const void *key, size_t key_length, const void *message,
                       size_t length, uint8_t mac[SM3_DIGEST_BYTES]);

crypto_status sm3_hmac_init(sm3_hmac_context *context, const sm3_backend *backend, const void *key,
                            size_t key_length);
crypto_status sm3_hmac_update(sm3_hmac_context *context, const void *message, size_t length);
crypto_status sm3_hmac_final(sm3_hmac_context *context, uint8_t mac[SM3_DIGEST_BYTES]);

/* GB/T 32918: key = SM3(secret || 1) || SM3(secret || 2) || ..., cut to key_length bytes. */
crypto_status sm3_kdf(const sm3_backend *backend, const void *secret, size_t secret_length, void *key,
                      size_t key_length);

#ifdef __cplusplus
}
#endif

#endif
