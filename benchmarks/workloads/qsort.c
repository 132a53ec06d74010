/* Reads words into 128-byte records on the stack, sorts them with the C library, and prints them. */
#include <string.h>

#include "workload.h"

struct record {
    char word[128];
};

static int compare_records(const void *a, const void *b)
{
    return strcmp(((const struct record *)a)->word, ((const struct record *)b)->word);
}

int main(int argc, char **argv)
{
    require(argc == 3 && atoi(argv[2]) > 0, "usage: qsort FILE MOST_WORDS");
    FILE *input = open_file(argv[1], "r");
    struct record records[atoi(argv[2])];

    size_t count = 0;
    while (count < COUNT(records) && fscanf(input, "%127s", records[count].word) == 1)
        count++;
    qsort(records, count, sizeof *records, compare_records);
    for (size_t i = 0; i < count; i++)
        printf("%s\n", records[i].word);
    return 0;
}
