/* The system calls on files that newlib's stdio rests on.
 *
 * Each looks at where the program is running. In a simulator it passes the request to the host device, and on
 * a board to board.c. That is why one ELF runs on both.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "board.h"
#include "runtime.h"

static unsigned host_flags(int flags)
{
    int access = flags & O_ACCMODE;
    return (access != O_WRONLY ? HOST_FOR_READING : 0) | (access != O_RDONLY ? HOST_FOR_WRITING : 0) |
           (flags & O_CREAT ? HOST_CREATE : 0) | (flags & O_EXCL ? HOST_EXCLUSIVE : 0) |
           (flags & O_TRUNC ? HOST_EMPTY : 0) | (flags & O_APPEND ? HOST_APPEND : 0) |
           (flags & O_CLOEXEC ? HOST_CLOSE_ON_EXEC : 0) | (flags & O_NOFOLLOW ? HOST_NO_FOLLOW : 0) |
           (flags & O_DIRECTORY ? HOST_DIRECTORY : 0) | (flags & O_SYNC ? HOST_SYNCHRONOUS : 0);
}

REPLACEABLE int _open(const char *path, int flags, int mode)
{
    if (!path)
        return with_errno(-EFAULT);
    if (!hosted())
        return with_errno(liteseal_board_open(path, host_flags(flags)));
    return with_errno(host_finish(liteseal_host_request(HOST_OPEN, path, host_flags(flags), (uint32_t)mode)));
}

REPLACEABLE int _close(int descriptor)
{
    if (!hosted())
        return with_errno(liteseal_board_close(descriptor));
    return with_errno(host_finish(liteseal_host_request(HOST_CLOSE, NULL, (uint32_t)descriptor, 0)));
}

REPLACEABLE int _read(int descriptor, void *bytes, size_t count)
{
    if (!hosted())
        return with_errno(liteseal_board_read(descriptor, bytes, count));
    uint32_t interrupts = host_begin(HOST_READ);
    host_put((uint32_t)descriptor);
    host_put((uintptr_t)bytes);
    host_put(count);
    int result = host_result();
    if (result > 0)
        liteseal_host_get_bytes(bytes, (size_t)result);
    host_end(interrupts);
    return with_errno(result);
}

REPLACEABLE int _write(int descriptor, const void *bytes, size_t count)
{
    if (!hosted())
        return with_errno(liteseal_board_write(descriptor, bytes, count));
    uint32_t interrupts = host_begin(HOST_WRITE);
    host_put((uint32_t)descriptor);
    host_put_bytes(bytes, count);
    return with_errno(host_finish(interrupts));
}

REPLACEABLE off_t _lseek(int descriptor, off_t offset, int whence)
{
    if (!hosted())
        return with_errno(liteseal_board_seek(descriptor, offset, whence));
    uint32_t interrupts = liteseal_host_request(HOST_SEEK, NULL, (uint32_t)descriptor, (uint32_t)offset);
    host_put((uint32_t)whence);
    return with_errno(host_finish(interrupts));
}

static int describe(struct stat *status, mode_t mode, off_t size)
{
    memset(status, 0, sizeof *status);
    status->st_mode = mode;
    status->st_nlink = 1;
    status->st_size = size;
    status->st_blksize = BUFSIZ;
    status->st_blocks = size / 512 + (size % 512 != 0);
    return 0;
}

static int host_status(enum host_call call, const char *path, int descriptor, struct stat *status)
{
    uint32_t interrupts = liteseal_host_request(call, path, (uint32_t)descriptor, 0);
    int result = host_result();
    if (result == 0) {
        mode_t mode = host_get();
        describe(status, mode, (off_t)host_get());
        status->st_atime = status->st_ctime = status->st_mtime = host_get();
        status->st_ino = (ino_t)host_get();
    }
    host_end(interrupts);
    return with_errno(result);
}

REPLACEABLE int _fstat(int descriptor, struct stat *status)
{
    if (hosted())
        return host_status(HOST_FSTAT, NULL, descriptor, status);
    int size = liteseal_board_size(descriptor);
    if (size == -ESPIPE || size == -ENODEV)
        return describe(status, S_IFCHR | 0666, 0);
    return size < 0 ? with_errno(size) : describe(status, S_IFREG | 0666, size);
}

REPLACEABLE int _stat(const char *path, struct stat *status)
{
    if (hosted())
        return host_status(HOST_STAT, path, 0, status);
    int descriptor = _open(path, O_RDONLY, 0);
    if (descriptor < 0)
        return -1;
    _fstat(descriptor, status);
    return _close(descriptor);
}

REPLACEABLE int lstat(const char *path, struct stat *status)
{
    return hosted() ? host_status(HOST_LSTAT, path, 0, status) : _stat(path, status);
}

REPLACEABLE int _isatty(int descriptor)
{
    if (!hosted())
        return liteseal_board_size(descriptor) == -ESPIPE;
    return host_finish(liteseal_host_request(HOST_ISATTY, NULL, (uint32_t)descriptor, 0)) == 1;
}

/* newlib's remove calls this, so it takes an empty folder too. */
REPLACEABLE int _unlink(const char *path)
{
    if (!hosted())
        return with_errno(liteseal_board_remove(path));
    return with_errno(host_finish(liteseal_host_request(HOST_REMOVE, path, 0, 0)));
}

/* newlib's own would link and unlink, which cannot replace a file. */
REPLACEABLE int rename(const char *from, const char *to)
{
    if (!hosted())
        return with_errno(liteseal_board_rename(from, to));
    uint32_t interrupts = host_begin(HOST_RENAME);
    host_put_bytes(from, strlen(from));
    host_put_bytes(to, strlen(to));
    return with_errno(host_finish(interrupts));
}
