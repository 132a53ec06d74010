/* The keys that the signed boot ROM derives for a program. docs/hardware/attestation.md describes them.
 *
 * The ROM of a shipped device never changes, so this address and layout are fixed: a change needs a new format.
 */
#ifndef LITESEAL_HANDOVER_H
#define LITESEAL_HANDOVER_H

/* The low end of the trap handler's stack, which no program's start-up code writes. */
#define HANDOVER_ADDRESS (LITESEAL_SRAM_BASE + LITESEAL_SRAM_BYTES - 1536)
#define HANDOVER_BYTES 768

#ifndef __ASSEMBLER__
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* "LSH1" in memory. */
enum { HANDOVER_FORMAT = 0x3148534c, HANDOVER_KEY_BYTES = 32, HANDOVER_CERTIFICATE_BYTES = 696 };

struct handover {
    uint32_t format, certificate_length;
    uint8_t storage_key[HANDOVER_KEY_BYTES], attestation_key[HANDOVER_KEY_BYTES];
    uint8_t certificate[HANDOVER_CERTIFICATE_BYTES];
};

/* Returns NULL if the device has no secret, or if the signed ROM did not start this program. */
const struct handover *liteseal_get_handover(void);
/* Returns 0, or -1 in the same cases. */
int liteseal_get_storage_key(uint8_t key[HANDOVER_KEY_BYTES]);

#ifdef __cplusplus
}
#endif

#endif
#endif
