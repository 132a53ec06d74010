/* What the files of the SM2 library share. */
#ifndef LITESEAL_SM2_INTERNAL_H
#define LITESEAL_SM2_INTERNAL_H

#include <liteseal/hybrid.h>
#include <liteseal/sm2.h>
#include <liteseal/sm3.h>
#include <liteseal/sm4.h>

#include "../words.h"

/* The commands of a backend are those of sm2_operation, and these. */
enum {
    SM2_CHECK_POINT = SM2_INVERT_N + 1,
    SM2_POINT_ADD,
    SM2_POINT_DOUBLE,
    SM2_POINT_MULTIPLY,
    SM2_GENERATOR_MULTIPLY,
};

/* NULL where a command has no use for one. Modular commands take x1 and y1. */
typedef struct {
    const uint8_t *k, *x1, *y1, *x2, *y2;
} sm2_operands;

/* `start` either ends the job, with its status and result, or marks it as running for `poll` to end. */
struct sm2_backend {
    void (*start)(sm2_job *job, const sm2_operands *operands);
    void (*poll)(sm2_job *job);
    const sm3_backend *(*hash)(void);
};

struct hybrid_backend {
    const sm2_backend *sm2;
    const sm3_backend *sm3;
    const sm4_backend *sm4;
    bool overlapped;
};

/* A step that needs another k says so with this, and the caller tries this many at most. */
#define SM2_UNUSABLE_K CRYPTO_BAD_ARGUMENT
#define SM2_ATTEMPTS 16

/* `status` is that of the preparation for attempt 0, and otherwise that of the previous attempt. */
static inline bool needs_attempt(crypto_status status, int attempt)
{
    return attempt == 0 ? status == CRYPTO_OK : status == SM2_UNUSABLE_K && attempt < SM2_ATTEMPTS;
}

/* The first byte of an encoded point. The first and the last have the lowest bit of y added. */
enum { COMPRESSED = 0x02, UNCOMPRESSED = 0x04, HYBRID = 0x06 };

static inline bool is_compressed(uint8_t first)
{
    return (first & ~1) == COMPRESSED;
}

/* A raw sm2_format is an order of the parts, and at most one of these. */
enum { C1_BARE = SM2_C1C3C2_BARE - SM2_C1C3C2, C1_COMPRESSED = SM2_C1C3C2_COMPRESSED - SM2_C1C3C2 };

static inline bool is_format(sm2_format format)
{
    unsigned order = format & ~(format & C1_BARE ? C1_BARE : C1_COMPRESSED);
    return format == SM2_DER || order == SM2_C1C3C2 || order == SM2_C1C2C3;
}

/* Runs the call unless `status` already holds an error. */
#define UNLESS_FAILED(status, call) ((status) = (status) == CRYPTO_OK ? (call) : (status))

static inline void report_length(size_t *written, size_t length)
{
    if (written)
        *written = length;
}

extern const uint8_t liteseal_sm2_p[SM2_BYTES], liteseal_sm2_n[SM2_BYTES];
extern const uint8_t liteseal_sm2_a[SM2_BYTES], liteseal_sm2_b[SM2_BYTES];

/* Whether the bytes are this point, in any of the three encodings. */
bool liteseal_sm2_encodes(const uint8_t *bytes, size_t length, const sm2_point *point);

/* These two take the same time for any input. */
bool liteseal_sm2_is_zero(const uint8_t *bytes, size_t length);
bool liteseal_sm2_is_scalar(const uint8_t bytes[SM2_BYTES]);

typedef struct {
    const void *bytes;
    size_t length;
} sm2_hash_part;

/* Hashes the concatenation of `count` parts, reading each once. `digest` may be one of them. */
crypto_status liteseal_sm2_hash_parts(const sm2_backend *backend, const sm2_hash_part *parts, size_t count,
                                      uint8_t digest[SM3_DIGEST_BYTES]);

/* Takes the parts as initializers, such as {bytes, length}. */
#define SM2_HASH(backend, digest, ...)                               \
    liteseal_sm2_hash_parts(backend, (sm2_hash_part[]){__VA_ARGS__}, \
                            sizeof((sm2_hash_part[]){__VA_ARGS__}) / sizeof(sm2_hash_part), digest)

crypto_status liteseal_sm2_random_scalar(uint8_t k[SM2_BYTES]);

/* Keeps the derivations of different protocols and values apart. The numbers are in docs/cryptography/sm2.md. */
typedef enum {
    SM2_FOR_SIGNATURE = 1,
    SM2_FOR_SHORT_SIGNATURE,
    SM2_FOR_ENCRYPTION,
    SM2_FOR_INITIATOR,
    SM2_FOR_RESPONDER,
    SM2_FOR_ENVELOPE_WRAPPING,
    SM2_FOR_ENVELOPE_CIPHER,
    SM2_FOR_ENVELOPE_SIGNATURE,
} sm2_purpose;

/* The input of a hedged derivation, as it is hashed. Its user sets `digest`, and wipes it afterwards. */
typedef struct {
    _Alignas(4) uint8_t label[14];
    uint8_t purpose, counter;
    uint8_t secret[SM2_BYTES], randomness[SM2_BYTES], digest[SM3_DIGEST_BYTES];
} sm2_hedge;

/* Draws fresh randomness. `key` is NULL if the caller has no secret key. */
crypto_status liteseal_sm2_init_hedge(sm2_hedge *hedge, const sm2_key *key);
/* Derives the next value, which is from 1 to n - 1. */
crypto_status liteseal_sm2_derive_scalar(const sm2_backend *backend, sm2_hedge *hedge, sm2_purpose purpose,
                                         uint8_t scalar[SM2_BYTES]);

/* A signature, from the digest, k and k G. */
crypto_status liteseal_sm2_conclude_signature(const sm2_backend *backend, const sm2_key *key,
                                              const uint8_t *digest, const uint8_t *k, const sm2_point *kg,
                                              uint8_t *signature);
/* Verification: first t = r + s, and after the multiplications the verdict from s G and t P. `signature` must be a
 * private copy. */
crypto_status liteseal_sm2_begin_verification(const sm2_backend *backend, const uint8_t *signature, uint8_t *t);
crypto_status liteseal_sm2_conclude_verification(const sm2_backend *backend, const uint8_t *digest,
                                                 const uint8_t *signature, const sm2_point *sg,
                                                 const sm2_point *tp);

/* A ciphertext taken apart. The pointers point into it. `c1` is set unless `compressed_c1` is. */
typedef struct {
    sm2_point c1;
    const uint8_t *compressed_c1, *c2, *c3;
    size_t length;
} sm2_ciphertext;

/* Encryption and decryption, once the multiplications have given the shared point. */
crypto_status liteseal_sm2_conclude_encryption(const sm2_backend *backend, const sm2_point *c1,
                                               const sm2_point *shared, sm2_format format,
                                               const uint8_t *plaintext, size_t length, uint8_t *ciphertext,
                                               size_t capacity, size_t *written);
/* One pass, which checks C3 against what it decrypts and zeroes `plaintext` if that fails. With a NULL `plaintext`
 * it only checks. */
crypto_status liteseal_sm2_conclude_decryption(const sm2_backend *backend, const sm2_ciphertext *ciphertext,
                                               const sm2_point *shared, uint8_t *plaintext);

/* Reads one ciphertext from the start of the bytes. `used` is how many it took. */
crypto_status liteseal_sm2_read_ciphertext(sm2_format format, const uint8_t *bytes, size_t length,
                                           sm2_ciphertext *ciphertext, size_t *used);

/* Where the parts of a ciphertext will lie. Everything before C2 is in `head`, but for a C3 after C2. */
typedef struct {
    uint8_t head[SM2_CIPHERTEXT_MAX_BYTES(0)];
    size_t c2_offset, c3_offset, total;
} sm2_ciphertext_layout;

void liteseal_sm2_lay_out_ciphertext(sm2_format format, const sm2_point *c1, size_t length,
                                     sm2_ciphertext_layout *layout);

#endif
