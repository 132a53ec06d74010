/* Roots of cubics, integer square roots and angle conversions, in software floating point. */
#include <math.h>

#include "workload.h"

/* Stores the real roots of a x^3 + b x^2 + c x + d in ascending order and returns their number:
 * three by Viete's cosines, or one by Cardano's formula. */
static int solve_cubic(double a, double b, double c, double d, double roots[3])
{
    /* x = t - shift leaves t^3 + 3 p t + 2 q. */
    double shift = b / (3 * a);
    double p = c / (3 * a) - shift * shift;
    double q = shift * shift * shift + (d - shift * c) / (2 * a);
    double discriminant = q * q + p * p * p;
    if (discriminant > 0) {
        double u = -copysign(pow(fabs(q) + sqrt(discriminant), 1.0 / 3), q);
        roots[0] = u - p / u - shift;
        return 1;
    }
    double radius = sqrt(-p), angle = acos(-q / (radius * radius * radius));
    for (int k = 0; k < 3; k++)
        roots[k] = 2 * radius * cos((angle + 2 * M_PI * (k + 1)) / 3) - shift;
    return 3;
}

static uint32_t integer_square_root(uint32_t square)
{
    uint32_t root = 0;
    for (uint32_t bit = 1u << 30; bit; bit >>= 2) {
        uint32_t trial = root + bit;
        root >>= 1;
        if (square >= trial) {
            square -= trial;
            root += bit;
        }
    }
    return root;
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: basicmath PROBLEMS");
    FILE *problems = open_file(argv[1], "r");

    int a, b, c, d;
    while (fscanf(problems, " cubic %d %d %d %d", &a, &b, &c, &d) == 4) {
        double roots[3];
        int count = solve_cubic(a, b, c, d, roots);
        printf("roots");
        for (int i = 0; i < count; i++)
            printf(" %f", roots[i]);
        printf("\n");
    }

    unsigned long square;
    while (fscanf(problems, " square %lu", &square) == 1)
        printf("root of %lu is %lu\n", square, (unsigned long)integer_square_root(square));

    int tenths;
    while (fscanf(problems, " angle %d", &tenths) == 1) {
        double angle = tenths / 10.0;
        printf("%.1f degrees is %.9f radians\n", angle, angle * M_PI / 180);
        printf("%.1f radians is %.6f degrees\n", angle, angle * 180 / M_PI);
    }
    return 0;
}
