/* Signatures (GB/T 32918.2).
 *
 * Signing and verifying each need a hash of the message and a point multiplication. The CPU hashes while the core
 * multiplies, except where k must wait for the digest.
 */
#include <string.h>
#include <unistd.h>

#include "internal.h"

/* The longest message and ID, together, that signing copies. */
#define SHORT_SUBJECT_BYTES 256

/* What is signed: a digest, or else a message and its signer's identity. */
typedef struct {
    const uint8_t *digest;
    sm2_id id;
    const void *message;
    size_t length;
} subject;

static crypto_status digest_of(const sm2_backend *backend, const sm2_point *signer, const subject *what,
                               uint8_t digest[SM2_BYTES])
{
    if (what->digest) {
        take_snapshot(digest, what->digest, SM2_BYTES);
        return CRYPTO_OK;
    }
    crypto_status status = sm2_identity_hash(backend, signer, what->id, digest);
    return UNLESS_FAILED(status, SM2_HASH(backend, digest, {digest, SM2_BYTES}, {what->message, what->length}));
}

static crypto_status multiply_and_hash(const sm2_backend *backend, const uint8_t *k, sm2_point *kg,
                                       const sm2_point *signer, const subject *what, uint8_t *digest)
{
    sm2_job job;
    sm2_multiply_start(&job, backend, k, &sm2_generator);
    crypto_status hashed = digest_of(backend, signer, what, digest);
    crypto_status multiplied = sm2_multiply_finish(&job, kg);
    return hashed != CRYPTO_OK ? hashed : multiplied;
}

static crypto_status unless_zero(const uint8_t number[SM2_BYTES], crypto_status error)
{
    return liteseal_sm2_is_zero(number, SM2_BYTES) ? error : CRYPTO_OK;
}

/* The standard's s = (k - r d) / (1 + d) is (k + r) / (1 + d) - r. */
crypto_status liteseal_sm2_conclude_signature(const sm2_backend *backend, const sm2_key *key,
                                              const uint8_t *digest, const uint8_t *k, const sm2_point *kg,
                                              uint8_t *signature)
{
    _Alignas(4) uint8_t r[SM2_BYTES], s[SM2_BYTES];
    crypto_status status = unless_zero(key->signing_factor, CRYPTO_BAD_KEY);
    UNLESS_FAILED(status, sm2_modular(backend, SM2_ADD_N, digest, kg->x, r));
    UNLESS_FAILED(status, unless_zero(r, SM2_UNUSABLE_K));
    UNLESS_FAILED(status, sm2_modular(backend, SM2_ADD_N, k, r, s));
    UNLESS_FAILED(status, unless_zero(s, SM2_UNUSABLE_K));
    UNLESS_FAILED(status, sm2_modular(backend, SM2_MULTIPLY_N, s, key->signing_factor, s));
    UNLESS_FAILED(status, sm2_modular(backend, SM2_SUBTRACT_N, s, r, s));
    UNLESS_FAILED(status, unless_zero(s, SM2_UNUSABLE_K));
    if (status == CRYPTO_OK) {
        memcpy(signature, r, SM2_BYTES);
        memcpy(signature + SM2_BYTES, s, SM2_BYTES);
    }
    crypto_wipe(s, sizeof s);
    return status;
}

static crypto_status sign_with(const sm2_backend *backend, const sm2_key *key, const subject *what,
                               const uint8_t *k, uint8_t *signature)
{
    _Alignas(4) uint8_t digest[SM2_BYTES];
    sm2_point kg;
    crypto_status status = multiply_and_hash(backend, k, &kg, &key->public_key, what, digest);
    return UNLESS_FAILED(status, liteseal_sm2_conclude_signature(backend, key, digest, k, &kg, signature));
}

/* `what` must be private, and the caller has set `hedge->digest` to a hash that determines it. Otherwise one k could
 * sign two digests. Wipes `hedge`. */
static crypto_status sign_hedged(crypto_status status, const sm2_backend *backend, const sm2_key *key,
                                 const subject *what, sm2_hedge *hedge, sm2_purpose purpose, uint8_t *signature)
{
    _Alignas(4) uint8_t k[SM2_BYTES];
    UNLESS_FAILED(status, liteseal_sm2_init_hedge(hedge, key));
    for (int attempt = 0; needs_attempt(status, attempt); attempt++) {
        status = liteseal_sm2_derive_scalar(backend, hedge, purpose, k);
        UNLESS_FAILED(status, sign_with(backend, key, what, k, signature));
    }
    crypto_wipe(hedge, sizeof *hedge);
    crypto_wipe(k, sizeof k);
    return status;
}

/* Derives k from the digest, which is therefore computed before the multiplication. */
static crypto_status sign(const sm2_backend *backend, const sm2_key *key, const subject *what, uint8_t *signature)
{
    sm2_hedge hedge;
    crypto_status status = digest_of(backend, &key->public_key, what, hedge.digest);
    return sign_hedged(status, backend, key, &(subject){.digest = hedge.digest}, &hedge, SM2_FOR_SIGNATURE, signature);
}

/* Derives k from one hash of a private copy of all that the digest depends on. That takes less than Z_A and the
 * digest, which are then computed from the copy during the multiplication. */
static crypto_status sign_short_message(const sm2_backend *backend, const sm2_key *key, sm2_id id,
                                        const void *message, size_t length, uint8_t *signature)
{
    struct {
        sm2_point signer;
        uint8_t length[4], message_and_id[SHORT_SUBJECT_BYTES];
    } copy;
    copy.signer = key->public_key;
    store_be32(copy.length, (uint32_t)length);
    subject what = {.id.length = id.length, .length = length};
    what.message = take_snapshot(copy.message_and_id, message, length);
    what.id.bytes = take_snapshot(copy.message_and_id + length, id.bytes, id.length);

    sm2_hedge hedge;
    size_t copied_length = sizeof copy - SHORT_SUBJECT_BYTES + length + id.length;
    crypto_status status = sm3(backend->hash(), &copy, copied_length, hedge.digest);
    return sign_hedged(status, backend, key, &what, &hedge, SM2_FOR_SHORT_SIGNATURE, signature);
}

crypto_status sm2_sign(const sm2_backend *backend, const sm2_key *key, sm2_id id, const void *message,
                       size_t length, uint8_t signature[SM2_SIGNATURE_BYTES])
{
    /* An empty request starts the TRNG, which then works while the message is hashed. A failure shows later. */
    (void)!getentropy(signature, 0);
    if (backend && message && id.bytes && length <= SHORT_SUBJECT_BYTES && id.length <= SHORT_SUBJECT_BYTES - length)
        return sign_short_message(backend, key, id, message, length, signature);
    return sign(backend, key, &(subject){NULL, id, message, length}, signature);
}

crypto_status sm2_sign_digest(const sm2_backend *backend, const sm2_key *key, const uint8_t digest[SM2_BYTES],
                              uint8_t signature[SM2_SIGNATURE_BYTES])
{
    return digest ? sign(backend, key, &(subject){.digest = digest}, signature) : CRYPTO_BAD_ARGUMENT;
}

crypto_status sm2_sign_with_k(const sm2_backend *backend, const sm2_key *key, sm2_id id, const void *message,
                              size_t length, uint8_t signature[SM2_SIGNATURE_BYTES], const uint8_t k[SM2_BYTES])
{
    _Alignas(4) uint8_t k_copy[SM2_BYTES];
    take_snapshot(k_copy, k, sizeof k_copy);
    crypto_status status = sign_with(backend, key, &(subject){NULL, id, message, length}, k_copy, signature);
    crypto_wipe(k_copy, sizeof k_copy);
    return status;
}

crypto_status liteseal_sm2_begin_verification(const sm2_backend *backend, const uint8_t *signature, uint8_t *t)
{
    const uint8_t *r = signature, *s = signature + SM2_BYTES;
    if (!liteseal_sm2_is_scalar(r) || !liteseal_sm2_is_scalar(s))
        return CRYPTO_BAD_SIGNATURE;
    crypto_status status = sm2_modular(backend, SM2_ADD_N, r, s, t);
    return UNLESS_FAILED(status, unless_zero(t, CRYPTO_BAD_SIGNATURE));
}

crypto_status liteseal_sm2_conclude_verification(const sm2_backend *backend, const uint8_t *digest,
                                                 const uint8_t *signature, const sm2_point *sg,
                                                 const sm2_point *tp)
{
    sm2_point sum;
    crypto_status status = sm2_point_add(backend, sg, tp, &sum);
    UNLESS_FAILED(status, unless_zero(sum.y, CRYPTO_BAD_SIGNATURE)); /* only infinity has y = 0 */
    UNLESS_FAILED(status, sm2_modular(backend, SM2_ADD_N, digest, sum.x, sum.x));
    return UNLESS_FAILED(status, crypto_equal(sum.x, signature, SM2_BYTES) ? CRYPTO_OK : CRYPTO_BAD_SIGNATURE);
}

static crypto_status verify(const sm2_backend *backend, const sm2_point *signer, const subject *what,
                            const uint8_t *signature)
{
    _Alignas(4) uint8_t signature_copy[SM2_SIGNATURE_BYTES], digest[SM2_BYTES], t[SM2_BYTES];
    sm2_point signer_copy, sg, tp;
    signature = take_snapshot(signature_copy, signature, sizeof signature_copy);
    signer = take_snapshot(&signer_copy, signer, sizeof signer_copy);
    crypto_status status = liteseal_sm2_begin_verification(backend, signature, t);
    UNLESS_FAILED(status, sm2_point_multiply(backend, t, signer, &tp));
    UNLESS_FAILED(status, multiply_and_hash(backend, signature + SM2_BYTES, &sg, signer, what, digest));
    return UNLESS_FAILED(status, liteseal_sm2_conclude_verification(backend, digest, signature, &sg, &tp));
}

crypto_status sm2_verify(const sm2_backend *backend, const sm2_point *public_key, sm2_id id,
                         const void *message, size_t length, const uint8_t signature[SM2_SIGNATURE_BYTES])
{
    return verify(backend, public_key, &(subject){NULL, id, message, length}, signature);
}

crypto_status sm2_verify_digest(const sm2_backend *backend, const sm2_point *public_key,
                                const uint8_t digest[SM2_BYTES], const uint8_t signature[SM2_SIGNATURE_BYTES])
{
    return digest ? verify(backend, public_key, &(subject){.digest = digest}, signature) : CRYPTO_BAD_ARGUMENT;
}
