/* Writes the counts of a program that was built with --coverage into the .gcda files that gcov reads.
 *
 * A cross compiler without a C library has a libgcov that can turn counts into a stream of words, but not write
 * files. This does that, and adds what earlier runs of the same build have left there.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../runtime/runtime.h"

/* A file is a header, then records: each a tag, a length in bytes, and words. Ours begin with the summary. */
enum { HEADER_WORDS = 4, RUNS = HEADER_WORDS + 2, FIRST_RECORD = RUNS + 2 };
#define TAG_SUMMARY 0xa1000000u
#define TAG_ARCS 0x01a10000u
/* The bit sets of -fcondition-coverage (GCC 14) and -fpath-coverage (GCC 15). */
#define TAG_CONDITIONS 0x01b10000u
#define TAG_PATHS 0x01b30000u

extern void __gcov_info_to_gcda(const void *info, void (*name)(const char *, void *),
                                void (*write)(const void *, unsigned, void *), void *(*allocate)(unsigned, void *),
                                void *argument);

struct counts {
    const char *path;
    uint32_t *words;
    size_t size, room;
};

static struct unit {
    struct unit *next;
    const void *info;
    struct counts dealt_with; /* at the last dump or reset */
} *units;

static void *resize(void *block, size_t bytes)
{
    if (!(block = realloc(block, bytes))) {
        fputs("error: no memory is left for the counts of --coverage\n", stderr);
        abort();
    }
    return block;
}

static void append(struct counts *counts, uint32_t word)
{
    if (counts->size == counts->room)
        counts->words = resize(counts->words, 4 * (counts->room = 2 * counts->room + 64));
    counts->words[counts->size++] = word;
}

static void on_name(const char *path, void *counts)
{
    ((struct counts *)counts)->path = path;
}

static void on_words(const void *words, unsigned bytes, void *counts)
{
    for (const any_word *word = words; bytes; bytes -= 4)
        append(counts, *word++);
}

static void *on_allocate(unsigned bytes, void *counts)
{
    (void)counts;
    return resize(NULL, bytes);
}

/* A negative length stands for zeros. They are written out, so that all files of a build have one layout. */
static struct counts read_counts(const struct unit *unit)
{
    struct counts stream = {0};
    __gcov_info_to_gcda(unit->info, on_name, on_words, on_allocate, &stream);
    struct counts counts = {.path = stream.path};
    on_words(stream.words, 4 * HEADER_WORDS, &counts);
    on_words((uint32_t[]){TAG_SUMMARY, 8, 1, 0}, 4 * (FIRST_RECORD - HEADER_WORDS), &counts);
    for (const uint32_t *word = stream.words + HEADER_WORDS; *word;) {
        append(&counts, *word++);
        int32_t bytes = (int32_t)*word++;
        append(&counts, (uint32_t)abs(bytes));
        for (int32_t left = abs(bytes); left; left -= 4)
            append(&counts, bytes < 0 ? 0 : *word++);
    }
    append(&counts, 0);
    free(stream.words);
    return counts;
}

static void add(uint32_t *sums, const uint32_t *words, int sign)
{
    sums[RUNS] += (uint32_t)sign * words[RUNS];
    for (size_t record = FIRST_RECORD, end; words[record]; record = end) {
        end = record + 2 + words[record + 1] / 4;
        for (size_t index = record + 2; words[record] == TAG_ARCS && index < end; index += 2) {
            int64_t sum, count;
            memcpy(&sum, sums + index, sizeof sum);
            memcpy(&count, words + index, sizeof count);
            sum += sign * count;
            memcpy(sums + index, &sum, sizeof sum);
        }
        int is_bit_set = words[record] == TAG_CONDITIONS || words[record] == TAG_PATHS;
        for (size_t index = record + 2; is_bit_set && sign > 0 && index < end; index++)
            sums[index] |= words[index];
    }
}

static void write_counts(const struct counts *now, const struct counts *dealt_with)
{
    size_t bytes = 4 * now->size;
    uint32_t *sums = resize(NULL, bytes + 1);
    FILE *file = fopen(now->path, "rb");
    if (file && fread(sums, 1, bytes + 1, file) == bytes && !memcmp(sums, now->words, 4 * RUNS))
        add(sums, now->words, 1);
    else
        memcpy(sums, now->words, bytes);
    if (file)
        fclose(file);
    if (dealt_with->words)
        add(sums, dealt_with->words, -1);
    if (!(file = fopen(now->path, "wb")) || (fwrite(sums, 1, bytes, file) != bytes) | fclose(file)) {
        const char *advice = errno == EACCES ? " (allow its directory with --dir)" : "";
        fiprintf(stderr, "warning: cannot write %s: %s%s\n", now->path, strerror(errno), advice);
    }
    free(sums);
}

static void deal_with_counts(int writes)
{
    for (struct unit *unit = units; unit; unit = unit->next) {
        struct counts now = read_counts(unit);
        if (writes)
            write_counts(&now, &unit->dealt_with);
        else
            now.words[RUNS] = unit->dealt_with.words ? unit->dealt_with.words[RUNS] : 0;
        free(unit->dealt_with.words);
        unit->dealt_with = now;
    }
}

/* Each file that was compiled with --coverage calls this before main, and __gcov_exit after it. */
void __gcov_init(const void *info)
{
    struct unit *unit = resize(NULL, sizeof *unit);
    *unit = (struct unit){.next = units, .info = info};
    units = unit;
}

void __gcov_exit(void)
{
    deal_with_counts(1);
    units = NULL;
}

void __gcov_dump(void)
{
    deal_with_counts(1);
}

void __gcov_reset(void)
{
    deal_with_counts(0);
}
