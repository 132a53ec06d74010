/* <dirent.h>. A board has no directories. */
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../runtime/runtime.h"

struct liteseal_directory {
    struct dirent entry;
    char *names; /* each with its NUL */
    size_t size, position;
    char path[];
};

/* Replaces the names of `directory` by the current ones. Returns 0, or -1 with errno set. */
static int read_names(DIR *directory)
{
    uint32_t interrupts = liteseal_host_request(HOST_LIST, directory->path, 0, 0);
    int size = with_errno(host_result());
    char *names = size < 0 ? NULL : realloc(directory->names, (size_t)size);
    if (names) {
        directory->names = names;
        directory->size = (size_t)size;
        liteseal_host_get_bytes(names, directory->size);
    }
    host_end(interrupts);
    return names ? 0 : -1;
}

REPLACEABLE DIR *opendir(const char *path)
{
    if (!hosted()) {
        liteseal_unsupported("opendir");
        return NULL;
    }
    size_t capacity = PATH_MAX + strlen(path);
    DIR *directory = calloc(1, sizeof *directory + capacity);
    if (!directory)
        return NULL;
    /* An absolute path lets rewinddir read the same directory after a chdir. */
    if (*path && *path != '/' && getcwd(directory->path, PATH_MAX - 1))
        strlcat(directory->path, "/", capacity);
    strlcat(directory->path, path, capacity);
    if (read_names(directory)) {
        closedir(directory);
        return NULL;
    }
    return directory;
}

REPLACEABLE struct dirent *readdir(DIR *directory)
{
    if (directory->position >= directory->size)
        return NULL;
    const char *name = directory->names + directory->position;
    directory->position += strlen(name) + 1;
    directory->entry.d_ino = 1; /* old programs skip an entry with 0 */
    strlcpy(directory->entry.d_name, name, sizeof directory->entry.d_name);
    return &directory->entry;
}

REPLACEABLE void rewinddir(DIR *directory)
{
    read_names(directory);
    directory->position = 0;
}

REPLACEABLE long telldir(DIR *directory)
{
    return (long)directory->position;
}

REPLACEABLE void seekdir(DIR *directory, long position)
{
    directory->position = (size_t)position;
}

REPLACEABLE int closedir(DIR *directory)
{
    free(directory->names);
    free(directory);
    return 0;
}

REPLACEABLE int alphasort(const struct dirent **first, const struct dirent **second)
{
    return strcmp((*first)->d_name, (*second)->d_name);
}

REPLACEABLE int scandir(const char *path, struct dirent ***result, int (*filter)(const struct dirent *),
                        int (*compare)(const struct dirent **, const struct dirent **))
{
    DIR *directory = opendir(path);
    if (!directory)
        return -1;
    /* Each name takes at least two bytes. */
    struct dirent **entries = (struct dirent **)calloc(directory->size / 2, sizeof *entries), *entry = NULL;
    int count = 0;
    while (entries && (entry = readdir(directory))) {
        if (filter && !filter(entry))
            continue;
        entries[count] = malloc(sizeof *entry);
        if (!entries[count])
            break;
        *entries[count++] = *entry;
    }
    int is_complete = entries && !entry;
    closedir(directory);
    if (!is_complete) {
        while (count)
            free(entries[--count]);
        free((void *)entries);
        return -1;
    }
    if (compare)
        qsort((void *)entries, (size_t)count, sizeof *entries, (int (*)(const void *, const void *))compare);
    *result = entries;
    return count;
}
