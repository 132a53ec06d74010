/* Signed and encrypted envelopes: SM4 encrypts the message, and SM2 wraps its key and signs.
 *
 * docs/cryptography/sm2.md gives the format. The ground rules of crypto.h hold, except that a message and its
 * envelope may not overlap at all. `written` gets the length of the result, and may be NULL.
 */
#ifndef LITESEAL_HYBRID_H
#define LITESEAL_HYBRID_H

#include <liteseal/sm2.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HYBRID_VERSION 1
#define HYBRID_MESSAGE_MAX_BYTES 0x7ffff000u
/* The room that sealing needs. The envelope may come out a few bytes shorter. */
#define HYBRID_ENVELOPE_MAX_BYTES(length) ((length) + 261)

/* Three ways to make and open the same envelopes. */
typedef struct hybrid_backend hybrid_backend;
extern const hybrid_backend hybrid_software;
extern const hybrid_backend hybrid_sht;  /* the cores, one after another */
extern const hybrid_backend hybrid_shhi; /* SM3 and SM4 work while SM2 multiplies */

crypto_status hybrid_seal(const hybrid_backend *backend, const sm2_key *sender, sm2_id sender_id,
                          const sm2_point *recipient, sm2_id recipient_id, const void *message, size_t length,
                          void *envelope, size_t capacity, size_t *written);

/* Writes nothing to `message` until the signature and the wrapped key have both been accepted. If `envelope`
 * changes after that, the call either is unaffected, or returns CRYPTO_BAD_SIGNATURE and zeroes `message`. */
crypto_status hybrid_open(const hybrid_backend *backend, const sm2_key *recipient, sm2_id recipient_id,
                          const sm2_point *sender, sm2_id sender_id, const void *envelope, size_t length,
                          void *message, size_t capacity, size_t *written);

#ifdef __cplusplus
}
#endif

#endif
