/* Samples a sum of waves, takes its radix-2 Fourier transform in software floating point, and prints it. */
#include <math.h>

#include "workload.h"

struct point {
    float real, imaginary;
};

static unsigned reverse_bits(unsigned index, unsigned count)
{
    unsigned reversed = 0;
    for (; count > 1; count >>= 1, index >>= 1)
        reversed = reversed << 1 | (index & 1);
    return reversed;
}

static void transform(const float *samples, struct point *spectrum, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        spectrum[reverse_bits(i, count)] = (struct point){samples[i], 0};

    for (unsigned half = 1; half < count; half *= 2) {
        /* The twiddle factor turns by repeated multiplication: double precision keeps it from drifting. */
        double turn_real = cos(M_PI / half), turn_imaginary = -sin(M_PI / half);
        double real = 1, imaginary = 0;
        for (unsigned k = 0; k < half; k++) {
            struct point twiddle = {real, imaginary};
            for (unsigned i = k; i < count; i += 2 * half) {
                struct point even = spectrum[i], odd = spectrum[i + half];
                struct point turned = {twiddle.real * odd.real - twiddle.imaginary * odd.imaginary,
                                       twiddle.real * odd.imaginary + twiddle.imaginary * odd.real};
                spectrum[i] = (struct point){even.real + turned.real, even.imaginary + turned.imaginary};
                spectrum[i + half] = (struct point){even.real - turned.real, even.imaginary - turned.imaginary};
            }
            double next_real = real * turn_real - imaginary * turn_imaginary;
            imaginary = real * turn_imaginary + imaginary * turn_real;
            real = next_real;
        }
    }
}

int main(int argc, char **argv)
{
    require(argc >= 4 && argc % 2 == 0, "usage: fft POINTS AMPLITUDE FREQUENCY [AMPLITUDE FREQUENCY]...");
    unsigned count = atoi(argv[1]);
    require(count && !(count & (count - 1)), "the number of points is a power of two");
    float *samples = calloc(count, sizeof *samples);
    struct point *spectrum = malloc(count * sizeof *spectrum);
    require(samples && spectrum, "out of memory");

    for (char **wave = argv + 2; *wave; wave += 2) {
        double amplitude = atof(wave[0]), frequency = atof(wave[1]);
        for (unsigned i = 0; i < count; i++)
            samples[i] += amplitude * sin(frequency * i);
    }
    transform(samples, spectrum, count);
    /* The samples are real, so the upper half mirrors the lower. */
    for (unsigned i = 0; i <= count / 2; i++)
        printf("%f %f\n", spectrum[i].real, spectrum[i].imaginary);
    return 0;
}
