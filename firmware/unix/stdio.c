/* The functions of <stdio.h> that newlib leaves to the system. */
#define _GNU_SOURCE
#include <stdio.h>

#include "../runtime/runtime.h"

/* newlib's own would use /tmp, which is outside the allowed directories. */
REPLACEABLE char *tmpnam(char *buffer)
{
    static char static_buffer[L_tmpnam];
    static unsigned count;
    char *name = buffer ? buffer : static_buffer;
    siprintf(name, HOST_TEMPORARY_FOLDER "/%u", count++);
    return name;
}

REPLACEABLE FILE *tmpfile(void)
{
    char name[sizeof HOST_TEMPORARY_FOLDER "/4294967295"];
    FILE *file = fopen(tmpnam(name), "w+b");
    if (file)
        remove(name);
    return file;
}

REPLACEABLE ssize_t getdelim(char **line, size_t *capacity, int delimiter, FILE *file)
{
    return __getdelim(line, capacity, delimiter, file);
}

REPLACEABLE ssize_t getline(char **line, size_t *capacity, FILE *file)
{
    return __getline(line, capacity, file);
}
