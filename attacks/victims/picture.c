// The victim of the passive checks. It draws a picture, and rewrites two lines more often than an
// 8-bit timestamp could count: one with equal data, the other with new data. Each mark follows a flush.
#include <liteseal.h>
#include <stdint.h>
#include <stdio.h>

enum { SIDE = 96, REWRITES = 260 };

uint8_t picture[SIDE][SIDE] LITESEAL_LINE;
volatile char notes[2][64] LITESEAL_LINE = {
    "The same secret note, written to the same line again and again.",
    "Another secret note, with a number that is new at each write: ",
};

static int within(int x, int y, int radius) { return x * x + y * y < radius * radius; }

// A padlock.
static uint8_t shade(int x, int y) {
    int keyhole = within(x, y - 60, 6) || (x > -3 && x < 3 && y > 60 && y < 77);
    int body = x > -30 && x < 30 && y > 42 && y < 88;
    int above = y < 30 ? y - 30 : 0;
    int shackle = y <= 42 && within(x, above, 23) && !within(x, above, 14);
    return body && !keyhole ? 40 : shackle ? 120 : 235;
}

int main(void) {
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) picture[y][x] = shade(x - SIDE / 2, y);
    // After a reset, a few rewrites show whether the first pads come back.
    int rewrites = liteseal_boots() == 1 ? REWRITES : 10;
    for (int rewrite = 0; rewrite < rewrites; rewrite++) {
        notes[0][0] = 'T';
        notes[1][62] = rewrite >> 8;
        notes[1][63] = rewrite;
        liteseal_flush();
        liteseal_mark(1);
    }
    liteseal_mark(2);
    puts("drawn");
    return 0;
}
