/* SM2 (GB/T 32918) on the curve sm2p256v1. See crypto.h for the ground rules.
 *
 * Numbers are 32 big-endian bytes. A call that takes a point refuses one off the curve, and a scalar out of range,
 * with CRYPTO_BAD_KEY. A new key comes from getentropy(). Every ephemeral value is derived from the caller's secret,
 * the message and getentropy() together.
 */
#ifndef LITESEAL_SM2_H
#define LITESEAL_SM2_H

#include <liteseal/crypto.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SM2_BYTES 32
#define SM2_PUBLIC_KEY_BYTES 65
#define SM2_COMPRESSED_BYTES 33
#define SM2_SIGNATURE_BYTES 64
#define SM2_DER_SIGNATURE_MAX_BYTES 72
#define SM2_ID_MAX_BYTES 8191
#define SM2_PLAINTEXT_MAX_BYTES 0x7fffff00u
/* Enough for a ciphertext in any format. */
#define SM2_CIPHERTEXT_MAX_BYTES(length) ((length) + 116)
/* Enough for any key file that this library writes. */
#define SM2_KEY_FILE_MAX_BYTES 241

typedef struct sm2_backend sm2_backend;
extern const sm2_backend sm2_hardware; /* hashes with sm3_fastest() */
extern const sm2_backend sm2_software;

/* The hardware if this SoC has it, and otherwise the software. */
const sm2_backend *sm2_fastest(void);

/* An affine point. All zeros stand for infinity. */
typedef struct {
    uint8_t x[SM2_BYTES], y[SM2_BYTES];
} __attribute__((aligned(4))) sm2_point;

extern const sm2_point sm2_generator;

/* Keys and identities */

typedef struct {
    sm2_point public_key;
    uint8_t secret[SM2_BYTES];
    uint8_t signing_factor[SM2_BYTES]; /* 1 / (1 + secret) mod n */
} sm2_key;

/* Any bytes, or none. Both sides must use the same: there is no implicit default. */
typedef struct {
    const void *bytes;
    size_t length;
} sm2_id;

#define SM2_ID(literal) ((sm2_id){"" literal, sizeof(literal) - 1})
#define SM2_DEFAULT_ID SM2_ID("1234567812345678")

crypto_status sm2_generate_key(const sm2_backend *backend, sm2_key *key);
/* The secret is from 1 to n - 2. */
crypto_status sm2_set_key(const sm2_backend *backend, sm2_key *key, const uint8_t secret[SM2_BYTES]);
void sm2_erase_key(sm2_key *key);

/* 04 || x || y */
void sm2_encode_public_key(const sm2_point *public_key, uint8_t bytes[SM2_PUBLIC_KEY_BYTES]);
/* 02 || x for an even y, and 03 || x for an odd one */
void sm2_compress_public_key(const sm2_point *public_key, uint8_t bytes[SM2_COMPRESSED_BYTES]);
/* Takes either of them, or the hybrid form that starts with 06 or 07. */
crypto_status sm2_decode_public_key(const sm2_backend *backend, const void *bytes, size_t length,
                                    sm2_point *public_key);

/* Key files, as OpenSSL 3 has them. A private key is PKCS #8 or SEC 1, and a public one SubjectPublicKeyInfo.
 * `file` is a file's content. A call that fails leaves its output untouched. */

/* These take PEM or DER in any of the forms. They answer a malformed file with CRYPTO_BAD_ENCODING, a key of
 * another curve or with the wrong public half with CRYPTO_BAD_KEY, and one that needs a password with
 * CRYPTO_ENCRYPTED_KEY. */
crypto_status sm2_read_private_key(const sm2_backend *backend, const void *file, size_t length, sm2_key *key);
crypto_status sm2_read_public_key(const sm2_backend *backend, const void *file, size_t length,
                                  sm2_point *public_key);

/* A form is SM2_KEY_DER or SM2_KEY_PEM, ORed with any of the others. */
enum {
    SM2_KEY_DER = 0,
    SM2_KEY_PEM = 1,        /* with LF line ends, and no NUL after it */
    SM2_KEY_SEC1 = 2,       /* for a private key, in place of PKCS #8 */
    SM2_KEY_COMPRESSED = 4, /* of the public point */
};

/* `written` gets the length of the file, and may be NULL. */
crypto_status sm2_write_private_key(const sm2_key *key, unsigned form, void *file, size_t capacity,
                                    size_t *written);
crypto_status sm2_write_public_key(const sm2_point *public_key, unsigned form, void *file, size_t capacity,
                                   size_t *written);

/* Z_A, the hash of an identity and its key. */
crypto_status sm2_identity_hash(const sm2_backend *backend, const sm2_point *public_key, sm2_id id,
                                uint8_t z[SM2_BYTES]);

/* Signatures. The raw form is r || s. */

crypto_status sm2_sign(const sm2_backend *backend, const sm2_key *key, sm2_id id, const void *message,
                       size_t length, uint8_t signature[SM2_SIGNATURE_BYTES]);
crypto_status sm2_verify(const sm2_backend *backend, const sm2_point *public_key, sm2_id id,
                         const void *message, size_t length, const uint8_t signature[SM2_SIGNATURE_BYTES]);

/* For a message that comes in pieces: the digest is SM3(Z_A || message). */
crypto_status sm2_sign_digest(const sm2_backend *backend, const sm2_key *key, const uint8_t digest[SM2_BYTES],
                              uint8_t signature[SM2_SIGNATURE_BYTES]);
crypto_status sm2_verify_digest(const sm2_backend *backend, const sm2_point *public_key,
                                const uint8_t digest[SM2_BYTES], const uint8_t signature[SM2_SIGNATURE_BYTES]);

/* Returns the length. */
size_t sm2_signature_to_der(const uint8_t signature[SM2_SIGNATURE_BYTES],
                            uint8_t der[SM2_DER_SIGNATURE_MAX_BYTES]);
/* Takes strict DER only, with nothing after it. */
crypto_status sm2_signature_from_der(const void *der, size_t length, uint8_t signature[SM2_SIGNATURE_BYTES]);

/* Encryption, of one byte or more. `written` gets the length of the result, and may be NULL. */

typedef enum {
    SM2_DER,    /* SEQUENCE { x, y, C3, C2 }, as in OpenSSL */
    SM2_C1C3C2, /* C1 is 04 || x || y. Decryption also recognises the two forms below */
    SM2_C1C2C3,
    SM2_C1C3C2_BARE = 0x11, /* C1 is x || y */
    SM2_C1C2C3_BARE,
    SM2_C1C3C2_COMPRESSED = 0x21, /* C1 is 02 || x or 03 || x */
    SM2_C1C2C3_COMPRESSED,
} sm2_format;

crypto_status sm2_encrypt(const sm2_backend *backend, const sm2_point *public_key, sm2_format format,
                          const void *plaintext, size_t length, void *ciphertext, size_t capacity,
                          size_t *written);
/* Checks C3 first, and leaves `plaintext` untouched if it is wrong (CRYPTO_BAD_TAG). If C2 changes after that
 * check, the call returns the same status and zeroes `plaintext`. */
crypto_status sm2_decrypt(const sm2_backend *backend, const sm2_key *key, sm2_format format,
                          const void *ciphertext, size_t length, void *plaintext, size_t capacity,
                          size_t *written);

/* Key exchange. Each side calls begin and sends `ephemeral`, calls derive and sends `confirmation`, and
 * calls confirm. Until then, nothing shows that the peer has the same key. */

typedef enum { SM2_INITIATOR, SM2_RESPONDER } sm2_role;

typedef struct {
    sm2_point ephemeral;
    uint8_t confirmation[SM2_BYTES];
    /* The rest is private. */
    const sm2_backend *backend;
    sm2_role role;
    uint8_t stage;
    uint8_t z[SM2_BYTES], scalar[SM2_BYTES], expected[SM2_BYTES];
} sm2_exchange;

crypto_status sm2_exchange_begin(sm2_exchange *exchange, const sm2_backend *backend, sm2_role role,
                                 const sm2_key *key, sm2_id id);
/* Works once: it erases the ephemeral secret, whatever it returns. */
crypto_status sm2_exchange_derive(sm2_exchange *exchange, const sm2_point *peer_key, sm2_id peer_id,
                                  const sm2_point *peer_ephemeral, void *shared_key, size_t length);
crypto_status sm2_exchange_confirm(const sm2_exchange *exchange, const uint8_t peer_confirmation[SM2_BYTES]);

/* For known-answer tests only: whoever knows k, or sees it used twice, learns the key or the plaintext.
 * Where the standard would draw another k, these return CRYPTO_BAD_ARGUMENT. */

crypto_status sm2_sign_with_k(const sm2_backend *backend, const sm2_key *key, sm2_id id, const void *message,
                              size_t length, uint8_t signature[SM2_SIGNATURE_BYTES], const uint8_t k[SM2_BYTES]);
crypto_status sm2_encrypt_with_k(const sm2_backend *backend, const sm2_point *public_key, sm2_format format,
                                 const void *plaintext, size_t length, void *ciphertext, size_t capacity,
                                 size_t *written, const uint8_t k[SM2_BYTES]);
crypto_status sm2_exchange_begin_with_k(sm2_exchange *exchange, const sm2_backend *backend, sm2_role role,
                                        const sm2_key *key, sm2_id id, const uint8_t k[SM2_BYTES]);

/* Arithmetic. Each takes the same time for any accepted input, except that the core's point addition and doubling
 * branch on infinity and on equal points. */

typedef enum {
    SM2_ADD_P,
    SM2_SUBTRACT_P,
    SM2_MULTIPLY_P,
    SM2_INVERT_P,
    SM2_ADD_N,
    SM2_SUBTRACT_N,
    SM2_MULTIPLY_N,
    SM2_INVERT_N,
} sm2_operation;

/* Takes any 256-bit numbers. An inversion ignores `b`, and refuses 0 with CRYPTO_BAD_ARGUMENT. */
crypto_status sm2_modular(const sm2_backend *backend, sm2_operation operation, const uint8_t a[SM2_BYTES],
                          const uint8_t *b, uint8_t result[SM2_BYTES]);
/* Infinity does not pass. */
crypto_status sm2_check_point(const sm2_backend *backend, const sm2_point *point);
crypto_status sm2_point_add(const sm2_backend *backend, const sm2_point *p, const sm2_point *q, sm2_point *sum);
crypto_status sm2_point_double(const sm2_backend *backend, const sm2_point *point, sm2_point *twice);
/* k is from 1 to n - 1, and the point passes sm2_check_point. Given &sm2_generator itself, and not a copy,
 * the hardware uses its table and is quicker. */
crypto_status sm2_point_multiply(const sm2_backend *backend, const uint8_t k[SM2_BYTES], const sm2_point *point,
                                 sm2_point *product);

/* The same multiplication, leaving the CPU free. Every start needs its finish, which reports any error.
 * Until the job is done, other calls on the hardware return CRYPTO_BUSY. */

typedef struct {
    const sm2_backend *backend;
    crypto_status status;
    bool running;
    uint8_t command;
    sm2_point result;
} sm2_job;

void sm2_multiply_start(sm2_job *job, const sm2_backend *backend, const uint8_t k[SM2_BYTES],
                        const sm2_point *point);
bool sm2_multiply_done(sm2_job *job);
crypto_status sm2_multiply_finish(sm2_job *job, sm2_point *product);

#ifdef __cplusplus
}
#endif

#endif
