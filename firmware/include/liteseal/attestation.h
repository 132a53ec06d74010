/* Proves to a verifier which image runs on which device. docs/hardware/attestation.md describes the protocol. */
#ifndef LITESEAL_ATTESTATION_H
#define LITESEAL_ATTESTATION_H

#include <liteseal/crypto.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LITESEAL_EVIDENCE_MAX_BYTES 4096

/* Signs `challenge`, and writes the evidence: PEM text without a NUL, whose size is stored in `*length`.
 *
 * Returns 0, or a crypto_status with `*length` set to 0 and `evidence` unchanged. That is CRYPTO_BAD_KEY if the device
 * has no secret or the signed ROM did not start this program, CRYPTO_BAD_ARGUMENT for a null pointer or an empty
 * challenge, and CRYPTO_SHORT_BUFFER if `capacity` is too small. */
int liteseal_create_attestation(const void *challenge, size_t challenge_length, void *evidence, size_t capacity,
                                size_t *length);

#ifdef __cplusplus
}
#endif

#endif
