/* Does in portable C what the SM2 core does, for a SoC without the core and for comparison with it.
 *
 * The formulas and the fixed window are the core's own, and cores/sm2/ explains them. There is no table
 * for the generator, so that a boot ROM stays small.
 */
#include "field.h"
#include "internal.h"

#define P (&liteseal_sm2_field_prime)
#define N (&liteseal_sm2_group_order)
#define ODD_MULTIPLES 8

/* X = x Z^2 and Y = 2 y Z^3. Z is 0 at infinity. */
typedef struct {
    number x, y, z;
} jacobian;

static const number zero, one = {{1}};

static void add(number *sum, const number *a, const number *b)
{
    liteseal_sm2_add(sum, a, b, P);
}

static void subtract(number *difference, const number *a, const number *b)
{
    liteseal_sm2_subtract(difference, a, b, P);
}

static void multiply(number *product, const number *a, const number *b)
{
    liteseal_sm2_multiply_p(product, a, b);
}

static bool equal(const number *a, const number *b)
{
    return crypto_equal(a, b, sizeof *a);
}

static void load(number *value, const uint8_t *bytes)
{
    for (int i = LIMBS - 1; i >= 0; i--, bytes += 4)
        value->limb[i] = load_be32(bytes);
}

static void store(uint8_t *bytes, const number *value)
{
    for (int i = LIMBS - 1; i >= 0; i--, bytes += 4)
        store_be32(bytes, value->limb[i]);
}

/* Returns whether the number was below the modulus already. */
static bool load_reduced(number *value, const uint8_t *bytes, const number *modulus)
{
    number raw;
    load(&raw, bytes);
    liteseal_sm2_add(value, &raw, &zero, modulus);
    return equal(value, &raw);
}

static void double_point(jacobian *p)
{
    number slope, t, yy, xyy;
    multiply(&t, &p->z, &p->z);
    subtract(&slope, &p->x, &t);
    add(&t, &p->x, &t);
    multiply(&t, &slope, &t);
    add(&slope, &t, &t);
    add(&slope, &slope, &t);
    multiply(&p->z, &p->y, &p->z);
    multiply(&yy, &p->y, &p->y);
    multiply(&xyy, &p->x, &yy);
    multiply(&t, &slope, &slope);
    subtract(&t, &t, &xyy);
    subtract(&p->x, &t, &xyy);
    subtract(&t, &xyy, &p->x);
    add(&t, &t, &t);
    multiply(&t, &slope, &t);
    multiply(&yy, &yy, &yy);
    subtract(&p->y, &t, &yy);
}

/* p += q, for p != q and neither at infinity. */
static void add_point(jacobian *p, const jacobian *q)
{
    number u1, s1, run, rise, t, j;
    multiply(&t, &q->z, &q->z);
    multiply(&u1, &p->x, &t);
    multiply(&t, &t, &q->z);
    multiply(&s1, &p->y, &t);
    multiply(&t, &p->z, &p->z);
    multiply(&run, &q->x, &t);
    multiply(&t, &t, &p->z);
    multiply(&rise, &q->y, &t);
    subtract(&run, &run, &u1);
    subtract(&rise, &rise, &s1);
    add(&t, &run, &run);
    multiply(&p->z, &p->z, &q->z);
    multiply(&p->z, &p->z, &t);
    multiply(&t, &t, &t);
    multiply(&j, &run, &t);
    multiply(&u1, &u1, &t);
    multiply(&t, &rise, &rise);
    subtract(&t, &t, &j);
    subtract(&t, &t, &u1);
    subtract(&p->x, &t, &u1);
    subtract(&t, &u1, &p->x);
    multiply(&t, &rise, &t);
    multiply(&s1, &s1, &j);
    subtract(&t, &t, &s1);
    add(&p->y, &t, &t);
}

static void copy_point_if(jacobian *to, const jacobian *from, uint32_t mask)
{
    copy_if(&to->x, &from->x, mask);
    copy_if(&to->y, &from->y, mask);
    copy_if(&to->z, &from->z, mask);
}

/* p += q, for any two points from `load_point`. Every case is computed, and masks select the result. */
static void add_any_points(jacobian *p, const jacobian *q)
{
    jacobian sum = *p, doubled = *p;
    add_point(&sum, q);
    double_point(&doubled);
    copy_point_if(&sum, &doubled, mask_of(crypto_equal(p, q, sizeof *p)));
    copy_point_if(&sum, q, mask_of(equal(&p->z, &zero)));
    copy_point_if(&sum, p, mask_of(equal(&q->z, &zero)));
    *p = sum;
}

/* Returns whether (x, y) is on the curve, or is infinity where that is allowed. */
static bool load_point(jacobian *p, const uint8_t *x, const uint8_t *y, bool infinity_allowed)
{
    if (!load_reduced(&p->x, x, P) || !load_reduced(&p->y, y, P))
        return false;
    uint32_t infinity_mask = mask_of(infinity_allowed & equal(&p->x, &zero) & equal(&p->y, &zero));
    number left, right, constant;
    multiply(&left, &p->y, &p->y);
    multiply(&right, &p->x, &p->x);
    load(&constant, liteseal_sm2_a);
    add(&right, &right, &constant);
    multiply(&right, &right, &p->x);
    load(&constant, liteseal_sm2_b);
    add(&right, &right, &constant);
    add(&p->y, &p->y, &p->y);
    p->z = one;
    copy_if(&p->z, &zero, infinity_mask);
    copy_if(&right, &zero, infinity_mask);
    return equal(&left, &right);
}

/* Infinity comes out as zeros, because 0 inverts to 0. */
static void store_point(sm2_point *result, jacobian *p)
{
    number half_inverse, inverse;
    add(&half_inverse, &p->z, &p->z);
    liteseal_sm2_invert_p(&half_inverse, &half_inverse);
    add(&inverse, &half_inverse, &half_inverse);
    multiply(&inverse, &inverse, &inverse);
    multiply(&p->x, &p->x, &inverse);
    multiply(&p->y, &p->y, &inverse);
    multiply(&p->y, &p->y, &half_inverse);
    store(result->x, &p->x);
    store(result->y, &p->y);
}

static void negate_if(number *value, const number *modulus, uint32_t bit)
{
    number negative;
    liteseal_sm2_subtract(&negative, &zero, value, modulus);
    copy_if(value, &negative, mask_of(bit));
}

/* (2 digit - 15) times the base point. Every entry is read. */
static void choose(jacobian *chosen, const jacobian table[ODD_MULTIPLES], uint32_t digit)
{
    uint32_t negative = digit >> 3 ^ 1, index = (digit ^ mask_of(negative)) & 7;
    *chosen = table[0];
    for (uint32_t i = 1; i < ODD_MULTIPLES; i++)
        copy_point_if(chosen, &table[i], mask_of(((i ^ index) - 1) >> 31));
    negate_if(&chosen->y, P, negative);
}

static void multiply_point(jacobian *p, const uint8_t *scalar)
{
    struct {
        number k;
        jacobian table[ODD_MULTIPLES], addend;
    } secret;
    uint32_t *k = secret.k.limb;
    load(&secret.k, scalar);
    uint32_t even = ~k[0] & 1;
    negate_if(&secret.k, N, even);
    negate_if(&p->y, P, even);
    for (int i = 0; i < LIMBS; i++)
        k[i] = k[i] >> 1 | (i + 1 < LIMBS ? k[i + 1] : 1) << 31;

    secret.table[0] = *p;
    double_point(p);
    for (int i = 1; i < ODD_MULTIPLES; i++) {
        secret.table[i] = secret.table[i - 1];
        add_point(&secret.table[i], p);
    }
    choose(p, secret.table, k[LIMBS - 1] >> 28);
    for (int place = 8 * LIMBS - 2; place >= 0; place--) {
        for (int i = 0; i < 4; i++)
            double_point(p);
        choose(&secret.addend, secret.table, k[place / 8] >> place % 8 * 4 & 15);
        add_point(p, &secret.addend);
    }
    crypto_wipe(&secret, sizeof secret);
}

static crypto_status run_on_points(int command, const sm2_operands *operands, sm2_point *result)
{
    jacobian p, q;
    if (command == SM2_POINT_MULTIPLY && !liteseal_sm2_is_scalar(operands->k))
        return CRYPTO_BAD_KEY;
    if (!load_point(&p, operands->x1, operands->y1, command == SM2_POINT_ADD || command == SM2_POINT_DOUBLE))
        return CRYPTO_BAD_KEY;
    if (command == SM2_CHECK_POINT)
        return CRYPTO_OK;
    if (command == SM2_POINT_ADD && !load_point(&q, operands->x2, operands->y2, true))
        return CRYPTO_BAD_KEY;

    if (command == SM2_POINT_MULTIPLY)
        multiply_point(&p, operands->k);
    else if (command == SM2_POINT_DOUBLE)
        double_point(&p);
    else
        add_any_points(&p, &q);
    store_point(result, &p);
    crypto_wipe(&p, sizeof p);
    return CRYPTO_OK;
}

static crypto_status run_on_numbers(int command, const sm2_operands *operands, uint8_t *result)
{
    bool mod_p = command < SM2_ADD_N;
    const number *modulus = mod_p ? P : N;
    number a, b;
    load_reduced(&a, operands->x1, modulus);
    if (operands->y1)
        load_reduced(&b, operands->y1, modulus);

    if (command == SM2_ADD_P || command == SM2_ADD_N)
        liteseal_sm2_add(&a, &a, &b, modulus);
    else if (command == SM2_SUBTRACT_P || command == SM2_SUBTRACT_N)
        liteseal_sm2_subtract(&a, &a, &b, modulus);
    else if (command == SM2_MULTIPLY_P || command == SM2_MULTIPLY_N)
        (mod_p ? liteseal_sm2_multiply_p : liteseal_sm2_multiply_n)(&a, &a, &b);
    else if (equal(&a, &zero))
        return CRYPTO_BAD_ARGUMENT;
    else
        (mod_p ? liteseal_sm2_invert_p : liteseal_sm2_invert_n)(&a, &a);
    store(result, &a);
    crypto_wipe(&a, sizeof a);
    crypto_wipe(&b, sizeof b);
    return CRYPTO_OK;
}

static void start(sm2_job *job, const sm2_operands *operands)
{
    if (job->command < SM2_CHECK_POINT) {
        job->status = run_on_numbers(job->command, operands, job->result.x);
        return;
    }
    /* The scalar is read twice: for its range check, and for the multiplication. */
    uint8_t k[SM2_BYTES];
    sm2_operands points = *operands;
    int command = job->command;
    if (points.k)
        points.k = take_snapshot(k, points.k, sizeof k);
    if (command == SM2_GENERATOR_MULTIPLY) {
        command = SM2_POINT_MULTIPLY;
        points.x1 = sm2_generator.x;
        points.y1 = sm2_generator.y;
    }
    job->status = run_on_points(command, &points, &job->result);
    crypto_wipe(k, sizeof k);
}

static const sm3_backend *hash(void)
{
    return &sm3_software;
}

const sm2_backend sm2_software = {.start = start, .hash = hash};
const hybrid_backend hybrid_software = {&sm2_software, &sm3_software, &sm4_software, .overlapped = false};
