/* What the cryptographic libraries share.
 *
 * Each algorithm has a hardware and a software backend behind one API. The caller names one, as in
 * sm3(&sm3_hardware, ...), and only the backends that a program names are linked into it.
 *
 * Buffers may have any alignment, and may be NULL where their length is 0. An output may be the very
 * buffer of its input, but may not overlap it otherwise. A context holds all of its state: any number
 * can be interleaved, and one is cloned by assignment. No call leaves a key or data in a core.
 *
 * A buffer may change during a call: what the call returns is what it verified, and it never reads its output back.
 * Secret keys, contexts and jobs must lie in protected memory and must not change.
 */
#ifndef LITESEAL_CRYPTO_H
#define LITESEAL_CRYPTO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    CRYPTO_OK = 0,
    CRYPTO_NO_CORE = -1,       /* this SoC was built without the core */
    CRYPTO_BUSY = -2,          /* an interrupt handler called a driver that it had interrupted */
    CRYPTO_FAULT = -3,         /* the core was reset or misused in mid-operation */
    CRYPTO_BAD_ARGUMENT = -4,
    CRYPTO_BAD_LENGTH = -5,
    CRYPTO_BAD_STATE = -6,     /* a call out of order, or on a context that is finished or failed */
    CRYPTO_BAD_PADDING = -7,
    CRYPTO_BAD_TAG = -8,       /* a tag or a check value does not match */
    CRYPTO_BAD_SIGNATURE = -9,
    CRYPTO_BAD_ENCODING = -10,
    CRYPTO_BAD_KEY = -11,      /* a scalar out of range, or a point off the curve */
    CRYPTO_NO_ENTROPY = -12,
    CRYPTO_SHORT_BUFFER = -13,
    CRYPTO_BUS_ERROR = -14,    /* the DMA engine could not reach a buffer */
    CRYPTO_ENCRYPTED_KEY = -15, /* a key file that needs a password */
} crypto_status;

/* A sentence for people, without a full stop. */
const char *crypto_strerror(crypto_status status);

/* Zeroes a key or a context in a way that the compiler cannot drop. */
void crypto_wipe(void *secret, size_t length);

/* Compares in a time that depends on the length alone. */
bool crypto_equal(const void *a, const void *b, size_t length);

#ifdef __cplusplus
}
#endif

#endif
