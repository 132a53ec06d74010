/* Creates evidence: the certificate that the boot ROM issued, and a signature of the challenge with the certified key. */
#include <liteseal/attestation.h>

#include "../crypto/sm2/internal.h"
#include "../crypto/sm2/pem.h"
#include "handover.h"

/* PEM has 65 characters for 48 bytes, and the four label lines have fewer than 128. */
enum { TEXT_BYTES = ((HANDOVER_CERTIFICATE_BYTES + SM2_DER_SIGNATURE_MAX_BYTES) * 3 / 2) + 128 };

_Static_assert(TEXT_BYTES <= LITESEAL_EVIDENCE_MAX_BYTES, "the evidence is within its documented limit");

int liteseal_create_attestation(const void *challenge, size_t challenge_length, void *evidence, size_t capacity,
                                size_t *length)
{
    report_length(length, 0);
    if (!challenge || !challenge_length || !evidence || !length) {
        return CRYPTO_BAD_ARGUMENT;
    }
    const struct handover *handover = liteseal_get_handover();
    if (!handover) {
        return CRYPTO_BAD_KEY;
    }
    sm2_key key;
    uint8_t signature[SM2_SIGNATURE_BYTES];
    crypto_status status = sm2_set_key(sm2_fastest(), &key, handover->attestation_key);
    UNLESS_FAILED(status, sm2_sign(sm2_fastest(), &key, SM2_DEFAULT_ID, challenge, challenge_length, signature));
    sm2_erase_key(&key);
    if (status != CRYPTO_OK) {
        return (int)status;
    }

    uint8_t der[SM2_DER_SIGNATURE_MAX_BYTES];
    uint8_t text[TEXT_BYTES];
    uint8_t *end = liteseal_pem_write(text, "CERTIFICATE", handover->certificate, handover->certificate_length);
    end = liteseal_pem_write(end, "SM2 SIGNATURE", der, sm2_signature_to_der(signature, der));
    const size_t text_length = (size_t)(end - text);
    if (text_length > capacity) {
        return CRYPTO_SHORT_BUFFER;
    }
    memcpy(evidence, text, text_length);
    *length = text_length;
    return CRYPTO_OK;
}
