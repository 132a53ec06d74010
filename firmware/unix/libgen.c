/* <libgen.h>: the parts of a path. */
#define _GNU_SOURCE
#include <string.h>

#include "../runtime/runtime.h"

static char dot[] = ".";

static char *strip_trailing_slashes(char *path)
{
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    return path;
}

/* With _GNU_SOURCE, <string.h> gives the name basename to another function. */
REPLACEABLE char *posix_basename(char *path) __asm__("basename");
char *posix_basename(char *path)
{
    if (!path || !*path)
        return dot;
    char *slash = strrchr(strip_trailing_slashes(path), '/');
    return slash && slash[1] ? slash + 1 : path;
}

REPLACEABLE char *dirname(char *path)
{
    char *slash = path ? strrchr(strip_trailing_slashes(path), '/') : NULL;
    if (!slash)
        return dot;
    slash[1] = '\0';
    return strip_trailing_slashes(path);
}
