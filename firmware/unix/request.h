/* A request to the host device that has no equivalent on a board. */
#ifndef LITESEAL_REQUEST_H
#define LITESEAL_REQUEST_H

#include "../runtime/runtime.h"

/* Makes `call` with `path`, unless that is null, and two words. Returns its result, or -1 with errno set.
 * On a board, warns that the function `name` is not supported. */
static inline int request_from_host(const char *name, enum host_call call, const char *path, uint32_t first, uint32_t second)
{
    if (!hosted())
        return liteseal_unsupported(name);
    return with_errno(host_finish(liteseal_host_request(call, path, first, second)));
}

#endif
