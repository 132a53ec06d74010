/* Changes a buffer from a timer interrupt, at moments throughout the calls and jobs that use the SM4 core.
 * It prints each check that fails. */
#include <liteseal.h>
#include <liteseal/jobs.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (void)printf("line %d: %s\n", __LINE__, #condition))
/* The DMA engine moves the whole blocks, and the CPU the rest. */
#define LENGTH 277
#define WHOLE_BYTES 272
#define MOMENT_COUNT 12
#define UNTOUCHED 0xff

static _Alignas(4) uint8_t plaintext[LENGTH], ciphertext[SM4_PADDED_BYTES(LENGTH)], output[sizeof ciphertext];
static const uint8_t secret[SM4_KEY_BYTES] = "sixteen byte key", nonce[SM4_BLOCK_BYTES] = "nonce";
static uint8_t tag[SM4_GCM_TAG_BYTES];
static size_t nonce_length;
static sm4_key key;
static crypto_job job;
static volatile uint8_t *volatile target;

static void flip_target(void)
{
    CSR(CSR_TIMER0_EV_ENABLE) = 0;
    *target ^= 1;
    target = NULL;
}

static uint32_t measure_cycles(crypto_status (*call)(void))
{
    CHECK(call() == CRYPTO_OK);
    uint32_t start = (uint32_t)liteseal_cycles();
    call();
    return (uint32_t)liteseal_cycles() - start;
}

static crypto_status run_with_flip(crypto_status (*call)(void), uint8_t *byte, uint32_t delay)
{
    target = byte;
    CSR(CSR_TIMER0_EN) = 0;
    CSR(CSR_TIMER0_LOAD) = delay;
    CSR(CSR_TIMER0_EV_PENDING) = 1;
    CSR(CSR_TIMER0_EV_ENABLE) = 1;
    CSR(CSR_TIMER0_EN) = 1;
    crypto_status status = call();
    while (target) {
    }
    return status;
}

static bool is_output_filled(uint8_t value)
{
    return output[0] == value && memcmp(output, output + 1, LENGTH - 1) == 0;
}

static crypto_status encrypt_gcm(void)
{
    return sm4_gcm_encrypt(&key, nonce, nonce_length, secret, 5, plaintext, LENGTH, ciphertext, tag);
}

static crypto_status decrypt_gcm(void)
{
    return sm4_gcm_decrypt(&key, nonce, nonce_length, secret, 5, ciphertext, LENGTH, output, tag);
}

static crypto_status decrypt_gcm_as_job(void)
{
    sm4_gcm_decrypt_start(&job, &key, nonce, nonce_length, secret, 5, ciphertext, LENGTH, output, tag);
    return crypto_job_finish(&job);
}

static void check_decryption(crypto_status (*decrypt)(void), size_t offset)
{
    CHECK(encrypt_gcm() == CRYPTO_OK);
    uint32_t cycles = measure_cycles(decrypt);
    int untouched_count = 0, zeroed_count = 0;
    for (uint32_t moment = 0; moment < MOMENT_COUNT; moment++) {
        memset(output, UNTOUCHED, sizeof output);
        crypto_status status = run_with_flip(decrypt, ciphertext + offset, 1 + cycles * moment / MOMENT_COUNT);
        ciphertext[offset] ^= 1;
        bool is_untouched = is_output_filled(UNTOUCHED), is_zeroed = is_output_filled(0);
        CHECK(status == CRYPTO_OK ? memcmp(output, plaintext, LENGTH) == 0
                                  : status == CRYPTO_BAD_TAG && (is_untouched || is_zeroed));
        CHECK(output[LENGTH] == UNTOUCHED);
        untouched_count += is_untouched;
        zeroed_count += is_zeroed;
    }
    /* Some change came before the first pass, and some between the two. */
    CHECK(untouched_count && zeroed_count);
}

static crypto_status encrypt_cbc(void)
{
    return sm4_encrypt(&key, SM4_CBC_PKCS7, nonce, plaintext, LENGTH, ciphertext, NULL);
}

static crypto_status encrypt_cbc_as_job(void)
{
    sm4_encrypt_start(&job, &key, SM4_CBC_PKCS7, nonce, plaintext, LENGTH, ciphertext, NULL);
    return crypto_job_finish(&job);
}

/* A change to the output at `offset` must not reach the tag or any other byte. */
static void check_encryption(crypto_status (*encrypt)(void), size_t offset)
{
    uint32_t cycles = measure_cycles(encrypt);
    uint8_t expected_tag[sizeof tag];
    memcpy(expected_tag, tag, sizeof tag);
    memcpy(output, ciphertext, sizeof output);
    for (uint32_t moment = 0; moment < MOMENT_COUNT; moment++) {
        CHECK(run_with_flip(encrypt, ciphertext + offset, 1 + cycles * moment / MOMENT_COUNT) == CRYPTO_OK);
        ciphertext[offset] = output[offset];
        CHECK(memcmp(ciphertext, output, sizeof output) == 0 && memcmp(tag, expected_tag, sizeof tag) == 0);
    }
}

int main(void)
{
    for (size_t i = 0; i < LENGTH; i++)
        plaintext[i] = (uint8_t)i;
    sm4_set_key(&key, &sm4_hardware, secret);
    liteseal_on_interrupt(CSR_TIMER0_IRQ, flip_target);
    /* Only a nonce of 12 bytes takes the driver's own path. */
    for (nonce_length = 12; nonce_length <= 13; nonce_length++) {
        check_decryption(decrypt_gcm, WHOLE_BYTES - 1);
        check_decryption(decrypt_gcm, LENGTH - 1);
        check_encryption(encrypt_gcm, LENGTH - 1);
    }
    check_decryption(decrypt_gcm_as_job, LENGTH - 1);
    check_encryption(encrypt_cbc, WHOLE_BYTES - 1);
    check_encryption(encrypt_cbc_as_job, WHOLE_BYTES - 1);
    return 0;
}
