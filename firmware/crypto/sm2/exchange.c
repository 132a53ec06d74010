/* Key exchange (GB/T 32918.3).
 *
 * Each side sends a fresh point, and combines its own two secrets with the other's two points. Both arrive at
 * the same point, from which the key is derived. Each then sends a hash of that point as a confirmation, to
 * show that it has the key.
 */
#include <string.h>

#include "internal.h"

enum { UNUSABLE, BEGUN, DERIVED };
enum { RESPONDER_PREFIX = 0x02, INITIATOR_PREFIX = 0x03 };

/* What the shared key is derived from. `z`, like `ephemerals` below, is indexed by role. */
typedef struct {
    sm2_point shared;
    uint8_t z[2][SM2_BYTES];
} key_material;

/* 2^127 + (x mod 2^127) */
static void truncate_x(const sm2_point *point, uint8_t truncated[SM2_BYTES])
{
    memcpy(truncated, point->x, SM2_BYTES);
    memset(truncated, 0, SM2_BYTES / 2);
    truncated[SM2_BYTES / 2] |= 0x80;
}

static crypto_status prepare_exchange(sm2_exchange *exchange, const sm2_backend *backend, sm2_role role,
                                      const sm2_key *key, sm2_id id)
{
    *exchange = (sm2_exchange){.backend = backend, .role = role, .stage = BEGUN};
    crypto_status status = (unsigned)role > SM2_RESPONDER ? CRYPTO_BAD_ARGUMENT : CRYPTO_OK;
    UNLESS_FAILED(status, liteseal_sm2_is_scalar(key->secret) ? CRYPTO_OK : CRYPTO_BAD_KEY);
    return UNLESS_FAILED(status, sm2_identity_hash(backend, &key->public_key, id, exchange->z));
}

/* Computes the ephemeral point and the combined scalar, unless `status` is an error. Wipes `k`. */
static crypto_status set_ephemeral(crypto_status status, sm2_exchange *exchange, const sm2_key *key,
                                   uint8_t k[SM2_BYTES])
{
    const sm2_backend *backend = exchange->backend;
    uint8_t *scalar = exchange->scalar;
    UNLESS_FAILED(status, sm2_point_multiply(backend, k, &sm2_generator, &exchange->ephemeral));
    truncate_x(&exchange->ephemeral, scalar);
    UNLESS_FAILED(status, sm2_modular(backend, SM2_MULTIPLY_N, scalar, k, scalar));
    UNLESS_FAILED(status, sm2_modular(backend, SM2_ADD_N, scalar, key->secret, scalar));
    if (status != CRYPTO_OK)
        crypto_wipe(exchange, sizeof *exchange);
    crypto_wipe(k, SM2_BYTES);
    return status;
}

crypto_status sm2_exchange_begin_with_k(sm2_exchange *exchange, const sm2_backend *backend, sm2_role role,
                                        const sm2_key *key, sm2_id id, const uint8_t k[SM2_BYTES])
{
    uint8_t k_copy[SM2_BYTES];
    take_snapshot(k_copy, k, sizeof k_copy);
    return set_ephemeral(prepare_exchange(exchange, backend, role, key, id), exchange, key, k_copy);
}

crypto_status sm2_exchange_begin(sm2_exchange *exchange, const sm2_backend *backend, sm2_role role,
                                 const sm2_key *key, sm2_id id)
{
    uint8_t k[SM2_BYTES];
    sm2_hedge hedge;
    sm2_purpose purpose = role == SM2_INITIATOR ? SM2_FOR_INITIATOR : SM2_FOR_RESPONDER;
    crypto_status status = prepare_exchange(exchange, backend, role, key, id);
    memcpy(hedge.digest, exchange->z, sizeof hedge.digest);
    UNLESS_FAILED(status, liteseal_sm2_init_hedge(&hedge, key));
    UNLESS_FAILED(status, liteseal_sm2_derive_scalar(backend, &hedge, purpose, k));
    crypto_wipe(&hedge, sizeof hedge);
    return set_ephemeral(status, exchange, key, k);
}

/* SM3(prefix || y || SM3(x || Z_A || Z_B || R_A || R_B)) */
static crypto_status confirmation(const sm2_backend *backend, sm2_role sender, const key_material *material,
                                  const sm2_point ephemerals[2], uint8_t digest[SM3_DIGEST_BYTES])
{
    sm3_context hash;
    sm3_init(&hash, backend->hash());
    sm3_update(&hash, material->shared.x, SM2_BYTES);
    sm3_update(&hash, material->z, sizeof material->z);
    sm3_update(&hash, ephemerals, 2 * sizeof *ephemerals);
    crypto_status status = sm3_final(&hash, digest);
    if (status != CRYPTO_OK)
        return status;
    uint8_t prefix = sender == SM2_INITIATOR ? INITIATOR_PREFIX : RESPONDER_PREFIX;
    sm3_init(&hash, backend->hash());
    sm3_update(&hash, &prefix, 1);
    sm3_update(&hash, material->shared.y, SM2_BYTES);
    sm3_update(&hash, digest, SM3_DIGEST_BYTES);
    return sm3_final(&hash, digest);
}

crypto_status sm2_exchange_derive(sm2_exchange *exchange, const sm2_point *peer_key, sm2_id peer_id,
                                  const sm2_point *peer_ephemeral, void *shared_key, size_t length)
{
    if (exchange->stage != BEGUN)
        return CRYPTO_BAD_STATE;
    const sm2_backend *backend = exchange->backend;
    sm2_role own = exchange->role, peer = own == SM2_INITIATOR ? SM2_RESPONDER : SM2_INITIATOR;
    sm2_point ephemerals[2], peer_key_copy;
    ephemerals[own] = exchange->ephemeral;
    peer_ephemeral = take_snapshot(&ephemerals[peer], peer_ephemeral, sizeof *peer_ephemeral);
    peer_key = take_snapshot(&peer_key_copy, peer_key, sizeof peer_key_copy);
    key_material material;
    memcpy(material.z[own], exchange->z, SM2_BYTES);
    uint8_t truncated[SM2_BYTES];
    truncate_x(peer_ephemeral, truncated);

    /* The last multiplication refuses a scalar of 0 and a sum at infinity, so the shared point is finite. */
    sm2_point *point = &material.shared;
    crypto_status status = sm2_check_point(backend, peer_key);
    UNLESS_FAILED(status, sm2_identity_hash(backend, peer_key, peer_id, material.z[peer]));
    UNLESS_FAILED(status, sm2_point_multiply(backend, truncated, peer_ephemeral, point));
    UNLESS_FAILED(status, sm2_point_add(backend, peer_key, point, point));
    UNLESS_FAILED(status, sm2_point_multiply(backend, exchange->scalar, point, point));
    UNLESS_FAILED(status, confirmation(backend, own, &material, ephemerals, exchange->confirmation));
    UNLESS_FAILED(status, confirmation(backend, peer, &material, ephemerals, exchange->expected));
    UNLESS_FAILED(status, sm3_kdf(backend->hash(), &material, sizeof material, shared_key, length));

    exchange->stage = status == CRYPTO_OK ? DERIVED : UNUSABLE;
    crypto_wipe(exchange->scalar, sizeof exchange->scalar);
    crypto_wipe(&material, sizeof material);
    return status;
}

crypto_status sm2_exchange_confirm(const sm2_exchange *exchange, const uint8_t peer_confirmation[SM2_BYTES])
{
    if (exchange->stage != DERIVED)
        return CRYPTO_BAD_STATE;
    return crypto_equal(exchange->expected, peer_confirmation, SM2_BYTES) ? CRYPTO_OK : CRYPTO_BAD_TAG;
}
