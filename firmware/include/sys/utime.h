/* Declares utime(), which newlib's header leaves out. */
#ifndef LITESEAL_SYS_UTIME_H
#define LITESEAL_SYS_UTIME_H

#include <sys/types.h>
#include_next <sys/utime.h>

__BEGIN_DECLS
int utime(const char *, const struct utimbuf *);
__END_DECLS

#endif
