/* An everyday mix for training.py: calls, branches, arithmetic, and misses of code and data. */
#include <stdio.h>
#include <stdlib.h>

enum { RECORDS = 160 };

static struct record {
    unsigned key;
    char text[76];
} records[RECORDS];

static int by_key(const void *a, const void *b)
{
    const struct record *first = a, *second = b;
    return (first->key > second->key) - (first->key < second->key);
}

int main(void)
{
    for (int i = 0; i < RECORDS; i++) {
        records[i].key = rand();
        if (i % 16 == 0)
            snprintf(records[i].text, sizeof records[i].text, "%d %f", i, records[i].key / 7.0);
    }
    qsort(records, RECORDS, sizeof *records, by_key);

    unsigned hash = 0;
    const unsigned char *bytes = (const unsigned char *)records;
    for (size_t i = 0; i < sizeof records; i++)
        hash = (hash << 5 | hash >> 27) ^ bytes[i];
    printf("%08x\n", hash);
    return 0;
}
