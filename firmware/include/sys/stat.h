/* Adds lstat to newlib's header. */
#ifndef LITESEAL_SYS_STAT_H
#define LITESEAL_SYS_STAT_H

#include_next <sys/stat.h>

__BEGIN_DECLS
int lstat(const char *, struct stat *);
__END_DECLS

#endif
