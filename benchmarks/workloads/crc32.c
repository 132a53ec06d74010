/* The CRC-32 of IEEE 802.3 over a file, by table, read 64 KiB at a time. */
#include "workload.h"

#define REFLECTED_POLYNOMIAL 0xedb88320

static uint32_t remainders[256];
static uint8_t chunk[64 * 1024];

static void make_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? REFLECTED_POLYNOMIAL : 0);
        remainders[byte] = remainder;
    }
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: crc32 FILE");
    FILE *input = open_file(argv[1], "rb");
    make_table();

    uint32_t crc = UINT32_MAX;
    unsigned long length = 0;
    for (size_t count; (count = fread(chunk, 1, sizeof chunk, input)) > 0; length += count)
        for (size_t i = 0; i < count; i++)
            crc = crc >> 8 ^ remainders[(crc ^ chunk[i]) & 0xff];
    printf("%08lx %lu\n", (unsigned long)~crc, length);
    return 0;
}
