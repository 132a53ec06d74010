/* <sys/uio.h>. */
#include <sys/uio.h>
#include <unistd.h>

#include "../runtime/runtime.h"

/* Stops at the first short transfer. An error is reported only if nothing was transferred before it. */
static ssize_t transfer_buffers(int descriptor, const struct iovec *buffers, int count, int is_write)
{
    ssize_t total = count < 0 ? with_errno(-EINVAL) : 0;
    for (; count > 0; count--, buffers++) {
        ssize_t size = is_write ? write(descriptor, buffers->iov_base, buffers->iov_len)
                                : read(descriptor, buffers->iov_base, buffers->iov_len);
        if (size < 0)
            return total ? total : -1;
        total += size;
        if ((size_t)size < buffers->iov_len)
            break;
    }
    return total;
}

REPLACEABLE ssize_t readv(int descriptor, const struct iovec *buffers, int count)
{
    return transfer_buffers(descriptor, buffers, count, 0);
}

REPLACEABLE ssize_t writev(int descriptor, const struct iovec *buffers, int count)
{
    return transfer_buffers(descriptor, buffers, count, 1);
}
