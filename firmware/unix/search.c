/* The functions of <search.h> that newlib lacks. */
#include <search.h>
#include <string.h>

#include "../runtime/runtime.h"

struct list_node {
    struct list_node *next, *previous;
};

REPLACEABLE void *lfind(const void *key, const void *array, size_t *count, size_t size, int (*compare)(const void *, const void *))
{
    for (size_t index = 0; index < *count; index++)
        if (!compare(key, (const char *)array + index * size))
            return (char *)array + index * size;
    return NULL;
}

REPLACEABLE void *lsearch(const void *key, void *array, size_t *count, size_t size, int (*compare)(const void *, const void *))
{
    void *match = lfind(key, array, count, size, compare);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): `array` has room for one more element. */
    return match ? match : memcpy((char *)array + (*count)++ * size, key, size);
}

REPLACEABLE void insque(void *element, void *predecessor)
{
    struct list_node *node = element, *previous = predecessor, *next = previous ? previous->next : NULL;
    *node = (struct list_node){next, previous};
    if (previous)
        previous->next = node;
    if (next)
        next->previous = node;
}

REPLACEABLE void remque(void *element)
{
    struct list_node *node = element;
    if (node->previous)
        node->previous->next = node->next;
    if (node->next)
        node->next->previous = node->previous;
}
