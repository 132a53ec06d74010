/* Calls each complex function on branch cuts and on small and large arguments, and prints rounded results. */
#include <complex.h>
#include <stdio.h>
#include <stdlib.h>

#include "seeded.h"

static void print_result(const char *name, int digit_count, double complex argument, double complex result)
{
    printf("%s %g %g: %.*g %.*g\n", name, creal(argument), cimag(argument), digit_count, creal(result) + 0.0,
           digit_count, cimag(result) + 0.0);
}

#define COMPARE(name, ...)                                                                      \
    print_result(#name "f", 2, z, name##f((float complex)z, ##__VA_ARGS__)),                  \
        print_result(#name, 9, z, name(z, ##__VA_ARGS__)), \
        print_result(#name "l", 11, z, name##l(z, ##__VA_ARGS__))

int main(int argc, char **argv)
{
    static const double parts[] = {0.0, -0.0, 0.375, -0.75, 2, -3, 0x1p-30, -0x1p-12, 60, -0x1p40};
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    for (int rounds = (int)strtol(argv[argc - 1], NULL, 10); rounds--;) {
        double x = PICK(parts), y = PICK(parts);
        double complex z = CMPLX(x, y);
        COMPARE(cacos), COMPARE(casin), COMPARE(catan), COMPARE(cacosh), COMPARE(casinh), COMPARE(catanh);
        COMPARE(csqrt), COMPARE(clog), COMPARE(cabs), COMPARE(carg), COMPARE(cproj), COMPARE(conj);
        if (x > -100 && y > -100) {
            COMPARE(ctan), COMPARE(ctanh), COMPARE(cexp), COMPARE(csin), COMPARE(ccos), COMPARE(csinh), COMPARE(ccosh);
            if (x != 0 && y != 0)
                COMPARE(cpow, CMPLX(0.5, 0.25));
        }
    }
    return 0;
}
