/* <nl_types.h>, for a system without message catalogues. */
#include <nl_types.h>

#include "../runtime/runtime.h"

REPLACEABLE nl_catd catopen(const char *name, int flags)
{
    (void)name, (void)flags;
    return (nl_catd)with_errno(-ENOENT);
}

REPLACEABLE char *catgets(nl_catd catalogue, int set, int message, const char *default_text)
{
    (void)catalogue, (void)set, (void)message;
    errno = EBADF;
    return (char *)default_text;
}

REPLACEABLE int catclose(nl_catd catalogue)
{
    (void)catalogue;
    return with_errno(-EBADF);
}
