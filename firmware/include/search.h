/* Adds linear search and linked lists to newlib's header. */
#ifndef LITESEAL_SEARCH_H
#define LITESEAL_SEARCH_H

#include_next <search.h>

__BEGIN_DECLS
void *lfind(const void *, const void *, size_t *, size_t, int (*)(const void *, const void *));
void *lsearch(const void *, void *, size_t *, size_t, int (*)(const void *, const void *));
void insque(void *, void *);
void remque(void *);
__END_DECLS

#endif
