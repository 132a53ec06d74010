/* What the drivers of SM3, SM4 and Ascon share among their files, and with the jobs. */
#ifndef LITESEAL_DRIVERS_CORES_H
#define LITESEAL_DRIVERS_CORES_H

#include "../crypto/backends.h"
#include "port.h"

extern struct port liteseal_sm3_port, liteseal_sm4_port, liteseal_ascon_port;

#define SM3_COMMAND(name) CSR_SM3_COMMAND_OPERATION_##name

/* A null `chain` is the IV. */
crypto_status liteseal_sm3_open(const uint8_t *chain);
crypto_status liteseal_sm3_close(uint8_t *chain);

#define SM4_COMMAND(name) CSR_SM4_COMMAND_OPERATION_##name

/* By `enum sm4_operation`, and by `enum sm4_gcm_duty`. */
extern const uint8_t liteseal_sm4_commands[], liteseal_sm4_gcm_commands[];

/* Each gives the core all that the operation or the duty needs but its blocks. */
crypto_status liteseal_sm4_open(const sm4_key *key, enum sm4_operation operation, const uint8_t *chain);
crypto_status liteseal_sm4_gcm_open(const sm4_gcm_context *context, enum sm4_gcm_duty duty);
crypto_status liteseal_sm4_gcm_close(sm4_gcm_context *context);
/* Runs one more CBC block through the open core, and copies its ciphertext to `next_chain`. Does nothing after a
 * failed transfer. */
void liteseal_sm4_run_last_cbc_block(enum sm4_operation operation, const uint8_t *input, uint8_t *output,
                                     uint8_t *next_chain);
sm4_gcm_message_function liteseal_sm4_gcm_message;

#define ASCON_OPERATION(name) CSR_ASCON_COMMAND_OPERATION_##name
#define SAME_NUMBER(variant, name) _Static_assert(variant == CSR_ASCON_COMMAND_VARIANT_##name, #name)

SAME_NUMBER(ASCON_AEAD128, AEAD128);
SAME_NUMBER(ASCON_128_V12, V12_128);
SAME_NUMBER(ASCON_128A_V12, V12_128A);
SAME_NUMBER(ASCON_HASH256, HASH256);
SAME_NUMBER(ASCON_XOF128, XOF128);
SAME_NUMBER(ASCON_CXOF128, CXOF128);

static inline uint32_t ascon_command(ascon_variant variant, uint32_t operation)
{
    return operation | variant << CSR_ASCON_COMMAND_VARIANT_SHIFT;
}

ascon_message_function liteseal_ascon_message;

#endif
