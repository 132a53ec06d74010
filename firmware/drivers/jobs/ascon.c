/* Ascon's ciphers and Ascon-Hash256 as jobs. */
#include "job.h"

static crypto_status take_blocks(crypto_job *job, uint32_t operation, job_step *next)
{
    ascon_context *context = &job->context.ascon;
    crypto_status status = ascon_hardware.open(context, true);
    if (status)
        return status;
    return liteseal_job_transfer(job, &liteseal_ascon_port, ascon_command(context->key.variant, operation),
                                 job->length & -ascon_rate(context), next);
}

static ascon_context *saved_context(crypto_job *job)
{
    ascon_context *context = &job->context.ascon;
    context->status = ascon_hardware.close(context, true);
    return context;
}

static crypto_status give_digest(crypto_job *job)
{
    ascon_context *context = saved_context(job);
    ascon_absorb(context, REST_OF(job, input), REST_LENGTH(job));
    return ascon_hash256_final(context, job->digest);
}

static crypto_status absorb(crypto_job *job)
{
    return take_blocks(job, ASCON_OPERATION(ABSORB), give_digest);
}

crypto_status ascon_hash256_start(crypto_job *job, const void *message, size_t length,
                                  uint8_t digest[ASCON_DIGEST_BYTES])
{
    if (!liteseal_job_prepare(job, message, length, NULL))
        return CRYPTO_BUSY;
    job->digest = digest;
    crypto_status status = digest ? ascon_hash256_init(&job->context.ascon, &ascon_hardware) : CRYPTO_BAD_ARGUMENT;
    return liteseal_job_start(job, status, absorb);
}

static crypto_status give_tag(crypto_job *job)
{
    ascon_context *context = saved_context(job);
    ascon_aead_encrypt_update(context, REST_OF(job, input), REST_LENGTH(job), REST_OF(job, output));
    return ascon_aead_final(context, job->digest);
}

static crypto_status encrypt_blocks(crypto_job *job)
{
    return take_blocks(job, ASCON_OPERATION(ENCRYPT), give_tag);
}

static crypto_status check_tag(crypto_job *job)
{
    ascon_context *context = saved_context(job);
    bool reaches_rest = context->status == CRYPTO_OK;
    ascon_aead_decrypt_update(context, REST_OF(job, input), REST_LENGTH(job), REST_OF(job, output));
    return liteseal_job_end_decryption(job, ascon_aead_verify(context, job->tag), reaches_rest);
}

static crypto_status decrypt_blocks(crypto_job *job)
{
    return take_blocks(job, ASCON_OPERATION(DECRYPT), check_tag);
}

static crypto_status start_cipher(crypto_job *job, const ascon_key *key, const uint8_t *nonce, const void *aad,
                                  size_t aad_length, bool decrypt)
{
    ascon_context *context = &job->context.ascon;
    bool in_software = key && key->backend && key->backend != &ascon_hardware;
    if (in_software || !(job->tag || job->digest) || (job->length && !job->output))
        return job->status = CRYPTO_BAD_ARGUMENT;
    ascon_aead_init(context, key, nonce);
    ascon_aead_aad(context, aad, aad_length);
    /* A text of no bytes ends the associated data. */
    crypto_status status = (decrypt ? ascon_aead_decrypt_update : ascon_aead_encrypt_update)(context, NULL, 0, NULL);
    return liteseal_job_start(job, status, decrypt ? decrypt_blocks : encrypt_blocks);
}

crypto_status ascon_encrypt_start(crypto_job *job, const ascon_key *key, const uint8_t nonce[ASCON_NONCE_BYTES],
                                  const void *aad, size_t aad_length, const void *plaintext, size_t length,
                                  void *ciphertext, uint8_t tag[ASCON_TAG_BYTES])
{
    if (!liteseal_job_prepare(job, plaintext, length, ciphertext))
        return CRYPTO_BUSY;
    job->digest = tag;
    return start_cipher(job, key, nonce, aad, aad_length, false);
}

crypto_status ascon_decrypt_start(crypto_job *job, const ascon_key *key, const uint8_t nonce[ASCON_NONCE_BYTES],
                                  const void *aad, size_t aad_length, const void *ciphertext, size_t length,
                                  void *plaintext, const uint8_t tag[ASCON_TAG_BYTES])
{
    if (!liteseal_job_prepare(job, ciphertext, length, plaintext))
        return CRYPTO_BUSY;
    job->tag = tag;
    return start_cipher(job, key, nonce, aad, aad_length, true);
}
