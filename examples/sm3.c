/* Prints the SM3 digest of standard input.
 *
 *     printf abc | liteseal run examples/sm3.c
 */
#include <liteseal/sm3.h>

#include <stdio.h>

int main(void)
{
    static uint8_t buffer[4096];
    uint8_t digest[SM3_DIGEST_BYTES];
    sm3_context context;

    sm3_init(&context, &sm3_hardware);
    for (size_t length; (length = fread(buffer, 1, sizeof buffer, stdin)) > 0;)
        sm3_update(&context, buffer, length);
    crypto_status status = sm3_final(&context, digest);
    if (status != CRYPTO_OK) {
        fprintf(stderr, "sm3: %s\n", crypto_strerror(status));
        return 1;
    }

    for (size_t i = 0; i < sizeof digest; i++)
        printf("%02x", digest[i]);
    printf("\n");
    return 0;
}
