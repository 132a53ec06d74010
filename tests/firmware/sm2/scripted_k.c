/* Signs a digest with chosen values of k, which a substitute for SM3 returns in place of the derived ones.
 *
 * Standard input has the secret key, the digest and then the values. Standard output gets the signature.
 */
#include <stdio.h>

#include "backends.h"
#include "sm2/internal.h"

static crypto_status read_k(const uint8_t *message, size_t length, uint8_t *digest)
{
    (void)message;
    (void)length;
    return fread(digest, SM3_DIGEST_BYTES, 1, stdin) == 1 ? CRYPTO_OK : CRYPTO_FAULT;
}

static const sm3_backend *get_scripted_hash(void)
{
    static const sm3_backend scripted_hash = {.hash = read_k};
    return &scripted_hash;
}

int main(void)
{
    uint8_t secret_and_digest[2 * SM2_BYTES], signature[SM2_SIGNATURE_BYTES];
    sm2_backend backend = sm2_software;
    sm2_key key;
    backend.hash = get_scripted_hash;
    return fread(secret_and_digest, sizeof secret_and_digest, 1, stdin) != 1 ||
           sm2_set_key(&backend, &key, secret_and_digest) ||
           sm2_sign_digest(&backend, &key, secret_and_digest + SM2_BYTES, signature) ||
           fwrite(signature, sizeof signature, 1, stdout) != 1;
}
