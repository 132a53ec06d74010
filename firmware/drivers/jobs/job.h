/* A job is a chain of steps, with a transfer between each and the next.
 *
 * Only whole blocks go through the DMA engine. What comes before and after them is left to the streaming
 * calls, so a job and a plain call share their padding, their checks and their tags.
 */
#ifndef LITESEAL_DRIVERS_JOB_H
#define LITESEAL_DRIVERS_JOB_H

#include "../cores.h"

#include <liteseal/jobs.h>

/* It runs with interrupts off. Unless it starts a transfer it is the last, and gives the job's status. */
typedef crypto_status job_step(crypto_job *job);

/* Clears the job and gives it its message. Fails, and changes nothing, if that very job is running. */
bool liteseal_job_prepare(crypto_job *job, const void *input, size_t length, void *output);
/* Ends the job if `status` is an error, and otherwise runs its first step. */
crypto_status liteseal_job_start(crypto_job *job, crypto_status status, job_step *first);

/* Gives the next `length` bytes of the message to an open port, which `next` has to close. */
crypto_status liteseal_job_transfer(crypto_job *job, struct port *port, uint32_t command, size_t length,
                                    job_step *next);
/* Overwrites what the transfers have stored, and then ends the job with `status`. */
crypto_status liteseal_job_retract(crypto_job *job, crypto_status status);
/* Ends the job with `status`. An error zeroes what the transfers have stored, and with `wrote_rest` the rest too. */
crypto_status liteseal_job_end_decryption(crypto_job *job, crypto_status status, bool wrote_rest);

/* The part of the message that no transfer has moved. A buffer of no bytes may be null. */
#define REST_OF(job, buffer) ((job)->moved ? (job)->buffer + (job)->moved : (job)->buffer)
#define REST_LENGTH(job) ((job)->length - (job)->moved)

#endif
