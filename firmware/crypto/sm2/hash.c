/* SM3 of a message that lies in several parts.
 *
 * Every sm3_update loads and erases the core. So a short message is gathered first, and hashed in a single call.
 */
#include "internal.h"

#define GATHER_BYTES 256

static crypto_status hash_streamed(const sm3_backend *backend, const sm2_hash_part *parts, size_t count,
                                   uint8_t *digest)
{
    sm3_context hash;
    sm3_init(&hash, backend);
    for (size_t i = 0; i < count; i++)
        sm3_update(&hash, parts[i].bytes, parts[i].length);
    return sm3_final(&hash, digest);
}

crypto_status liteseal_sm2_hash_parts(const sm2_backend *backend, const sm2_hash_part *parts, size_t count,
                                      uint8_t digest[SM3_DIGEST_BYTES])
{
    _Alignas(4) uint8_t buffer[GATHER_BYTES];
    size_t total = 0;
    for (size_t i = 0; i < count; total += parts[i++].length)
        if (!parts[i].bytes || parts[i].length > sizeof buffer - total)
            return hash_streamed(backend->hash(), parts, count, digest);

    uint8_t *next = buffer;
    for (size_t i = 0; i < count; next += parts[i++].length)
        memcpy(next, parts[i].bytes, parts[i].length);
    crypto_status status = sm3(backend->hash(), buffer, total, digest);
    crypto_wipe(buffer, total);
    return status;
}
