/* <unistd.h>, beyond the system calls that stdio needs. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "request.h"

enum { PAGE_BYTES = 4096, USER_ID = 1000 };

REPLACEABLE int dup(int descriptor)
{
    return request_from_host("dup", HOST_DUP, NULL, (uint32_t)descriptor, UINT32_MAX);
}

REPLACEABLE int dup2(int descriptor, int target)
{
    if (target < 0)
        return with_errno(-EBADF);
    return request_from_host("dup2", HOST_DUP, NULL, (uint32_t)descriptor, (uint32_t)target);
}

REPLACEABLE int ftruncate(int descriptor, off_t size)
{
    return request_from_host("ftruncate", HOST_TRUNCATE, NULL, (uint32_t)descriptor, (uint32_t)size);
}

REPLACEABLE int truncate(const char *path, off_t size)
{
    int descriptor = open(path, O_WRONLY);
    if (descriptor < 0)
        return -1;
    int result = ftruncate(descriptor, size);
    close(descriptor);
    return result;
}

/* It fails on a board, whose files are lost at the next reset. */
REPLACEABLE int fsync(int descriptor)
{
    return request_from_host("fsync", HOST_FSYNC, NULL, (uint32_t)descriptor, 0);
}

REPLACEABLE int fdatasync(int descriptor)
{
    return fsync(descriptor);
}

REPLACEABLE ssize_t pread(int descriptor, void *bytes, size_t count, off_t offset)
{
    off_t position = lseek(descriptor, 0, SEEK_CUR);
    ssize_t result = lseek(descriptor, offset, SEEK_SET) < 0 ? -1 : read(descriptor, bytes, count);
    lseek(descriptor, position, SEEK_SET);
    return result;
}

REPLACEABLE ssize_t pwrite(int descriptor, const void *bytes, size_t count, off_t offset)
{
    off_t position = lseek(descriptor, 0, SEEK_CUR);
    ssize_t result = lseek(descriptor, offset, SEEK_SET) < 0 ? -1 : write(descriptor, bytes, count);
    lseek(descriptor, position, SEEK_SET);
    return result;
}

REPLACEABLE int rmdir(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return -1;
    return S_ISDIR(status.st_mode) ? unlink(path) : with_errno(-ENOTDIR);
}

REPLACEABLE int chdir(const char *path)
{
    return request_from_host("chdir", HOST_CHDIR, path, 0, 0);
}

REPLACEABLE int access(const char *path, int mode)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return -1;
    mode_t required = (mode & R_OK ? S_IRUSR : 0) | (mode & W_OK ? S_IWUSR : 0) | (mode & X_OK ? S_IXUSR : 0);
    return (status.st_mode & required) == required ? 0 : with_errno(-EACCES);
}

REPLACEABLE char *getcwd(char *buffer, size_t capacity)
{
    if (!hosted()) {
        liteseal_unsupported("getcwd");
        return NULL;
    }
    capacity = buffer || capacity ? capacity : PATH_MAX;
    char *text = buffer ? buffer : malloc(capacity);
    if (!text)
        return NULL;
    uint32_t interrupts = liteseal_host_request(HOST_GETCWD, NULL, (uintptr_t)text, capacity);
    int size = with_errno(host_result());
    if (size > 0)
        liteseal_host_get_bytes(text, (size_t)size);
    host_end(interrupts);
    if (size < 0 && !buffer)
        free(text);
    return size < 0 ? NULL : text;
}

REPLACEABLE int getpagesize(void)
{
    return PAGE_BYTES;
}

REPLACEABLE long sysconf(int name)
{
    switch (name) {
    case _SC_PAGESIZE:
        return PAGE_BYTES;
    case _SC_CLK_TCK:
        return CLOCKS_PER_SEC;
    case _SC_NPROCESSORS_CONF:
    case _SC_NPROCESSORS_ONLN:
        return 1;
    default:
        return with_errno(-EINVAL);
    }
}

/* std::filesystem::current_path calls this. */
REPLACEABLE long pathconf(const char *path, int name)
{
    (void)path;
    return name == _PC_PATH_MAX ? FILENAME_MAX : with_errno(-EINVAL);
}

REPLACEABLE pid_t getppid(void)
{
    return 0;
}

REPLACEABLE uid_t getuid(void)
{
    return USER_ID;
}

REPLACEABLE uid_t geteuid(void) __attribute__((alias("getuid")));
REPLACEABLE gid_t getgid(void) __attribute__((alias("getuid")));
REPLACEABLE gid_t getegid(void) __attribute__((alias("getuid")));
