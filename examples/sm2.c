/* SM2 on the core: a signature, a ciphertext and a key exchange.
 *
 *     liteseal run examples/sm2.c
 */
#include <liteseal.h>
#include <liteseal/sm2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(crypto_status status)
{
    if (status != CRYPTO_OK) {
        fprintf(stderr, "error: %s\n", crypto_strerror(status));
        exit(1);
    }
}

int main(void)
{
    const sm2_backend *sm2 = sm2_fastest();
    const char message[] = "Meet at noon.";
    sm2_key alice, bob;
    check(sm2_generate_key(sm2, &alice));
    check(sm2_generate_key(sm2, &bob));

    uint8_t signature[SM2_SIGNATURE_BYTES];
    uint64_t start = liteseal_cycles();
    check(sm2_sign(sm2, &alice, SM2_ID("alice"), message, sizeof message, signature));
    printf("signed in %llu cycles\n", liteseal_cycles() - start);
    check(sm2_verify(sm2, &alice.public_key, SM2_ID("alice"), message, sizeof message, signature));
    crypto_status forged = sm2_verify(sm2, &alice.public_key, SM2_ID("eve"), message, sizeof message, signature);
    printf("under another name: %s\n", crypto_strerror(forged));

    uint8_t ciphertext[SM2_CIPHERTEXT_MAX_BYTES(sizeof message)];
    char plaintext[sizeof message];
    size_t length;
    check(sm2_encrypt(sm2, &bob.public_key, SM2_DER, message, sizeof message, ciphertext, sizeof ciphertext,
                      &length));
    check(sm2_decrypt(sm2, &bob, SM2_DER, ciphertext, length, plaintext, sizeof plaintext, NULL));
    printf("decrypted: %s\n", plaintext);

    sm2_exchange a, b;
    uint8_t key_a[16], key_b[16];
    check(sm2_exchange_begin(&a, sm2, SM2_INITIATOR, &alice, SM2_ID("alice")));
    check(sm2_exchange_begin(&b, sm2, SM2_RESPONDER, &bob, SM2_ID("bob")));
    check(sm2_exchange_derive(&b, &alice.public_key, SM2_ID("alice"), &a.ephemeral, key_b, sizeof key_b));
    check(sm2_exchange_derive(&a, &bob.public_key, SM2_ID("bob"), &b.ephemeral, key_a, sizeof key_a));
    check(sm2_exchange_confirm(&a, b.confirmation));
    check(sm2_exchange_confirm(&b, a.confirmation));
    printf("exchanged keys %s\n", memcmp(key_a, key_b, sizeof key_a) == 0 ? "agree" : "differ");

    sm2_erase_key(&alice);
    sm2_erase_key(&bob);
    return 0;
}
