/* A backend is the part of an algorithm that a core can replace.
 *
 * It is given valid arguments, and of a stream only whole blocks. Buffering and checking lie above it and are
 * shared, so the hardware and the software behave alike in every corner. A whole message goes to it in one piece,
 * so that a core is loaded only once.
 */
#ifndef LITESEAL_CRYPTO_BACKENDS_H
#define LITESEAL_CRYPTO_BACKENDS_H

#include <liteseal/ascon.h>
#include <liteseal/sm3.h>
#include <liteseal/sm4.h>

#define SM3_LENGTH_BYTES 8

struct sm3_backend {
    /* Null if the backend is always there. */
    crypto_status (*probe)(void);
    /* `chain` is in the byte order of a digest. */
    crypto_status (*compress)(uint8_t *chain, const uint8_t *blocks, size_t count);
    /* A whole message with its padding. */
    crypto_status (*hash)(const uint8_t *message, size_t length, uint8_t *digest);
};

#define SM4_ROUNDS 32
#define SM4_BLOCK_WORDS (SM4_BLOCK_BYTES / 4)

enum sm4_operation {
    SM4_ECB_ENCRYPT,
    SM4_ECB_DECRYPT,
    SM4_CBC_ENCRYPT,
    SM4_CBC_DECRYPT,
    SM4_COUNT_32,  /* CTR that steps only the last four bytes, as GCM does */
    SM4_COUNT_128, /* never reaches a backend */
};

enum sm4_gcm_duty { SM4_GCM_HASH, SM4_GCM_ENCRYPT, SM4_GCM_DECRYPT };

#define SM4_GCM_USUAL_NONCE_BYTES 12

/* With a nonce of the usual length: encrypts and gives `tag`, or verifies `expected_tag` and decrypts. */
typedef crypto_status sm4_gcm_message_function(const sm4_key *key, const uint8_t *nonce, const uint8_t *aad,
                                               size_t aad_length, const uint8_t *input, size_t length,
                                               uint8_t *output, uint8_t *tag, const uint8_t *expected_tag);

struct sm4_backend {
    crypto_status (*set_key)(uint32_t *words, const uint8_t *key);
    /* At least one block. `chain` is the IV or the counter. For CBC, `next_chain` may be non-null: it gets the last
     * block of ciphertext as the cipher processed it, so that neither buffer is read a second time. */
    crypto_status (*run)(const sm4_key *key, enum sm4_operation operation, const uint8_t *chain,
                         const uint8_t *input, uint8_t *output, size_t count, uint8_t *next_chain);
    /* Null in software. Adds blocks to the context's hash, and but for SM4_GCM_HASH also runs CTR over them.
     * It leaves the context's counter as it was. */
    crypto_status (*gcm)(sm4_gcm_context *context, enum sm4_gcm_duty duty, const uint8_t *input, uint8_t *output,
                         size_t count);
    /* Null in software. */
    sm4_gcm_message_function *gcm_message;
};

void liteseal_sm4_expand_key(uint32_t round_keys[SM4_ROUNDS], const uint8_t *key);

#define SM4_BATCH_BLOCKS 8

/* Indexed by word, then by block. */
typedef uint32_t sm4_batch[SM4_BLOCK_WORDS][SM4_BATCH_BLOCKS];

/* Runs the rounds on the first `count` blocks of `batch`, in place. Each result has its words in reverse order. */
void liteseal_sm4_run_rounds(const uint32_t round_keys[SM4_ROUNDS], bool decrypt, sm4_batch batch, size_t count);

/* The pieces of the modes that a job needs too. */

static inline bool sm4_uses_chain(enum sm4_operation operation)
{
    return operation != SM4_ECB_ENCRYPT && operation != SM4_ECB_DECRYPT;
}

static inline bool sm4_is_cbc(enum sm4_operation operation)
{
    return operation == SM4_CBC_ENCRYPT || operation == SM4_CBC_DECRYPT;
}

static inline bool sm4_counts(const sm4_context *context)
{
    return context->operation == SM4_COUNT_32 || context->operation == SM4_COUNT_128;
}

static inline bool sm4_unpads(const sm4_context *context)
{
    bool decrypts = context->operation == SM4_ECB_DECRYPT || context->operation == SM4_CBC_DECRYPT;
    return context->padded && decrypts;
}

/* Whether a whole message can have this length. */
static inline bool sm4_takes_length(const sm4_context *context, size_t length)
{
    return length % SM4_BLOCK_BYTES == 0 || sm4_counts(context) || (context->padded && !sm4_unpads(context));
}

/* A backend steps only the counter's last word, so a run of `count` blocks must end where that wraps. */
size_t liteseal_sm4_blocks_until_wrap(const sm4_context *context, size_t count);
void liteseal_sm4_step_counter(sm4_context *context, size_t count);
/* The last update and the final call in one. */
crypto_status liteseal_sm4_conclude(sm4_context *context, const uint8_t *input, size_t length, uint8_t *output,
                                    size_t *written);

/* Counts text that is about to be hashed. The first ends the associated data. */
crypto_status liteseal_sm4_gcm_admit(sm4_gcm_context *context, size_t length);
/* Hashes the rest of the ciphertext without decrypting it, checks `tag`, and wipes `context`. */
crypto_status liteseal_sm4_gcm_authenticate(sm4_gcm_context *context, const void *ciphertext, size_t length,
                                            const uint8_t *tag);

#define ASCON_STATE_BYTES 40

enum ascon_duty { ASCON_ABSORB, ASCON_ENCRYPT, ASCON_DECRYPT, ASCON_SQUEEZE };

/* Encrypts or decrypts a whole message, and gives the tag that it should have. */
typedef crypto_status ascon_message_function(const ascon_key *key, const uint8_t *nonce, const uint8_t *aad,
                                             size_t aad_length, const uint8_t *input, size_t length,
                                             uint8_t *output, uint8_t *tag, enum ascon_duty duty);

/* One that is made of the backend's other calls. */
ascon_message_function liteseal_ascon_message_in_steps;

/* Every other call lies between open and close. `resume` and `save` say whether the context's state,
 * as a byte string, is read and written by these two. */
struct ascon_backend {
    /* Null if the backend is always there. */
    crypto_status (*probe)(void);
    crypto_status (*open)(ascon_context *context, bool resume);
    void (*start)(ascon_context *context, const uint8_t *nonce);
    /* `length` is a multiple of the rate, and not 0. Absorbing has no output, and squeezing no input. */
    void (*blocks)(ascon_context *context, enum ascon_duty duty, const uint8_t *input, uint8_t *output,
                   size_t length);
    /* Pads the context's pending bytes and works on them in place. */
    void (*last)(ascon_context *context, enum ascon_duty duty);
    void (*separate)(ascon_context *context);
    void (*tag)(ascon_context *context, uint8_t *tag);
    crypto_status (*close)(ascon_context *context, bool save);
    /* Opens and closes by itself. */
    ascon_message_function *message;
};

static inline bool ascon_is_cipher(ascon_variant variant)
{
    return variant == ASCON_AEAD128 || variant == ASCON_128_V12 || variant == ASCON_128A_V12;
}

static inline size_t ascon_rate_of(ascon_variant variant)
{
    return variant == ASCON_AEAD128 || variant == ASCON_128A_V12 ? 16 : 8;
}

static inline size_t ascon_rate(const ascon_context *context)
{
    return ascon_rate_of(context->key.variant);
}

#endif
