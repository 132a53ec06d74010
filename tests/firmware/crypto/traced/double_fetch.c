/* Counts how often each call of the software backends reads the buffers that its caller passes.
 *
 * For each call it prints a line: its name, its status, and the highest read count of any byte of `input`, of `output`
 * and of the other buffers. A call that must read `input` twice is also run with a byte that changes between the two
 * reads. Those lines have the status, and the number of bytes of `output` that are zero and that are correct.
 */
#include "guest.h"

/* Longer than an envelope's first piece, and not a whole number of blocks. */
#define MESSAGE_BYTES 1100
#define SHORT_BYTES 75
#define CAPACITY HYBRID_ENVELOPE_MAX_BYTES(MESSAGE_BYTES)
#define ID ((sm2_id){other.id, sizeof other.id})
#define CHECK_READS(name, call) (clear_read_counts(), report_reads(name, call))

static _Alignas(4) uint8_t message[CAPACITY], input[CAPACITY], output[CAPACITY];
static struct {
    sm2_point point, second_point;
    uint8_t scalar[SM2_BYTES], signature[SM2_SIGNATURE_BYTES], key[16], nonce[16], tag[16], aad[21], id[5];
} other;
static size_t written;
static sm4_key block_key;
static sm2_key key;

static volatile uint8_t *get_read_counts(const void *buffer)
{
    return (volatile uint8_t *)TRACER_READ_COUNTS + ((uintptr_t)buffer - TRACER_RAM_BASE);
}

/* Returns the highest count in the buffer, and clears all. */
static uint8_t take_read_count(const void *buffer, size_t length)
{
    uint8_t highest = 0;
    for (volatile uint8_t *count = get_read_counts(buffer); length; length--, *count++ = 0)
        highest = *count > highest ? *count : highest;
    return highest;
}

static void clear_read_counts(void)
{
    take_read_count(input, sizeof input);
    take_read_count(output, sizeof output);
    take_read_count(&other, sizeof other);
}

static void report_line(const char *name, const int numbers[], size_t count)
{
    print_text(name);
    for (size_t i = 0; i < count; i++)
        print_field(&numbers[i], sizeof *numbers);
    print_text("\n");
}

static void report_reads(const char *name, crypto_status status)
{
    int numbers[] = {status, take_read_count(input, sizeof input), take_read_count(output, sizeof output),
                         take_read_count(&other, sizeof other)};
    report_line(name, numbers, 4);
}

static void use_output_as_input(void)
{
    memcpy(input, output, sizeof input);
}

/* Runs `decrypt`, which must give `length` bytes of `message`, with a change at `offset` of `input`. */
static void check_changed_input(const char *name, crypto_status (*decrypt)(void), size_t offset, size_t length)
{
    memset(output, 0xff, sizeof output);
    CSR(TRACER_FLIP_AFTER_READ) = (uintptr_t)input + offset;
    int numbers[] = {decrypt(), 0, 0};
    input[offset] ^= 1;
    for (size_t i = 0; i < length; i++) {
        numbers[1] += output[i] == 0;
        numbers[2] += output[i] == message[i];
    }
    report_line(name, numbers, 3);
}

static crypto_status run_sm4_stream(sm4_mode mode, bool decrypt, size_t length)
{
    sm4_context context;
    size_t total = 0;
    (decrypt ? sm4_decrypt_init : sm4_encrypt_init)(&context, &block_key, mode, other.nonce);
    for (size_t done = 0, size; done < length; done += size, total += written) {
        size = length - done < 37 ? length - done : 37;
        sm4_update(&context, input + done, size, output + total, &written);
    }
    return sm4_final(&context, output + total, NULL);
}

static crypto_status run_gcm_stream(bool decrypt)
{
    sm4_gcm_context context;
    sm4_gcm_init(&context, &block_key, other.nonce, 13);
    sm4_gcm_aad(&context, other.aad, sizeof other.aad);
    for (size_t done = 0; done < SHORT_BYTES; done += 25)
        (decrypt ? sm4_gcm_decrypt_update : sm4_gcm_encrypt_update)(&context, input + done, 25, output + done);
    return decrypt ? sm4_gcm_verify(&context, other.tag) : sm4_gcm_final(&context, other.tag);
}

static crypto_status decrypt_gcm(void)
{
    return sm4_gcm_decrypt(&block_key, other.nonce, 12, other.aad, sizeof other.aad, input, MESSAGE_BYTES, output,
                           other.tag);
}

static void check_sm4(void)
{
    CHECK_READS("sm4_set_key", sm4_set_key(&block_key, &sm4_software, other.key));
    for (sm4_mode mode = SM4_ECB; mode <= SM4_CTR; mode++) {
        CHECK_READS("sm4_stream", run_sm4_stream(mode, false, 160));
        CHECK_READS("sm4_encrypt", sm4_encrypt(&block_key, mode, other.nonce, input, 160, output, &written));
        use_output_as_input();
        size_t length = written;
        CHECK_READS("sm4_decrypt", sm4_decrypt(&block_key, mode, other.nonce, input, length, output, NULL));
        CHECK_READS("sm4_stream", run_sm4_stream(mode, true, length));
    }
    CHECK_READS("sm4_gcm_stream", run_gcm_stream(false));
    use_output_as_input();
    CHECK_READS("sm4_gcm_stream", run_gcm_stream(true));

    memcpy(input, message, sizeof input);
    CHECK_READS("sm4_gcm_encrypt", sm4_gcm_encrypt(&block_key, other.nonce, 12, other.aad, sizeof other.aad, input,
                                                   MESSAGE_BYTES, output, other.tag));
    use_output_as_input();
    CHECK_READS("sm4_gcm_decrypt", decrypt_gcm());
    check_changed_input("changed_gcm", decrypt_gcm, 0, MESSAGE_BYTES);
    check_changed_input("changed_gcm", decrypt_gcm, MESSAGE_BYTES - 1, MESSAGE_BYTES);
}

static crypto_status run_ascon_stream(const ascon_key *sponge_key)
{
    ascon_context context;
    ascon_aead_init(&context, sponge_key, other.nonce);
    ascon_aead_aad(&context, other.aad, sizeof other.aad);
    for (size_t done = 0; done < SHORT_BYTES; done += 25)
        ascon_aead_decrypt_update(&context, input + done, 25, output + done);
    return ascon_aead_verify(&context, other.tag);
}

static void check_ascon_and_sm3(void)
{
    for (ascon_variant variant = ASCON_AEAD128; variant <= ASCON_128A_V12; variant++) {
        ascon_key sponge_key;
        CHECK_READS("ascon_set_key", ascon_set_key(&sponge_key, &ascon_software, variant, other.key));
        CHECK_READS("ascon_encrypt", ascon_encrypt(&sponge_key, other.nonce, other.aad, sizeof other.aad, input,
                                                   SHORT_BYTES, output, other.tag));
        use_output_as_input();
        CHECK_READS("ascon_decrypt", ascon_decrypt(&sponge_key, other.nonce, other.aad, sizeof other.aad, input,
                                                   SHORT_BYTES, output, other.tag));
        CHECK_READS("ascon_stream", run_ascon_stream(&sponge_key));
    }
    CHECK_READS("ascon_cxof128", ascon_cxof128(&ascon_software, other.aad, 21, input, SHORT_BYTES, output, 45));
    CHECK_READS("sm3_hmac", sm3_hmac(&sm3_software, other.key, sizeof other.key, input, SHORT_BYTES, output));
    CHECK_READS("sm3_kdf", sm3_kdf(&sm3_software, input, SHORT_BYTES, output, 45));
}

static void check_signatures(void)
{
    CHECK_READS("sm2_sign", sm2_sign(SM2, &key, ID, input, MESSAGE_BYTES, output));
    CHECK_READS("sm2_sign_digest", sm2_sign_digest(SM2, &key, input, output));
    CHECK_READS("sm2_sign_with_k", sm2_sign_with_k(SM2, &key, ID, input, SHORT_BYTES, output, other.scalar));
    CHECK_READS("sm2_sign", sm2_sign(SM2, &key, ID, input, SHORT_BYTES, output));
    memcpy(other.signature, output, sizeof other.signature);
    CHECK_READS("sm2_verify", sm2_verify(SM2, &other.point, ID, input, SHORT_BYTES, other.signature));
    CHECK_READS("sm2_signature_to_der", (written = sm2_signature_to_der(other.signature, output), CRYPTO_OK));
    use_output_as_input();
    CHECK_READS("sm2_signature_from_der", sm2_signature_from_der(input, written, output));
}

static void check_points(void)
{
    sm2_point point;
    sm2_exchange exchange;
    CHECK_READS("sm2_point_multiply", sm2_point_multiply(SM2, other.scalar, &other.point, &other.second_point));
    CHECK_READS("sm2_exchange_begin", sm2_exchange_begin(&exchange, SM2, SM2_INITIATOR, &key, ID));
    CHECK_READS("sm2_exchange_derive",
                sm2_exchange_derive(&exchange, &other.point, ID, &other.second_point, output, 45));
    sm2_encode_public_key(&other.point, input);
    CHECK_READS("sm2_decode_public_key", sm2_decode_public_key(SM2, input, SM2_PUBLIC_KEY_BYTES, &point));
    CHECK_READS("sm2_write_public_key", sm2_write_public_key(&other.point, SM2_KEY_DER, output, CAPACITY, &written));
    use_output_as_input();
    CHECK_READS("sm2_read_public_key", sm2_read_public_key(SM2, input, written, &point));
}

static crypto_status decrypt_sm2(void)
{
    return sm2_decrypt(SM2, &key, SM2_DER, input, written, output, CAPACITY, NULL);
}

static crypto_status open_envelope(void)
{
    return hybrid_open(&hybrid_software, &key, SM2_DEFAULT_ID, &other.point, ID, input, written, output, CAPACITY, NULL);
}

static void seal_envelope(size_t length)
{
    memcpy(input, message, sizeof input);
    CHECK_READS("hybrid_seal", hybrid_seal(&hybrid_software, &key, ID, &other.point, SM2_DEFAULT_ID, input, length,
                                           output, CAPACITY, &written));
    use_output_as_input();
}

static void check_encryption(void)
{
    CHECK_READS("sm2_encrypt_with_k", sm2_encrypt_with_k(SM2, &other.point, SM2_DER, input, SHORT_BYTES, output,
                                                         CAPACITY, NULL, other.scalar));
    memcpy(input, message, sizeof input);
    CHECK_READS("sm2_encrypt", sm2_encrypt(SM2, &other.point, SM2_DER, input, SHORT_BYTES, output, CAPACITY, &written));
    use_output_as_input();
    CHECK_READS("sm2_decrypt", decrypt_sm2());
    check_changed_input("changed_c2", decrypt_sm2, written - 1, SHORT_BYTES);
    check_changed_input("changed_c3", decrypt_sm2, written - SHORT_BYTES - 3, SHORT_BYTES);

    seal_envelope(SHORT_BYTES);
    CHECK_READS("hybrid_open_short", open_envelope());
    seal_envelope(MESSAGE_BYTES);
    CHECK_READS("hybrid_open", open_envelope());
    check_changed_input("changed_iv", open_envelope, 31, MESSAGE_BYTES);
    check_changed_input("changed_body", open_envelope, 32 + MESSAGE_BYTES - 1, MESSAGE_BYTES);
}

int main(void)
{
    for (size_t i = 0; i < sizeof message; i++)
        input[i] = message[i] = (uint8_t)(1 + i * i % 251);
    memcpy(&other, message, sizeof other);
    CHECK_READS("sm2_set_key", sm2_set_key(SM2, &key, other.scalar));
    other.point = key.public_key;
    check_sm4();
    check_ascon_and_sm3();
    check_signatures();
    check_points();
    check_encryption();
    return 0;
}
