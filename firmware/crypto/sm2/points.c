/* Points as bytes (SEC 1, and GB/T 32918.1).
 *
 * For each x the curve has at most two points, one with an odd y and one with an even y. So a compressed
 * point keeps only x and that one bit, and its reader solves the curve's equation for y.
 */
#include <string.h>

#include "internal.h"

typedef uint8_t element[SM2_BYTES] __attribute__((aligned(4)));

/* A series of operations mod p, which stops at its first error. */
typedef struct {
    const sm2_backend *backend;
    crypto_status status;
} calculation;

static void compute(calculation *c, element result, const uint8_t *a, sm2_operation operation, const uint8_t *b)
{
    UNLESS_FAILED(c->status, sm2_modular(c->backend, operation, a, b, result));
}

/* power = base^(2^squarings) factor, which shifts the exponent of `base` and adds that of `factor`. */
static void extend(calculation *c, element power, const uint8_t *base, int squarings, const uint8_t *factor)
{
    element shifted;
    for (; squarings; squarings--, base = shifted)
        compute(c, shifted, base, SM2_MULTIPLY_P, base);
    compute(c, power, base, SM2_MULTIPLY_P, factor);
}

/* a^((p + 1) / 4) is a root of a, if a has one. The exponent is 31 ones, a zero, 128 ones, 31 zeros, a one
 * and 62 zeros. `ones_k` is a^(2^k - 1). */
static void square_root(calculation *c, element root, const element a)
{
    static const element one = {[SM2_BYTES - 1] = 1};
    element ones_3, ones_15, ones_32;
    extend(c, root, a, 1, a);
    extend(c, ones_3, root, 1, a);
    extend(c, root, ones_3, 3, ones_3);
    extend(c, root, root, 6, root);
    extend(c, ones_15, root, 3, ones_3);
    extend(c, root, ones_15, 15, ones_15);
    extend(c, root, root, 1, a);
    extend(c, ones_32, root, 1, a);
    for (int run = 0; run < 4; run++)
        extend(c, root, root, run ? 32 : 33, ones_32);
    extend(c, root, root, 32, a);
    extend(c, root, root, 62, one);
}

static uint8_t parity(const sm2_point *point)
{
    return point->y[SM2_BYTES - 1] & 1;
}

/* If no point has this x, the y is one that the check of the point refuses. */
static crypto_status recover_y(const sm2_backend *backend, sm2_point *point, uint8_t odd)
{
    static const element zero;
    calculation c = {backend, CRYPTO_OK};
    element square;
    compute(&c, square, point->x, SM2_MULTIPLY_P, point->x);
    compute(&c, square, square, SM2_ADD_P, liteseal_sm2_a);
    compute(&c, square, square, SM2_MULTIPLY_P, point->x);
    compute(&c, square, square, SM2_ADD_P, liteseal_sm2_b);
    square_root(&c, point->y, square);
    if (parity(point) != odd)
        compute(&c, point->y, zero, SM2_SUBTRACT_P, point->y);
    return c.status;
}

void sm2_encode_public_key(const sm2_point *public_key, uint8_t bytes[SM2_PUBLIC_KEY_BYTES])
{
    memmove(bytes + 1, public_key, sizeof *public_key);
    bytes[0] = UNCOMPRESSED;
}

void sm2_compress_public_key(const sm2_point *public_key, uint8_t bytes[SM2_COMPRESSED_BYTES])
{
    uint8_t first = COMPRESSED | parity(public_key);
    memmove(bytes + 1, public_key->x, SM2_BYTES);
    bytes[0] = first;
}

bool liteseal_sm2_encodes(const uint8_t *bytes, size_t length, const sm2_point *point)
{
    if (length == SM2_COMPRESSED_BYTES)
        return bytes[0] == (COMPRESSED | parity(point)) && memcmp(bytes + 1, point->x, SM2_BYTES) == 0;
    return length == SM2_PUBLIC_KEY_BYTES && (bytes[0] == UNCOMPRESSED || bytes[0] == (HYBRID | parity(point))) &&
           memcmp(bytes + 1, point, sizeof *point) == 0;
}

crypto_status sm2_decode_public_key(const sm2_backend *backend, const void *bytes, size_t length,
                                    sm2_point *public_key)
{
    uint8_t encoded[SM2_PUBLIC_KEY_BYTES];
    sm2_point point = {0};
    if (length != SM2_COMPRESSED_BYTES && length != SM2_PUBLIC_KEY_BYTES)
        return CRYPTO_BAD_ENCODING;
    take_snapshot(encoded, bytes, length);
    memcpy(&point, encoded + 1, length - 1);
    crypto_status status = CRYPTO_OK;
    if (length == SM2_COMPRESSED_BYTES)
        status = is_compressed(encoded[0]) ? recover_y(backend, &point, encoded[0] & 1) : CRYPTO_BAD_ENCODING;
    UNLESS_FAILED(status, liteseal_sm2_encodes(encoded, length, &point) ? CRYPTO_OK : CRYPTO_BAD_ENCODING);
    UNLESS_FAILED(status, sm2_check_point(backend, &point));
    if (status == CRYPTO_OK)
        *public_key = point;
    return status;
}
