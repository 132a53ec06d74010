/* <fcntl.h>, beyond open. */
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "request.h"

REPLACEABLE int creat(const char *path, mode_t mode)
{
    return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

/* Sets the host_open_flags in `mask` to `value`. Returns all flags as they were, or -1. */
static int update_flags(int descriptor, unsigned mask, int value)
{
    if (!hosted())
        return liteseal_unsupported("fcntl");
    uint32_t interrupts = liteseal_host_request(HOST_FLAGS, NULL, (uint32_t)descriptor, mask);
    host_put(value ? mask : 0);
    return with_errno(host_finish(interrupts));
}

REPLACEABLE int _fcntl(int descriptor, int command, int argument)
{
    struct stat status;
    int flags;
    switch (command) {
    case F_DUPFD:
        while (fstat(argument, &status) == 0)
            argument++;
        return dup2(descriptor, argument);
    case F_GETFD:
        flags = update_flags(descriptor, 0, 0);
        return flags < 0 ? -1 : flags & HOST_CLOSE_ON_EXEC ? FD_CLOEXEC : 0;
    case F_SETFD:
        return update_flags(descriptor, HOST_CLOSE_ON_EXEC, argument & FD_CLOEXEC) < 0 ? -1 : 0;
    case F_GETFL:
        flags = update_flags(descriptor, 0, 0);
        if (flags < 0)
            return -1;
        return (flags & HOST_APPEND ? O_APPEND : 0) |
               (!(flags & HOST_FOR_WRITING) ? O_RDONLY : flags & HOST_FOR_READING ? O_RDWR : O_WRONLY);
    case F_SETFL:
        if (argument & O_NONBLOCK)
            return liteseal_unsupported("O_NONBLOCK");
        return update_flags(descriptor, HOST_APPEND, argument & O_APPEND) < 0 ? -1 : 0;
    default:
        return liteseal_unsupported("fcntl");
    }
}

/* newlib's own always fails, and never calls _fcntl. */
REPLACEABLE int fcntl(int descriptor, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    int argument = command == F_GETFD || command == F_GETFL ? 0 : va_arg(arguments, int);
    va_end(arguments);
    return _fcntl(descriptor, command, argument);
}
