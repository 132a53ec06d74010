/* SM3, SM4 and Ascon in the background: the DMA engine works on a message while the CPU does something else.
 *
 * Each _start takes a job and the arguments of the call that it is named after, and the job gives that call's
 * results. Keys must have a hardware backend. Until the job is done, it and all that it was given must stay
 * where they are, and its output is not to be read: it may hold plaintext that is not yet verified. Associated
 * data is taken before _start returns.
 *
 * One job runs at a time, and owns its core. If _start returns an error, the job is done already.
 */
#ifndef LITESEAL_JOBS_H
#define LITESEAL_JOBS_H

#include <liteseal/ascon.h>
#include <liteseal/sm3.h>
#include <liteseal/sm4.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Its members are the library's. */
typedef struct crypto_job {
    crypto_status (*volatile next)(struct crypto_job *);
    crypto_status status;
    void *port;
    const uint8_t *input, *tag;
    uint8_t *output, *digest;
    size_t length, moved, *written;
    union {
        sm3_context sm3;
        sm4_context sm4;
        struct {
            sm4_gcm_context context;
            uint64_t aad_hash[2];
            uint8_t tag[SM4_GCM_TAG_BYTES];
        } gcm;
        ascon_context ascon;
    } context;
} crypto_job;

/* Moves the job on, and never waits for the message. CSR_CRYPTO_DMA_IRQ rises whenever that is due, which can be
 * more than once. Its handler need only call this, which also clears the event. */
bool crypto_job_done(crypto_job *job);
/* Waits until the job is done, and returns its status. */
crypto_status crypto_job_finish(crypto_job *job);

crypto_status sm3_start(crypto_job *job, const void *message, size_t length, uint8_t digest[SM3_DIGEST_BYTES]);

crypto_status sm4_encrypt_start(crypto_job *job, const sm4_key *key, sm4_mode mode, const uint8_t *iv,
                                const void *input, size_t length, void *output, size_t *written);
crypto_status sm4_decrypt_start(crypto_job *job, const sm4_key *key, sm4_mode mode, const uint8_t *iv,
                                const void *input, size_t length, void *output, size_t *written);
crypto_status sm4_gcm_encrypt_start(crypto_job *job, const sm4_key *key, const void *nonce, size_t nonce_length,
                                    const void *aad, size_t aad_length, const void *plaintext, size_t length,
                                    void *ciphertext, uint8_t tag[SM4_GCM_TAG_BYTES]);
crypto_status sm4_gcm_decrypt_start(crypto_job *job, const sm4_key *key, const void *nonce, size_t nonce_length,
                                    const void *aad, size_t aad_length, const void *ciphertext, size_t length,
                                    void *plaintext, const uint8_t tag[SM4_GCM_TAG_BYTES]);

crypto_status ascon_encrypt_start(crypto_job *job, const ascon_key *key, const uint8_t nonce[ASCON_NONCE_BYTES],
                                  const void *aad, size_t aad_length, const void *plaintext, size_t length,
                                  void *ciphertext, uint8_t tag[ASCON_TAG_BYTES]);
crypto_status ascon_decrypt_start(crypto_job *job, const ascon_key *key, const uint8_t nonce[ASCON_NONCE_BYTES],
                                  const void *aad, size_t aad_length, const void *ciphertext, size_t length,
                                  void *plaintext, const uint8_t tag[ASCON_TAG_BYTES]);
crypto_status ascon_hash256_start(crypto_job *job, const void *message, size_t length,
                                  uint8_t digest[ASCON_DIGEST_BYTES]);

#ifdef __cplusplus
}
#endif

#endif
