/* Calls every software backend on secrets from standard input.
 *
 * For each call it prints a line: its name, the hash of its address trace, its status and its output.
 */
#include "guest.h"

#define MESSAGE_BYTES 300
#define PUBLIC_BYTES "public nonce, IV or associated data"

static struct {
    uint8_t sender[SM2_BYTES], recipient[SM2_BYTES], key[SM4_KEY_BYTES], message[MESSAGE_BYTES];
} secrets;
static _Alignas(4) uint8_t output[HYBRID_ENVELOPE_MAX_BYTES(MESSAGE_BYTES)], plaintext[sizeof output];
static uint8_t tag[SM4_GCM_TAG_BYTES];
static const uint8_t nonce[] = PUBLIC_BYTES;
static size_t written;

static __attribute__((noipa)) void report_call(const char *name, crypto_status status)
{
    uint32_t address_hash = CSR(TRACER_ADDRESS_HASH);
    int8_t status_byte = (int8_t)status;
    print_text(name);
    print_field(&address_hash, sizeof address_hash);
    print_field(&status_byte, 1);
    print_field(output, sizeof output);
    print_text("\n");
    (void)CSR(TRACER_ADDRESS_HASH);
}

static void read_input(void *bytes, size_t length)
{
    for (uint8_t *byte = bytes; length; length--)
        *byte++ = (uint8_t)CSR(TRACER_CONSOLE);
}

static void trace_sm4(void)
{
    static const char *const mode_names[] = {"sm4_ecb", "sm4_ecb_pkcs7", "sm4_cbc", "sm4_cbc_pkcs7", "sm4_ctr"};
    sm4_key key;
    report_call("sm4_set_key", sm4_set_key(&key, &sm4_software, secrets.key));
    for (sm4_mode mode = SM4_ECB; mode <= SM4_CTR; mode++) {
        /* Nine blocks are a full batch and a single block. */
        size_t length = mode == SM4_ECB || mode == SM4_CBC ? 144 : 150;
        report_call(mode_names[mode], sm4_encrypt(&key, mode, nonce, secrets.message, length, output, &written));
        report_call("sm4_decrypt", sm4_decrypt(&key, mode, nonce, output, written, plaintext, NULL));
    }
    /* With a nonce of 13 bytes the counter is secret. */
    for (size_t nonce_length = 12; nonce_length <= 13; nonce_length++) {
        report_call("sm4_gcm_encrypt",
                    sm4_gcm_encrypt(&key, nonce, nonce_length, nonce, 21, secrets.message, 150, output, tag));
        report_call("sm4_gcm_decrypt",
                    sm4_gcm_decrypt(&key, nonce, nonce_length, nonce, 21, output, 150, plaintext, tag));
        tag[secrets.key[0] % sizeof tag] ^= 1;
        (void)CSR(TRACER_ADDRESS_HASH);
        report_call("wrong_tag", sm4_gcm_decrypt(&key, nonce, nonce_length, nonce, 21, output, 150, plaintext, tag));
    }
}

static void trace_ascon_and_sm3(void)
{
    for (ascon_variant variant = ASCON_AEAD128; variant <= ASCON_128A_V12; variant++) {
        ascon_key key;
        report_call("ascon_set_key", ascon_set_key(&key, &ascon_software, variant, secrets.key));
        report_call("ascon_encrypt", ascon_encrypt(&key, nonce, nonce, 21, secrets.message, 45, output, tag));
        report_call("ascon_decrypt", ascon_decrypt(&key, nonce, nonce, 21, output, 45, plaintext, tag));
    }
    report_call("ascon_hash256", ascon_hash256(&ascon_software, secrets.message, 45, output));
    report_call("ascon_cxof128", ascon_cxof128(&ascon_software, secrets.key, 9, secrets.message, 45, output, 45));
    report_call("sm3", sm3(&sm3_software, secrets.message, 150, output));
    report_call("sm3_hmac", sm3_hmac(&sm3_software, secrets.key, sizeof secrets.key, secrets.message, 70, output));
    report_call("sm3_kdf", sm3_kdf(&sm3_software, secrets.message, 70, output, 45));
}

static void trace_exchange(const sm2_key *sender, const sm2_key *recipient)
{
    sm2_exchange initiator, responder;
    crypto_status status = sm2_exchange_begin(&responder, SM2, SM2_RESPONDER, recipient, SM2_ID("bob"));
    memcpy(output, &responder.ephemeral, sizeof responder.ephemeral);
    report_call("responder", status);
    status = sm2_exchange_begin(&initiator, SM2, SM2_INITIATOR, sender, SM2_ID("alice"));
    memcpy(output, &initiator.ephemeral, sizeof initiator.ephemeral);
    report_call("initiator", status);
    report_call("sm2_exchange_derive", sm2_exchange_derive(&initiator, &recipient->public_key, SM2_ID("bob"),
                                                           &responder.ephemeral, output, 16));
}

static void trace_sm2(void)
{
    const uint8_t *message = secrets.message;
    sm2_key sender, recipient;
    report_call("sm2_set_key", sm2_set_key(SM2, &sender, secrets.sender));
    report_call("sm2_set_key", sm2_set_key(SM2, &recipient, secrets.recipient));
    report_call("sign_short", sm2_sign(SM2, &sender, SM2_ID("alice"), message, 40, output));
    report_call("sign_long", sm2_sign(SM2, &sender, SM2_ID("alice"), message, MESSAGE_BYTES, output));
    report_call("sm2_encrypt",
                sm2_encrypt(SM2, &recipient.public_key, SM2_C1C3C2, message, 40, output, sizeof output, &written));
    report_call("sm2_decrypt", sm2_decrypt(SM2, &recipient, SM2_C1C3C2, output, written, plaintext, 40, NULL));
    trace_exchange(&sender, &recipient);
    sm2_point sum;
    report_call("sm2_point_add", sm2_point_add(SM2, &sender.public_key, &recipient.public_key, &sum));
    report_call("hybrid_seal", hybrid_seal(&hybrid_software, &sender, SM2_ID("alice"), &recipient.public_key,
                                           SM2_ID("bob"), message, 40, output, sizeof output, &written));
    report_call("hybrid_open", hybrid_open(&hybrid_software, &recipient, SM2_ID("bob"), &sender.public_key,
                                           SM2_ID("alice"), output, written, plaintext, 40, NULL));
    report_call("sm2_write_private_key", sm2_write_private_key(&sender, SM2_KEY_PEM, output, sizeof output, &written));
    report_call("sm2_read_private_key", sm2_read_private_key(SM2, output, written, &sender));
}

int main(void)
{
    read_input(&secrets, sizeof secrets);
    read_input(entropy, sizeof entropy);
    (void)CSR(TRACER_ADDRESS_HASH);
    trace_sm4();
    trace_ascon_and_sm3();
    trace_sm2();

    /* The control: a table lookup with a secret index must change the hash. */
    (void)*(volatile uint8_t *)&plaintext[secrets.key[0]];
    report_call("table_lookup", CRYPTO_OK);
    return 0;
}
