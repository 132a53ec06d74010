/* SM4's modes as jobs. GCM's decryption has the same two passes as sm4_gcm_decrypt. */
#include "job.h"

#include <string.h>

static job_step run_blocks;

/* The number of blocks that are left for the core. One that holds padding is left to `liteseal_sm4_conclude`. */
static size_t count_remaining_blocks(const crypto_job *job)
{
    size_t count = REST_LENGTH(job) / SM4_BLOCK_BYTES;
    return count && sm4_unpads(&job->context.sm4) ? count - 1 : count;
}

/* Whether CBC goes on after the transfer, for the padding, and so needs the last block of ciphertext. */
static bool needs_next_chain(const crypto_job *job)
{
    const sm4_context *context = &job->context.sm4;
    return context->padded && sm4_is_cbc(context->operation) && count_remaining_blocks(job);
}

static crypto_status conclude(crypto_job *job)
{
    sm4_context *context = &job->context.sm4;
    if (needs_next_chain(job)) {
        liteseal_sm4_run_last_cbc_block(context->operation, REST_OF(job, input), REST_OF(job, output),
                                        (uint8_t *)context->chain);
        job->moved += SM4_BLOCK_BYTES;
    }
    context->status = liteseal_port_close(&liteseal_sm4_port);
    if (context->status == CRYPTO_OK && sm4_counts(context) && REST_LENGTH(job) >= SM4_BLOCK_BYTES)
        return run_blocks(job);

    size_t rest;
    crypto_status status =
        liteseal_sm4_conclude(context, REST_OF(job, input), REST_LENGTH(job), REST_OF(job, output), &rest);
    if (status)
        return liteseal_job_retract(job, status);
    if (job->written)
        *job->written = job->moved + rest;
    return CRYPTO_OK;
}

static crypto_status run_blocks(crypto_job *job)
{
    sm4_context *context = &job->context.sm4;
    enum sm4_operation operation = sm4_counts(context) ? SM4_COUNT_32 : context->operation;
    crypto_status status = liteseal_sm4_open(context->key, operation, (uint8_t *)context->chain);
    if (status)
        return status;

    size_t count = count_remaining_blocks(job);
    if (needs_next_chain(job))
        count--;
    if (sm4_counts(context)) {
        count = liteseal_sm4_blocks_until_wrap(context, count);
        liteseal_sm4_step_counter(context, count);
    }
    return liteseal_job_transfer(job, &liteseal_sm4_port, liteseal_sm4_commands[operation], count * SM4_BLOCK_BYTES,
                                 conclude);
}

static bool is_fit(const crypto_job *job, const sm4_key *key)
{
    bool in_software = key && key->backend && !key->backend->gcm;
    return !in_software && (job->output || !job->length);
}

static crypto_status start_mode(crypto_job *job, crypto_status status, size_t *written)
{
    const sm4_context *context = &job->context.sm4;
    job->written = written;
    if (written)
        *written = 0;
    if (status == CRYPTO_OK && !sm4_takes_length(context, job->length))
        status = CRYPTO_BAD_LENGTH;
    if (status == CRYPTO_OK && !is_fit(job, context->key))
        status = CRYPTO_BAD_ARGUMENT;
    return liteseal_job_start(job, status, run_blocks);
}

crypto_status sm4_encrypt_start(crypto_job *job, const sm4_key *key, sm4_mode mode, const uint8_t *iv,
                                const void *input, size_t length, void *output, size_t *written)
{
    if (!liteseal_job_prepare(job, input, length, output))
        return CRYPTO_BUSY;
    return start_mode(job, sm4_encrypt_init(&job->context.sm4, key, mode, iv), written);
}

crypto_status sm4_decrypt_start(crypto_job *job, const sm4_key *key, sm4_mode mode, const uint8_t *iv,
                                const void *input, size_t length, void *output, size_t *written)
{
    if (!liteseal_job_prepare(job, input, length, output))
        return CRYPTO_BUSY;
    return start_mode(job, sm4_decrypt_init(&job->context.sm4, key, mode, iv), written);
}

static crypto_status run_gcm_blocks(crypto_job *job, enum sm4_gcm_duty duty, job_step *next)
{
    sm4_gcm_context *context = &job->context.gcm.context;
    size_t whole = job->length & -SM4_BLOCK_BYTES;
    crypto_status status = liteseal_sm4_gcm_admit(context, whole);
    if (status || (status = liteseal_sm4_gcm_open(context, duty)))
        return status;
    return liteseal_job_transfer(job, &liteseal_sm4_port, liteseal_sm4_gcm_commands[duty], whole, next);
}

/* Takes the hash back from the core, and steps the counter past the blocks that the transfer has ciphered. */
static sm4_gcm_context *end_gcm_transfer(crypto_job *job)
{
    sm4_gcm_context *context = &job->context.gcm.context;
    context->counter.status = liteseal_sm4_gcm_close(context);
    liteseal_sm4_step_counter(&context->counter, job->moved / SM4_BLOCK_BYTES);
    return context;
}

static crypto_status give_tag(crypto_job *job)
{
    sm4_gcm_context *context = end_gcm_transfer(job);
    sm4_gcm_encrypt_update(context, REST_OF(job, input), REST_LENGTH(job), REST_OF(job, output));
    return sm4_gcm_final(context, job->digest);
}

static crypto_status encrypt_blocks(crypto_job *job)
{
    return run_gcm_blocks(job, SM4_GCM_ENCRYPT, give_tag);
}

static crypto_status verify_second_pass(crypto_job *job)
{
    sm4_gcm_context *context = end_gcm_transfer(job);
    bool reaches_rest = context->counter.status == CRYPTO_OK;
    sm4_gcm_decrypt_update(context, REST_OF(job, input), REST_LENGTH(job), REST_OF(job, output));
    return liteseal_job_end_decryption(job, sm4_gcm_verify(context, job->context.gcm.tag), reaches_rest);
}

static crypto_status verify_first_pass(crypto_job *job)
{
    sm4_gcm_context *context = &job->context.gcm.context, first_pass = *context;
    first_pass.counter.status = liteseal_sm4_gcm_close(&first_pass);
    crypto_status status =
        liteseal_sm4_gcm_authenticate(&first_pass, REST_OF(job, input), REST_LENGTH(job), job->context.gcm.tag);
    if (status)
        return status;
    memcpy(context->hash, job->context.gcm.aad_hash, sizeof context->hash);
    context->length = job->moved = 0;
    return run_gcm_blocks(job, SM4_GCM_DECRYPT, verify_second_pass);
}

static crypto_status hash_blocks(crypto_job *job)
{
    memcpy(job->context.gcm.aad_hash, job->context.gcm.context.hash, sizeof job->context.gcm.aad_hash);
    take_snapshot(job->context.gcm.tag, job->tag, SM4_GCM_TAG_BYTES);
    /* This pass has no results. */
    uint8_t *output = job->output;
    job->output = NULL;
    crypto_status status = run_gcm_blocks(job, SM4_GCM_HASH, verify_first_pass);
    job->output = output;
    return status;
}

static crypto_status start_gcm(crypto_job *job, const sm4_key *key, const void *nonce, size_t nonce_length,
                               const void *aad, size_t aad_length, job_step *first)
{
    if (!is_fit(job, key) || !(job->tag || job->digest))
        return job->status = CRYPTO_BAD_ARGUMENT;
    sm4_gcm_init(&job->context.gcm.context, key, nonce, nonce_length);
    return liteseal_job_start(job, sm4_gcm_aad(&job->context.gcm.context, aad, aad_length), first);
}

crypto_status sm4_gcm_encrypt_start(crypto_job *job, const sm4_key *key, const void *nonce, size_t nonce_length,
                                    const void *aad, size_t aad_length, const void *plaintext, size_t length,
                                    void *ciphertext, uint8_t tag[SM4_GCM_TAG_BYTES])
{
    if (!liteseal_job_prepare(job, plaintext, length, ciphertext))
        return CRYPTO_BUSY;
    job->digest = tag;
    return start_gcm(job, key, nonce, nonce_length, aad, aad_length, encrypt_blocks);
}

crypto_status sm4_gcm_decrypt_start(crypto_job *job, const sm4_key *key, const void *nonce, size_t nonce_length,
                                    const void *aad, size_t aad_length, const void *ciphertext, size_t length,
                                    void *plaintext, const uint8_t tag[SM4_GCM_TAG_BYTES])
{
    if (!liteseal_job_prepare(job, ciphertext, length, plaintext))
        return CRYPTO_BUSY;
    job->tag = tag;
    return start_gcm(job, key, nonce, nonce_length, aad, aad_length, hash_blocks);
}
