/* Encrypts a message with SM4 in CBC mode, and decrypts it in place.
 *
 *     liteseal run examples/sm4.c
 */
#include <liteseal/sm4.h>

#include <stdio.h>

int main(void)
{
    /* A real program draws both with getentropy(), and a new IV for each message. */
    static const uint8_t secret[SM4_KEY_BYTES] = "sixteen byte key", iv[SM4_BLOCK_BYTES] = "and an IV for it";
    static const char message[] = "Attack at dawn, or soon after.";
    uint8_t buffer[SM4_PADDED_BYTES(sizeof message)];
    size_t length;
    sm4_key key;

    sm4_set_key(&key, &sm4_hardware, secret);
    crypto_status status = sm4_encrypt(&key, SM4_CBC_PKCS7, iv, message, sizeof message, buffer, &length);
    if (status == CRYPTO_OK) {
        for (size_t i = 0; i < length; i++)
            printf("%02x", buffer[i]);
        status = sm4_decrypt(&key, SM4_CBC_PKCS7, iv, buffer, length, buffer, &length);
    }
    sm4_erase_key(&key);
    if (status != CRYPTO_OK) {
        fprintf(stderr, "sm4: %s\n", crypto_strerror(status));
        return 1;
    }
    printf("\n%s\n", (char *)buffer);
    return 0;
}
