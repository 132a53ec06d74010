/* Scalar multiplication on the curve P-256 (FIPS 186-4): Jacobian coordinates and a sliding window.
 * Its time depends on the scalar, so it is a workload and not a library. */
#include "workload.h"

enum { WORDS = 8, BITS = 256, WINDOW_BITS = 4 };

/* Words are in ascending order. */
typedef struct {
    uint32_t word[WORDS];
} number;

/* Stands for (x / z^2, y / z^3). */
typedef struct {
    number x, y, z;
} point;

/* 2^256 - 2^224 + 2^192 + 2^96 - 1 */
static const number prime = {{0xffffffff, 0xffffffff, 0xffffffff, 0, 0, 0, 1, 0xffffffff}};
static const number one = {{1}};

static int add_with_carry(number *sum, const number *a, const number *b)
{
    uint64_t carry = 0;
#pragma GCC unroll 8
    for (int i = 0; i < WORDS; i++, carry >>= 32)
        sum->word[i] = carry += (uint64_t)a->word[i] + b->word[i];
    return carry;
}

static int subtract_with_borrow(number *difference, const number *a, const number *b)
{
    int64_t carry = 0;
#pragma GCC unroll 8
    for (int i = 0; i < WORDS; i++, carry >>= 32)
        difference->word[i] = carry += (int64_t)a->word[i] - b->word[i];
    return -carry;
}

static int is_less(const number *a, const number *b)
{
    int i = WORDS - 1;
    while (i && a->word[i] == b->word[i])
        i--;
    return a->word[i] < b->word[i];
}

/* Brings `a` + `carry` 2^256, which is within a few primes of it, into the field's range. */
static void normalise(number *a, int carry)
{
    while (carry < 0)
        carry += add_with_carry(a, a, &prime);
    while (carry > 0 || !is_less(a, &prime))
        carry -= subtract_with_borrow(a, a, &prime);
}

static void add(number *sum, const number *a, const number *b)
{
    normalise(sum, add_with_carry(sum, a, b));
}

static void subtract(number *difference, const number *a, const number *b)
{
    normalise(difference, -subtract_with_borrow(difference, a, b));
}

/* The standard's fast reduction (D.2.3), summed by columns. */
static void reduce(number *result, const uint32_t c[2 * WORDS])
{
    const int64_t columns[WORDS] = {
        (int64_t)c[0] + c[8] + c[9] - c[11] - c[12] - c[13] - c[14],
        (int64_t)c[1] + c[9] + c[10] - c[12] - c[13] - c[14] - c[15],
        (int64_t)c[2] + c[10] + c[11] - c[13] - c[14] - c[15],
        (int64_t)c[3] + 2LL * c[11] + 2LL * c[12] + c[13] - c[15] - c[8] - c[9],
        (int64_t)c[4] + 2LL * c[12] + 2LL * c[13] + c[14] - c[9] - c[10],
        (int64_t)c[5] + 2LL * c[13] + 2LL * c[14] + c[15] - c[10] - c[11],
        (int64_t)c[6] + 3LL * c[14] + 2LL * c[15] + c[13] - c[8] - c[9],
        (int64_t)c[7] + 3LL * c[15] + c[8] - c[10] - c[11] - c[12] - c[13],
    };
    int64_t carry = 0;
#pragma GCC unroll 8
    for (int i = 0; i < WORDS; i++, carry >>= 32)
        result->word[i] = carry += columns[i];
    normalise(result, carry);
}

static void multiply(number *product, const number *a, const number *b)
{
    uint32_t wide[2 * WORDS] = {0};
#pragma GCC unroll 8
    for (int i = 0; i < WORDS; i++) {
        uint64_t carry = 0;
#pragma GCC unroll 8
        for (int j = 0; j < WORDS; j++, carry >>= 32)
            wide[i + j] = carry += (uint64_t)a->word[i] * b->word[j] + wide[i + j];
        wide[i + WORDS] = carry;
    }
    reduce(product, wide);
}

/* Each product of two different words is computed once and doubled. */
static void square(number *result, const number *a)
{
    uint32_t wide[2 * WORDS] = {0};
#pragma GCC unroll 8
    for (int i = 0; i < WORDS; i++) {
        uint64_t carry = 0;
#pragma GCC unroll 8
        for (int j = i + 1; j < WORDS; j++, carry >>= 32)
            wide[i + j] = carry += (uint64_t)a->word[i] * a->word[j] + wide[i + j];
        wide[i + WORDS] = carry;
    }
    uint64_t carry = 0;
#pragma GCC unroll 16
    for (int i = 0; i < 2 * WORDS; i++, carry >>= 32) {
        uint32_t diagonal = (uint64_t)a->word[i / 2] * a->word[i / 2] >> i % 2 * 32;
        wide[i] = carry += 2ULL * wide[i] + diagonal;
    }
    reduce(result, wide);
}

static void halve(number *a)
{
    uint32_t above = a->word[0] & 1 ? add_with_carry(a, a, &prime) : 0;
    for (int i = WORDS - 1; i >= 0; i--) {
        uint32_t word = a->word[i];
        a->word[i] = above << 31 | word >> 1;
        above = word;
    }
}

/* The binary extended Euclidean algorithm. Throughout, factor[i] a = rest[i] in the field. */
static number invert(const number *a)
{
    number rest[2] = {*a, prime}, factor[2] = {one, {{0}}};
    for (int larger = 0;;) {
        for (; !(rest[larger].word[0] & 1); halve(&factor[larger]))
            halve(&rest[larger]);
        if (!is_less(&one, &rest[larger]))
            return factor[larger];
        larger = is_less(&rest[0], &rest[1]);
        subtract_with_borrow(&rest[larger], &rest[larger], &rest[!larger]);
        subtract(&factor[larger], &factor[larger], &factor[!larger]);
    }
}

static void double_point(point *p)
{
    number slope, s, t;
    /* The curve's a is -3, so the slope's numerator is 3 (x - z^2) (x + z^2). */
    square(&t, &p->z);
    subtract(&s, &p->x, &t);
    add(&t, &p->x, &t);
    multiply(&t, &s, &t);
    add(&slope, &t, &t);
    add(&slope, &slope, &t);

    add(&t, &p->y, &p->y);
    multiply(&p->z, &t, &p->z); /* z' = 2 y z */
    square(&t, &t);
    multiply(&s, &p->x, &t); /* s = 4 x y^2 */
    square(&t, &t);
    halve(&t); /* t = 8 y^4 */

    square(&p->x, &slope);
    subtract(&p->x, &p->x, &s);
    subtract(&p->x, &p->x, &s); /* x' = slope^2 - 2 s */
    subtract(&s, &s, &p->x);
    multiply(&s, &slope, &s);
    subtract(&p->y, &s, &t); /* y' = slope (s - x') - t */
}

/* Stores the x and y that `p` has once its z is multiplied by `factor`. */
static void scale(number *x, number *y, const point *p, const number *factor)
{
    number power;
    square(&power, factor);
    multiply(x, &p->x, &power);
    multiply(&power, &power, factor);
    multiply(y, &p->y, &power);
}

/* The points have different x: multiples of one point always do, while their sum is below its order. */
static void add_point(point *p, const point *q)
{
    number x, y, run, rise, t;
    scale(&x, &y, p, &q->z);
    scale(&run, &rise, q, &p->z);
    subtract(&run, &run, &x);
    subtract(&rise, &rise, &y);
    multiply(&p->z, &p->z, &q->z);
    multiply(&p->z, &p->z, &run);

    square(&t, &run);
    multiply(&x, &x, &t);
    multiply(&t, &t, &run);
    multiply(&y, &y, &t);
    square(&p->x, &rise);
    subtract(&p->x, &p->x, &t);
    subtract(&p->x, &p->x, &x);
    subtract(&p->x, &p->x, &x); /* x' = rise^2 - run^3 - 2 x run^2 */
    subtract(&t, &x, &p->x);
    multiply(&t, &rise, &t);
    subtract(&p->y, &t, &y); /* y' = rise (x run^2 - x') - y run^3 */
}

static unsigned bit(const number *a, int index)
{
    return a->word[index / 32] >> index % 32 & 1;
}

static point multiply_point(const point *base, const number *scalar)
{
    point odd_multiples[1 << (WINDOW_BITS - 1)] = {*base}, twice = *base, sum = *base;
    double_point(&twice);
    for (size_t i = 1; i < COUNT(odd_multiples); i++) {
        odd_multiples[i] = odd_multiples[i - 1];
        add_point(&odd_multiples[i], &twice);
    }

    int next = BITS - 1;
    while (next && !bit(scalar, next))
        next--;
    for (next--; next >= 0;) {
        /* A single zero, or the longest window that ends in a one. */
        int last = bit(scalar, next) ? next - WINDOW_BITS + 1 : next;
        while (last < next && (last < 0 || !bit(scalar, last)))
            last++;
        unsigned window = 0;
        for (; next >= last; next--) {
            double_point(&sum);
            window = window << 1 | bit(scalar, next);
        }
        if (window)
            add_point(&sum, &odd_multiples[window / 2]);
    }
    return sum;
}

static int read_number(FILE *file, number *a)
{
    char text[BITS / 4 + 1];
    uint8_t bytes[BITS / 8];
    if (fscanf(file, "%64s", text) != 1)
        return 0;
    read_hex(bytes, sizeof bytes, text);
    for (int i = 0; i < WORDS; i++)
        a->word[WORDS - 1 - i] = load_big_endian(bytes + 4 * i);
    return 1;
}

static void print_number(const number *a)
{
    for (int i = WORDS - 1; i >= 0; i--)
        printf("%08lx", (unsigned long)a->word[i]);
    putchar('\n');
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: ecc FILE, each line of which is a scalar, x and y");
    FILE *input = open_file(argv[1], "r");
    number scalar, x, y;
    while (read_number(input, &scalar) && read_number(input, &x) && read_number(input, &y)) {
        point product = multiply_point(&(point){x, y, one}, &scalar);
        number inverse = invert(&product.z);
        scale(&x, &y, &product, &inverse);
        print_number(&x);
        print_number(&y);
    }
    return 0;
}
