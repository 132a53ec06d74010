/* SM4's key expansion, for the software backend and for a core that takes round keys. */
#include "backends.h"
#include "sm4_sbox.h"
#include "words.h"

void liteseal_sm4_expand_key(uint32_t round_keys[SM4_ROUNDS], const uint8_t *key)
{
    uint32_t k0 = load_be32(key) ^ 0xa3b1bac6, k1 = load_be32(key + 4) ^ 0x56aa3350;
    uint32_t k2 = load_be32(key + 8) ^ 0x677d9197, k3 = load_be32(key + 12) ^ 0xb27022dc;
    /* Byte j of the constant of round i is 7 (4i + j), modulo 256. */
    uint32_t constant = 0x00070e15;

    for (int i = 0; i < SM4_ROUNDS; i++) {
        uint32_t x = substitute_word(k1 ^ k2 ^ k3 ^ constant);
        round_keys[i] = k0 ^ x ^ rotate_left(x, 13) ^ rotate_left(x, 23);
        k0 = k1, k1 = k2, k2 = k3, k3 = round_keys[i];
        constant = ((constant & 0x7f7f7f7f) + 28 * 0x01010101) ^ (constant & 0x80808080);
    }
}
