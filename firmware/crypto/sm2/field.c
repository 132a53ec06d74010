/* Arithmetic mod p and mod n in software. No branch or address depends on a number. */
#include "field.h"

#include <liteseal/crypto.h>

const number liteseal_sm2_field_prime = {
    {0xffffffff, 0xffffffff, 0x00000000, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0xfffffffe}};
const number liteseal_sm2_group_order = {
    {0x39d54123, 0x53bbf409, 0x21c6052b, 0x7203df6b, 0xffffffff, 0xffffffff, 0xffffffff, 0xfffffffe}};

/* 2^512 mod n and -1 / n mod 2^32, for Montgomery's multiplication. */
static const number montgomery_entry = {
    {0x7c114f20, 0x901192af, 0xde6fa2fa, 0x3464504a, 0x3affe0d4, 0x620fc84c, 0xa22b3d3b, 0x1eb5e412}};
#define MONTGOMERY_FACTOR 0x72350975u

#define UNROLLED _Pragma("GCC unroll 8")

typedef void multiplication(number *product, const number *a, const number *b);

/* Returns the carry. */
static inline uint32_t add_limbs(uint32_t *sum, const uint32_t *a, const uint32_t *b, uint32_t b_mask)
{
    uint32_t carry = 0;
    UNROLLED
    for (int i = 0; i < LIMBS; i++) {
        uint32_t partial = a[i] + carry, total = partial + (b[i] & b_mask);
        carry = (partial < carry) + (total < partial);
        sum[i] = total;
    }
    return carry;
}

/* Returns the borrow. */
static inline uint32_t subtract_limbs(uint32_t *difference, const uint32_t *a, const uint32_t *b)
{
    uint32_t borrow = 0;
    UNROLLED
    for (int i = 0; i < LIMBS; i++) {
        uint32_t partial = a[i] - b[i], total = partial - borrow;
        borrow = (a[i] < partial) + (partial < total);
        difference[i] = total;
    }
    return borrow;
}

/* For 2^256 carry + value below 2 m. */
static __attribute__((noinline)) void reduce_once(number *value, uint32_t carry, const number *m)
{
    uint32_t less[LIMBS];
    uint32_t keep = mask_of(subtract_limbs(less, value->limb, m->limb) & ~carry);
    UNROLLED
    for (int i = 0; i < LIMBS; i++)
        value->limb[i] = less[i] ^ ((less[i] ^ value->limb[i]) & keep);
}

void liteseal_sm2_add(number *sum, const number *a, const number *b, const number *m)
{
    reduce_once(sum, add_limbs(sum->limb, a->limb, b->limb, UINT32_MAX), m);
}

void liteseal_sm2_subtract(number *difference, const number *a, const number *b, const number *m)
{
    uint32_t raw[LIMBS];
    uint32_t negative = mask_of(subtract_limbs(raw, a->limb, b->limb));
    add_limbs(difference->limb, raw, m->limb, negative);
}

/* window = (window + a digit) / 2^32. Returns the limb that falls out. The window stays in registers. */
static inline uint32_t accumulate(uint32_t window[LIMBS], const number *a, uint32_t digit)
{
    uint32_t lowest = 0, carry = 0;
    UNROLLED
    for (int i = 0; i < LIMBS; i++) {
        uint64_t total = (uint64_t)a->limb[i] * digit + window[i] + carry;
        *(i ? &window[i - 1] : &lowest) = (uint32_t)total;
        carry = (uint32_t)(total >> 32);
    }
    window[LIMBS - 1] = carry;
    return lowest;
}

static inline void multiply_limbs(uint32_t product[2 * LIMBS], const number *a, const number *b)
{
    uint32_t window[LIMBS] = {0};
    for (int i = 0; i < LIMBS; i++)
        product[i] = accumulate(window, a, b->limb[i]);
    UNROLLED
    for (int i = 0; i < LIMBS; i++)
        product[LIMBS + i] = window[i];
}

/* The columns are those of the core's fast reduction: see cores/sm2/reduction.py. */
void liteseal_sm2_multiply_p(number *product, const number *a, const number *b)
{
    uint32_t c[2 * LIMBS];
    multiply_limbs(c, a, b);

    int64_t c8_13 = (int64_t)c[8] + c[13], c9_14 = (int64_t)c[9] + c[14];
    int64_t c10_15 = (int64_t)c[10] + c[15], c14_15 = (int64_t)c[14] + c[15];
    int64_t top_four = c14_15 + c[12] + c[13], top_five = top_four + c[11];
    int64_t column_1 = c9_14 + c10_15 + top_five;
    int64_t column_7 = column_1 + c8_13 + c[7] + c[12] + c[15];
    uint32_t overflow = (uint32_t)(column_7 >> 32);
    int64_t columns[LIMBS] = {
        column_1 + c8_13 + c[0] + overflow,
        column_1 + c[1],
        c[2] - c8_13 - c9_14 - overflow,
        top_five + c8_13 + c[3] + overflow,
        top_four + c9_14 + c[4],
        c10_15 + c14_15 + c[5] + c[13],
        c14_15 + c[6] + c[11],
        (int64_t)(uint32_t)column_7 + overflow,
    };
    int64_t carry = 0;
    UNROLLED
    for (int i = 0; i < LIMBS; i++) {
        carry += columns[i];
        product->limb[i] = (uint32_t)carry;
        carry >>= 32;
    }
    reduce_once(product, (uint32_t)carry, &liteseal_sm2_field_prime);
}

/* a b / 2^256 mod n */
static void montgomery(number *product, const number *a, const number *b)
{
    uint32_t full[2 * LIMBS], window[LIMBS];
    multiply_limbs(full, a, b);
    for (int i = 0; i < LIMBS; i++)
        window[i] = full[i];
    for (int i = 0; i < LIMBS; i++)
        accumulate(window, &liteseal_sm2_group_order, window[0] * MONTGOMERY_FACTOR);
    reduce_once(product, add_limbs(product->limb, window, full + LIMBS, UINT32_MAX), &liteseal_sm2_group_order);
}

void liteseal_sm2_multiply_n(number *product, const number *a, const number *b)
{
    montgomery(product, a, b);
    montgomery(product, product, &montgomery_entry);
}

/* a^(m - 2), four bits of the exponent at a time. The exponent is public, and starts with four ones. */
static void fermat(number *power, const number *a, const number *m, multiplication *multiply)
{
    number exponent = *m, table[16];
    exponent.limb[0] -= 2;
    table[1] = *a;
    for (int i = 2; i < 16; i++)
        multiply(&table[i], &table[i - 1], &table[1]);
    *power = table[15];
    for (int place = 8 * LIMBS - 2; place >= 0; place--) {
        uint32_t digit = exponent.limb[place / 8] >> place % 8 * 4 & 15;
        for (int i = 0; i < 4; i++)
            multiply(power, power, power);
        if (digit)
            multiply(power, power, &table[digit]);
    }
    crypto_wipe(table, sizeof table);
}

void liteseal_sm2_invert_p(number *inverse, const number *a)
{
    fermat(inverse, a, &liteseal_sm2_field_prime, liteseal_sm2_multiply_p);
}

void liteseal_sm2_invert_n(number *inverse, const number *a)
{
    montgomery(inverse, a, &montgomery_entry);
    fermat(inverse, inverse, &liteseal_sm2_group_order, montgomery);
    montgomery(inverse, inverse, &(number){{1}});
}
