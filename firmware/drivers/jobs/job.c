/* Runs a job's steps, from an interrupt handler or from a loop that polls, or from both. */
#include "job.h"

#include "../port_inline.h"

static crypto_job *volatile running;

bool liteseal_job_prepare(crypto_job *job, const void *input, size_t length, void *output)
{
    if (job == running)
        return false;
    *job = (crypto_job){.input = input, .length = length, .output = output};
    return true;
}

static void take_step(crypto_job *job, job_step *step)
{
    job->next = NULL;
    job->status = step(job);
    if (job->next)
        return;
    crypto_wipe(&job->context, sizeof job->context);
    CSR(CSR_CRYPTO_DMA_EV_ENABLE) = 0;
    running = NULL;
    dma_release();
}

crypto_status liteseal_job_start(crypto_job *job, crypto_status status, job_step *first)
{
    if (status == CRYPTO_OK && job->length && !job->input)
        status = CRYPTO_BAD_ARGUMENT;
    if (status == CRYPTO_OK && !dma_claim())
        status = CSR(CSR_CRYPTO_DMA_STATUS) & DMA_STATUS(PRESENT) ? CRYPTO_BUSY : CRYPTO_NO_CORE;
    if (status) {
        crypto_wipe(&job->context, sizeof job->context);
        return job->status = status;
    }
    uint32_t interrupts = liteseal_interrupts_off();
    running = job;
    CSR(CSR_CRYPTO_DMA_EV_PENDING) = CSR_CRYPTO_DMA_EV_PENDING_DONE;
    CSR(CSR_CRYPTO_DMA_EV_ENABLE) = CSR_CRYPTO_DMA_EV_ENABLE_DONE;
    take_step(job, first);
    status = job->status;
    liteseal_interrupts_restore(interrupts);
    return status;
}

crypto_status liteseal_job_transfer(crypto_job *job, struct port *port, uint32_t command, size_t length,
                                    job_step *next)
{
    void *results = job->output ? REST_OF(job, output) : NULL;
    start_transfer(port, port->base, command, REST_OF(job, input), results, length);
    job->moved += length;
    job->port = port;
    job->next = next;
    return CRYPTO_OK;
}

static crypto_status keep_status(crypto_job *job)
{
    return job->status;
}

crypto_status liteseal_job_retract(crypto_job *job, crypto_status status)
{
    dma_start(DMA_CORE(NONE), NULL, job->output, job->moved);
    job->port = NULL;
    job->next = keep_status;
    return status;
}

crypto_status liteseal_job_end_decryption(crypto_job *job, crypto_status status, bool wrote_rest)
{
    if (status && wrote_rest)
        crypto_wipe(REST_OF(job, output), REST_LENGTH(job));
    return status ? liteseal_job_retract(job, status) : CRYPTO_OK;
}

bool crypto_job_done(crypto_job *job)
{
    uint32_t interrupts = liteseal_interrupts_off();
    if (job->next && !dma_busy()) {
        if (job->port)
            finish_transfer(job->port);
        else
            dma_wait();
        CSR(CSR_CRYPTO_DMA_EV_PENDING) = CSR_CRYPTO_DMA_EV_PENDING_DONE;
        take_step(job, job->next);
    }
    bool done = !job->next;
    liteseal_interrupts_restore(interrupts);
    return done;
}

crypto_status crypto_job_finish(crypto_job *job)
{
    while (!crypto_job_done(job))
        dma_pause();
    return job->status;
}
