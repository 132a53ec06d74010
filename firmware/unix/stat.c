/* <sys/stat.h> and <utime.h>: directories, modes and times. A board has none of these. */
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <utime.h>

#include "request.h"

REPLACEABLE int _mkdir(const char *path, mode_t mode)
{
    return request_from_host("mkdir", HOST_MKDIR, path, mode, 0);
}

REPLACEABLE int mkdir(const char *path, mode_t mode)
{
    return _mkdir(path, mode);
}

REPLACEABLE int chmod(const char *path, mode_t mode)
{
    return request_from_host("chmod", HOST_CHMOD, path, mode, 0);
}

REPLACEABLE int fchmod(int descriptor, mode_t mode)
{
    return request_from_host("fchmod", HOST_FCHMOD, NULL, (uint32_t)descriptor, mode);
}

/* It has no error result, so on a board it returns the mask that is in effect there. */
REPLACEABLE mode_t umask(mode_t mask)
{
    int previous = request_from_host("umask", HOST_UMASK, NULL, mask, 0);
    return previous < 0 ? 0 : (mode_t)previous;
}

REPLACEABLE int utime(const char *path, const struct utimbuf *times)
{
    uint32_t access_time = (uint32_t)(times ? times->actime : time(NULL));
    return request_from_host("utime", HOST_UTIME, path, access_time, times ? (uint32_t)times->modtime : access_time);
}

/* File times have a resolution of one second. newlib 3 declares `times` as a pointer, and newlib 4 as an array. */
#pragma GCC diagnostic ignored "-Warray-parameter"
REPLACEABLE int utimes(const char *path, const struct timeval *times)
{
    return utime(path, times ? &(struct utimbuf){times[0].tv_sec, times[1].tv_sec} : NULL);
}
