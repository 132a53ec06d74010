/* x * y + z with one rounding, where newlib has two.
 *
 * A product is exact in the next wider type. The sum is not, so it is rounded to odd: if anything was lost, its
 * last bit is made 1. That bit then steers the last rounding as the lost part would have (Boldo and Melquiond).
 */
#include <math.h>
#include <string.h>

#include "../runtime/runtime.h"

/* What rounding took from `sum` = a + b, exactly (Knuth). */
#define LOST(sum, a, b) (((a) - ((sum) - ((sum) - (a)))) + ((b) - ((sum) - (a))))

/* Of a number that is not zero, the next one outwards or inwards differs by 1 as an integer. */
static void step(void *number, size_t bytes, int outwards)
{
    unsigned char *byte = number, *end = byte + bytes;
    while (byte != end && (outwards ? ++*byte == 0 : (*byte)-- == 0))
        byte++;
}

#define DEFINE_ODD_SUM(name, type)                                  \
    static type name(type a, type b)                                \
    {                                                               \
        type sum = a + b, lost = LOST(sum, a, b);                   \
        if ((lost < 0 || lost > 0) && !(*(unsigned char *)&sum & 1)) \
            step(&sum, sizeof sum, (lost > 0) == (sum > 0));        \
        return sum;                                                 \
    }

DEFINE_ODD_SUM(odd_sum, double)
DEFINE_ODD_SUM(odd_long_sum, long double)

REPLACEABLE float fmaf(float x, float y, float z)
{
    return (float)odd_sum((double)x * y, z);
}

REPLACEABLE double fma(double x, double y, double z)
{
    return (double)odd_long_sum((long double)x * y, z);
}
