/* Seals and opens envelopes: the hybrid system of Zheng et al. (2020), Algorithms 4 and 5.
 *
 * SM4 encrypts the message, and SM2 wraps its key and signs. docs/cryptography/sm2.md gives the format.
 *
 * Sealing and opening each need three point multiplications. They go into a queue: an overlapped backend
 * works it off between pieces of the message, and the others wait for each multiplication at once.
 *
 * The caller's buffers can change at any time, so every part is hashed from the private copy that is also ciphered
 * or parsed.
 */
#include <string.h>

#include "internal.h"

#define MULTIPLICATIONS 3
/* So much is copied, ciphered and hashed between two polls of the core. It stays in the CPU's cache. */
#define PIECE_BYTES 1024
/* The wrapped key and the signature. */
#define TRAILER_MAX_BYTES (HYBRID_ENVELOPE_MAX_BYTES(0) - sizeof(envelope_head))

typedef struct {
    uint8_t magic[7], version, length[8], iv[SM4_BLOCK_BYTES];
} envelope_head;

static const uint8_t magic[7] = {'L', 'S', 'H', 'Y', 'B', 'R', 'D'};

/* What SM2 encrypts. Z_A ties the key to its sender, so that nobody else can sign the envelope as theirs. */
typedef struct {
    uint8_t key[SM4_KEY_BYTES], sender[SM2_BYTES];
} wrapped_key;

typedef struct {
    const hybrid_backend *backend;
    crypto_status status;
    sm2_job job;
    int queued, started, finished;
    const uint8_t *scalars[MULTIPLICATIONS];
    const sm2_point *points[MULTIPLICATIONS];
    sm2_point products[MULTIPLICATIONS];
    sm3_context hash;
    sm4_key key;
    sm4_context cipher;
    wrapped_key wrapped;
} session;

/* Keeps the first error. */
static void note(session *s, crypto_status status)
{
    UNLESS_FAILED(s->status, status);
}

/* Collects a finished multiplication and starts the next, without waiting. */
static void advance(session *s)
{
    if (s->finished < s->started && sm2_multiply_done(&s->job))
        note(s, sm2_multiply_finish(&s->job, &s->products[s->finished++]));
    if (s->status != CRYPTO_OK)
        s->queued = s->started;
    if (s->finished == s->started && s->started < s->queued) {
        sm2_multiply_start(&s->job, s->backend->sm2, s->scalars[s->started], s->points[s->started]);
        s->started++;
    }
}

static void await(session *s, int count)
{
    while (s->finished < count && s->finished < s->queued)
        advance(s);
}

static void multiply(session *s, const uint8_t *scalar, const sm2_point *point)
{
    s->scalars[s->queued] = scalar;
    s->points[s->queued++] = point;
    advance(s);
    if (!s->backend->overlapped)
        await(s, s->queued);
}

static crypto_status hash_identities(const hybrid_backend *backend, const sm2_point *sender, sm2_id sender_id,
                                     const sm2_point *recipient, sm2_id recipient_id, uint8_t z[2][SM2_BYTES])
{
    crypto_status status = sm2_identity_hash(backend->sm2, sender, sender_id, z[0]);
    return UNLESS_FAILED(status, sm2_identity_hash(backend->sm2, recipient, recipient_id, z[1]));
}

/* The digest is SM3(Z_A || Z_B || the envelope up to its signature). */
static void begin_digest(session *s, const void *z)
{
    sm3_init(&s->hash, s->backend->sm3);
    UNLESS_FAILED(s->status, sm3_update(&s->hash, z, 2 * SM2_BYTES));
}

/* Adds the private `bytes` to the digest, and copies them to the envelope at `*next`. */
static void append_signed(session *s, uint8_t **next, const void *bytes, size_t length)
{
    if (UNLESS_FAILED(s->status, sm3_update(&s->hash, bytes, length)) != CRYPTO_OK)
        return;
    memcpy(*next, bytes, length);
    *next += length;
}

static void begin_cipher(session *s, const uint8_t *iv)
{
    UNLESS_FAILED(s->status, sm4_set_key(&s->key, s->backend->sm4, s->wrapped.key));
    UNLESS_FAILED(s->status, sm4_encrypt_init(&s->cipher, &s->key, SM4_CTR, iv));
}

static void run_cipher(session *s, const uint8_t *input, size_t length, uint8_t *output)
{
    size_t written;
    UNLESS_FAILED(s->status, sm4_update(&s->cipher, input, length, output, &written));
}

static crypto_status end(session *s)
{
    crypto_status status = s->status;
    crypto_wipe(s, sizeof *s);
    return status;
}

/* The two parties of an envelope that is being sealed. `z` is Z_A and Z_B. */
typedef struct {
    const sm2_key *sender;
    sm2_point recipient;
    uint8_t z[2][SM2_BYTES];
} sealing_parties;

/* Derives the SM4 key and the IV, and fills in the rest of `head` and of the wrapped key. */
static void begin_envelope(session *s, sm2_hedge *hedge, const sealing_parties *parties, size_t length,
                           envelope_head *head)
{
    _Alignas(4) uint8_t key_and_iv[SM2_BYTES] = {0};
    UNLESS_FAILED(s->status, liteseal_sm2_derive_scalar(s->backend->sm2, hedge, SM2_FOR_ENVELOPE_CIPHER, key_and_iv));
    memcpy(s->wrapped.key, key_and_iv, SM4_KEY_BYTES);
    memcpy(s->wrapped.sender, parties->z[0], SM2_BYTES);
    memcpy(head->magic, magic, sizeof magic);
    head->version = HYBRID_VERSION;
    store_be64(head->length, length);
    memcpy(head->iv, key_and_iv + SM4_KEY_BYTES, sizeof head->iv);
    crypto_wipe(key_and_iv, sizeof key_and_iv);
}

/* Derives the signature's k before the wrapped key exists, so that its multiplication can be queued. k still depends
 * on all that is signed: the running hash covers the body as it was encrypted, and `hedge` determines the wrapped
 * key. */
static void derive_signing_k(session *s, const sm2_hedge *hedge, uint8_t k[SM2_BYTES])
{
    sm2_hedge signing_hedge = *hedge;
    sm3_context hash = s->hash;
    sm3_update(&hash, hedge->digest, sizeof hedge->digest);
    note(s, sm3_final(&hash, signing_hedge.digest));
    UNLESS_FAILED(s->status,
                  liteseal_sm2_derive_scalar(s->backend->sm2, &signing_hedge, SM2_FOR_ENVELOPE_SIGNATURE, k));
    crypto_wipe(&signing_hedge, sizeof signing_hedge);
}

static crypto_status seal(const hybrid_backend *backend, const sealing_parties *parties, sm2_hedge *hedge,
                          const uint8_t *message, size_t length, uint8_t *envelope, size_t *total)
{
    enum { SHARED, C1, KG };
    session session = {.backend = backend}, *s = &session;
    _Alignas(4) uint8_t wrapping_k[SM2_BYTES], signing_k[SM2_BYTES], digest[SM2_BYTES], piece[PIECE_BYTES];

    note(s, liteseal_sm2_derive_scalar(backend->sm2, hedge, SM2_FOR_ENVELOPE_WRAPPING, wrapping_k));
    multiply(s, wrapping_k, &parties->recipient);
    multiply(s, wrapping_k, &sm2_generator);

    envelope_head head;
    uint8_t *next = envelope;
    begin_envelope(s, hedge, parties, length, &head);
    begin_digest(s, parties->z);
    append_signed(s, &next, &head, sizeof head);
    begin_cipher(s, head.iv);
    for (size_t done = 0, size; done < length && s->status == CRYPTO_OK; done += size) {
        size = smaller(PIECE_BYTES, length - done);
        run_cipher(s, message + done, size, piece);
        append_signed(s, &next, piece, size);
        advance(s);
    }
    derive_signing_k(s, hedge, signing_k);
    multiply(s, signing_k, &sm2_generator);

    size_t wrapped_length = 0;
    await(s, C1 + 1);
    UNLESS_FAILED(s->status, liteseal_sm2_conclude_encryption(backend->sm2, &s->products[C1], &s->products[SHARED],
                                                              SM2_DER, (uint8_t *)&s->wrapped, sizeof s->wrapped,
                                                              piece, sizeof piece, &wrapped_length));
    append_signed(s, &next, piece, wrapped_length);
    UNLESS_FAILED(s->status, sm3_final(&s->hash, digest));

    uint8_t signature[SM2_SIGNATURE_BYTES];
    await(s, KG + 1);
    UNLESS_FAILED(s->status, liteseal_sm2_conclude_signature(backend->sm2, parties->sender, digest, signing_k,
                                                             &s->products[KG], signature));
    if (s->status == CRYPTO_OK)
        report_length(total, (size_t)(next - envelope) + sm2_signature_to_der(signature, next));
    crypto_wipe(wrapping_k, sizeof wrapping_k);
    crypto_wipe(signing_k, sizeof signing_k);
    return end(s);
}

crypto_status hybrid_seal(const hybrid_backend *backend, const sm2_key *sender, sm2_id sender_id,
                          const sm2_point *recipient, sm2_id recipient_id, const void *message, size_t length,
                          void *envelope, size_t capacity, size_t *written)
{
    report_length(written, 0);
    if (!backend)
        return CRYPTO_BAD_ARGUMENT;
    if (length > HYBRID_MESSAGE_MAX_BYTES)
        return CRYPTO_BAD_LENGTH;
    if (capacity < HYBRID_ENVELOPE_MAX_BYTES(length))
        return CRYPTO_SHORT_BUFFER;

    sealing_parties parties = {.sender = sender};
    sm2_hedge hedge;
    take_snapshot(&parties.recipient, recipient, sizeof *recipient);
    crypto_status status =
        hash_identities(backend, &sender->public_key, sender_id, &parties.recipient, recipient_id, parties.z);
    UNLESS_FAILED(status, SM2_HASH(backend->sm2, hedge.digest, {parties.z, sizeof parties.z}, {message, length}));
    UNLESS_FAILED(status, liteseal_sm2_init_hedge(&hedge, sender));
    for (int attempt = 0; needs_attempt(status, attempt); attempt++)
        status = seal(backend, &parties, &hedge, message, length, envelope, written);
    crypto_wipe(&hedge, sizeof hedge);
    return status;
}

/* All but the body is a private copy. `wrapped` points into `trailer`. */
typedef struct {
    _Alignas(4) envelope_head head;
    uint8_t signature[SM2_SIGNATURE_BYTES], trailer[TRAILER_MAX_BYTES];
    const uint8_t *body;
    size_t length, wrapped_length;
    sm2_ciphertext wrapped;
} envelope_parts;

static bool take_apart(const uint8_t *envelope, size_t total, envelope_parts *parts)
{
    if (total < sizeof parts->head)
        return false;
    const envelope_head *head = take_snapshot(&parts->head, envelope, sizeof parts->head);
    uint64_t length = load_be64(head->length);
    if (memcmp(head->magic, magic, sizeof magic) != 0 || head->version != HYBRID_VERSION ||
        length > total - sizeof *head)
        return false;
    parts->body = envelope + sizeof *head;
    parts->length = (size_t)length;

    size_t trailer_length = total - sizeof *head - parts->length;
    if (trailer_length > sizeof parts->trailer)
        return false;
    take_snapshot(parts->trailer, parts->body + parts->length, trailer_length);
    if (liteseal_sm2_read_ciphertext(SM2_DER, parts->trailer, trailer_length, &parts->wrapped,
                                     &parts->wrapped_length) ||
        parts->wrapped.length != sizeof(wrapped_key))
        return false;
    return sm2_signature_from_der(parts->trailer + parts->wrapped_length, trailer_length - parts->wrapped_length,
                                  parts->signature) == CRYPTO_OK;
}

static void finish_digest(session *s, const envelope_parts *parts, uint8_t digest[SM3_DIGEST_BYTES])
{
    UNLESS_FAILED(s->status, sm3_update(&s->hash, parts->trailer, parts->wrapped_length));
    UNLESS_FAILED(s->status, sm3_final(&s->hash, digest));
}

/* Decrypts the body after its first piece. That part is read a second time, so it must give `verified_digest` again.
 * The session's hash has been rewound to the end of the first piece. */
static void decrypt_remainder(session *s, const envelope_parts *parts, const uint8_t *verified_digest,
                              uint8_t piece[PIECE_BYTES], uint8_t *message)
{
    uint8_t digest[SM3_DIGEST_BYTES];
    for (size_t done = PIECE_BYTES, size; done < parts->length && s->status == CRYPTO_OK; done += size) {
        size = smaller(PIECE_BYTES, parts->length - done);
        note(s, sm3_update(&s->hash, take_snapshot(piece, parts->body + done, size), size));
        run_cipher(s, piece, size, message + done);
    }
    finish_digest(s, parts, digest);
    UNLESS_FAILED(s->status, crypto_equal(digest, verified_digest, sizeof digest) ? CRYPTO_OK : CRYPTO_BAD_SIGNATURE);
}

crypto_status hybrid_open(const hybrid_backend *backend, const sm2_key *recipient, sm2_id recipient_id,
                          const sm2_point *sender, sm2_id sender_id, const void *envelope, size_t length,
                          void *message, size_t capacity, size_t *written)
{
    enum { SHARED, TP, SG };
    envelope_parts parts;
    report_length(written, 0);
    if (!backend)
        return CRYPTO_BAD_ARGUMENT;
    if (!take_apart(envelope, length, &parts))
        return CRYPTO_BAD_ENCODING;
    if (parts.length > capacity)
        return CRYPTO_SHORT_BUFFER;

    session session = {.backend = backend}, *s = &session;
    _Alignas(4) uint8_t t[SM2_BYTES], z[2][SM2_BYTES], digest[SM2_BYTES], piece[PIECE_BYTES];
    sm2_point sender_copy;
    sender = take_snapshot(&sender_copy, sender, sizeof sender_copy);
    note(s, liteseal_sm2_begin_verification(backend->sm2, parts.signature, t));
    multiply(s, recipient->secret, &parts.wrapped.c1);
    multiply(s, t, sender);
    multiply(s, parts.signature + SM2_BYTES, &sm2_generator);

    /* The first piece is kept, so a short message is read only once. */
    size_t first_length = smaller(PIECE_BYTES, parts.length);
    UNLESS_FAILED(s->status, hash_identities(backend, sender, sender_id, &recipient->public_key, recipient_id, z));
    begin_digest(s, z);
    UNLESS_FAILED(s->status, sm3_update(&s->hash, &parts.head, sizeof parts.head));
    UNLESS_FAILED(s->status, sm3_update(&s->hash, take_snapshot(piece, parts.body, first_length), first_length));
    sm3_context after_first_piece = s->hash;
    for (size_t done = first_length, size; done < parts.length && s->status == CRYPTO_OK; done += size) {
        advance(s);
        size = smaller(PIECE_BYTES, parts.length - done);
        note(s, sm3_update(&s->hash, parts.body + done, size));
    }
    finish_digest(s, &parts, digest);

    /* The signature's verdict comes first, so what became of the wrapped key is kept back until then. */
    await(s, SHARED + 1);
    crypto_status unwrapped = s->status;
    UNLESS_FAILED(unwrapped, liteseal_sm2_conclude_decryption(backend->sm2, &parts.wrapped, &s->products[SHARED],
                                                              (uint8_t *)&s->wrapped));
    UNLESS_FAILED(unwrapped, crypto_equal(s->wrapped.sender, z[0], SM2_BYTES) ? CRYPTO_OK : CRYPTO_BAD_TAG);
    begin_cipher(s, parts.head.iv);
    run_cipher(s, piece, first_length, piece);

    await(s, SG + 1);
    UNLESS_FAILED(s->status, liteseal_sm2_conclude_verification(backend->sm2, digest, parts.signature,
                                                                &s->products[SG], &s->products[TP]));
    note(s, unwrapped);
    if (s->status == CRYPTO_OK && parts.length) {
        memcpy(message, piece, first_length);
        s->hash = after_first_piece;
        if (parts.length > first_length)
            decrypt_remainder(s, &parts, digest, piece, message);
        if (s->status != CRYPTO_OK)
            crypto_wipe(message, parts.length);
        else
            report_length(written, parts.length);
    }
    crypto_wipe(piece, first_length);
    return end(s);
}
