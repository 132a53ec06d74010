/* <sys/mman.h>, with mappings as copies on the heap. */
#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../runtime/runtime.h"

/* Each mapping is a block of the heap. munmap frees only a whole one. */
static struct mapping {
    struct mapping *next;
    void *start;
    size_t size;
} *mappings;

REPLACEABLE void *mmap(void *hint, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    (void)hint;
    int from_file = !(flags & MAP_ANONYMOUS);
    if ((flags & MAP_FIXED) || (from_file && (flags & MAP_SHARED) && (protection & PROT_WRITE)))
        return (void *)liteseal_unsupported("a fixed or shared, writable mmap");
    if (!size || offset % getpagesize())
        return (void *)with_errno(-EINVAL);
    struct mapping *mapping = malloc(sizeof *mapping);
    char *start = mapping ? valloc(size) : NULL;
    ssize_t filled = !start ? -1 : from_file ? pread(descriptor, start, size, offset) : 0;
    if (filled < 0) {
        free(start);
        free(mapping);
        return MAP_FAILED;
    }
    memset(start + filled, 0, size - (size_t)filled);
    *mapping = (struct mapping){mappings, start, size};
    mappings = mapping;
    return start;
}

REPLACEABLE int munmap(void *start, size_t size)
{
    for (struct mapping **link = &mappings; *link; link = &(*link)->next) {
        struct mapping *mapping = *link;
        if (mapping->start == start && mapping->size <= size) {
            *link = mapping->next;
            free(start);
            free(mapping);
            break;
        }
    }
    return 0;
}
