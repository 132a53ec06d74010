/* Makes and checks SM2's keys.
 *
 * A secret key is a number d, and its public key is the point d G. The protocols also bind a key to its
 * owner's ID, through the identity hash Z that is computed here.
 */
#include <string.h>
#include <unistd.h>

#include "field.h"
#include "internal.h"

bool liteseal_sm2_is_zero(const uint8_t *bytes, size_t length)
{
    uint32_t any = 0;
    for (; length >= sizeof any; bytes += sizeof any, length -= sizeof any)
        any |= load_le32(bytes);
    while (length--)
        any |= *bytes++;
    return !any;
}

bool liteseal_sm2_is_scalar(const uint8_t bytes[SM2_BYTES])
{
    uint32_t borrow = 0, any = 0;
    for (size_t i = 0; i < LIMBS; i++) {
        uint32_t limb = load_be32(bytes + SM2_BYTES - 4 * (i + 1)), order = liteseal_sm2_group_order.limb[i];
        borrow = (limb < order) | ((limb == order) & borrow);
        any |= limb;
    }
    return borrow & (any != 0);
}

crypto_status liteseal_sm2_random_scalar(uint8_t k[SM2_BYTES])
{
    /* One draw in 2^32 is out of range, so a source that keeps missing is broken. */
    for (int attempt = 0; attempt < SM2_ATTEMPTS && getentropy(k, SM2_BYTES) == 0; attempt++)
        if (liteseal_sm2_is_scalar(k))
            return CRYPTO_OK;
    return CRYPTO_NO_ENTROPY;
}

crypto_status sm2_generate_key(const sm2_backend *backend, sm2_key *key)
{
    crypto_status status = CRYPTO_BAD_KEY;
    for (int attempt = 0; attempt < SM2_ATTEMPTS && status == CRYPTO_BAD_KEY; attempt++) {
        status = liteseal_sm2_random_scalar(key->secret);
        UNLESS_FAILED(status, sm2_set_key(backend, key, key->secret));
    }
    if (status != CRYPTO_OK)
        sm2_erase_key(key);
    return status == CRYPTO_BAD_KEY ? CRYPTO_NO_ENTROPY : status;
}

crypto_status sm2_set_key(const sm2_backend *backend, sm2_key *key, const uint8_t secret[SM2_BYTES])
{
    static const uint8_t one[SM2_BYTES] = {[SM2_BYTES - 1] = 1};
    uint8_t *factor = key->signing_factor;
    memmove(key->secret, secret, SM2_BYTES);
    crypto_status status = sm2_point_multiply(backend, key->secret, &sm2_generator, &key->public_key);
    UNLESS_FAILED(status, sm2_modular(backend, SM2_ADD_N, key->secret, one, factor));
    UNLESS_FAILED(status, liteseal_sm2_is_zero(factor, SM2_BYTES) ? CRYPTO_BAD_KEY : CRYPTO_OK);
    UNLESS_FAILED(status, sm2_modular(backend, SM2_INVERT_N, factor, NULL, factor));
    if (status != CRYPTO_OK)
        sm2_erase_key(key);
    return status;
}

void sm2_erase_key(sm2_key *key)
{
    crypto_wipe(key, sizeof *key);
}

crypto_status sm2_identity_hash(const sm2_backend *backend, const sm2_point *public_key, sm2_id id,
                                uint8_t z[SM2_BYTES])
{
    if (!backend)
        return CRYPTO_BAD_ARGUMENT;
    if (id.length > SM2_ID_MAX_BYTES)
        return CRYPTO_BAD_LENGTH;
    uint8_t bits[2] = {(uint8_t)(id.length >> 5), (uint8_t)(id.length << 3)};
    return SM2_HASH(backend, z, {bits, sizeof bits}, {id.bytes, id.length}, {liteseal_sm2_a, SM2_BYTES},
                    {liteseal_sm2_b, SM2_BYTES}, {&sm2_generator, sizeof sm2_generator},
                    {public_key, sizeof *public_key});
}
