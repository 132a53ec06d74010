/* Hedged derivation of ephemeral values: SM3 of the caller's secret, fresh randomness and a digest of the input.
 *
 * If the TRNG repeats or is predictable, the secret keeps the value unpredictable, and the digest keeps it from being
 * used for two different inputs. The hashed structure has a fixed length, so length extension does not apply.
 */
#include <string.h>

#include "internal.h"

#define LABEL "LiteSeal hedge"

_Static_assert(sizeof(sm2_hedge) == sizeof LABEL + 1 + (size_t)3 * SM2_BYTES, "sm2_hedge has no padding");

crypto_status liteseal_sm2_init_hedge(sm2_hedge *hedge, const sm2_key *key)
{
    memcpy(hedge->label, LABEL, sizeof hedge->label);
    hedge->counter = 0;
    if (key)
        memcpy(hedge->secret, key->secret, SM2_BYTES);
    else
        memset(hedge->secret, 0, SM2_BYTES);
    return liteseal_sm2_random_scalar(hedge->randomness);
}

crypto_status liteseal_sm2_derive_scalar(const sm2_backend *backend, sm2_hedge *hedge, sm2_purpose purpose,
                                         uint8_t scalar[SM2_BYTES])
{
    if (!backend)
        return CRYPTO_BAD_ARGUMENT;
    hedge->purpose = (uint8_t)purpose;
    crypto_status status;
    /* One digest in 2^32 is out of range. */
    do {
        status = sm3(backend->hash(), hedge, sizeof *hedge, scalar);
        /* Signing a digest must work while a job owns the SM3 core. */
        if (status == CRYPTO_BUSY)
            status = sm3(&sm3_software, hedge, sizeof *hedge, scalar);
        hedge->counter++;
    } while (status == CRYPTO_OK && !liteseal_sm2_is_scalar(scalar));
    return status;
}
