/* <glob.h>. */
#define _GNU_SOURCE
#include <dirent.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "../runtime/runtime.h"

struct search {
    glob_t *result;
    int flags;
    int (*on_error)(const char *, int);
    char path[PATH_MAX];
};

static int append_path(glob_t *result, const char *path)
{
    size_t index = result->gl_offs + result->gl_pathc;
    char **paths = (char **)reallocarray((void *)result->gl_pathv, index + 2, sizeof *paths);
    if (!paths)
        return GLOB_NOSPACE;
    result->gl_pathv = paths;
    paths[index + 1] = NULL;
    paths[index] = strdup(path);
    if (!paths[index])
        return GLOB_NOSPACE;
    result->gl_pathc++;
    return 0;
}

static int append_if_present(struct search *search, size_t length)
{
    struct stat status;
    if (!length || lstat(search->path, &status))
        return 0;
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): expand_pattern keeps `length` below PATH_MAX. */
    if (search->flags & GLOB_MARK && search->path[length - 1] != '/' && !stat(search->path, &status) && S_ISDIR(status.st_mode))
        strlcat(search->path, "/", sizeof search->path);
    return append_path(search->result, search->path);
}

/* Appends the matches of `pattern` below the first `length` characters of the search's path. */
static int expand_pattern(struct search *search, size_t length, const char *pattern)
{
    int has_escapes = !(search->flags & GLOB_NOESCAPE);
    /* Components without wildcards are copied, so that their parent need not be readable. */
    while (*pattern && strcspn(pattern, "*?[") >= strcspn(pattern, "/")) {
        do {
            pattern += has_escapes && pattern[0] == '\\' && pattern[1];
            if (length + NAME_MAX + 3 > PATH_MAX)
                return GLOB_NOSPACE;
            search->path[length++] = *pattern++;
        } while (*pattern && pattern[-1] != '/');
    }
    search->path[length] = '\0';
    if (!*pattern)
        return append_if_present(search, length);

    const char *directory_path = !length ? "." : strndupa(search->path, length - (length > 1));
    DIR *directory = opendir(directory_path);
    if (!directory) {
        int is_error = errno != ENOTDIR && errno != ENOENT;
        return is_error && ((search->on_error && search->on_error(directory_path, errno)) || search->flags & GLOB_ERR) ? GLOB_ABORTED : 0;
    }
    const char *rest = strchrnul(pattern, '/'), *component = strndupa(pattern, (size_t)(rest - pattern));
    int error = 0;
    for (struct dirent *entry; !error && (entry = readdir(directory));)
        if (!fnmatch(component, entry->d_name, FNM_PERIOD | (has_escapes ? 0 : FNM_NOESCAPE)))
            error = expand_pattern(search, (size_t)(stpcpy(search->path + length, entry->d_name) - search->path), rest);
    closedir(directory);
    return error;
}

static int compare_paths(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

REPLACEABLE int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *result)
{
    if (!(flags & GLOB_APPEND)) {
        size_t reserved_count = flags & GLOB_DOOFFS ? result->gl_offs : 0;
        *result = (glob_t){0, (char **)calloc(reserved_count + 1, sizeof(char *)), reserved_count};
        if (!result->gl_pathv)
            return GLOB_NOSPACE;
    }
    size_t old_count = result->gl_pathc;
    struct search search = {.result = result, .flags = flags, .on_error = on_error};
    int error = expand_pattern(&search, 0, pattern);
    if (!error && result->gl_pathc == old_count)
        return flags & GLOB_NOCHECK ? append_path(result, pattern) : GLOB_NOMATCH;
    qsort((void *)(result->gl_pathv + result->gl_offs + old_count), result->gl_pathc - old_count, sizeof(char *), compare_paths);
    return error;
}

REPLACEABLE void globfree(glob_t *result)
{
    while (result->gl_pathc)
        free(result->gl_pathv[result->gl_offs + --result->gl_pathc]);
    free((void *)result->gl_pathv);
    result->gl_pathv = NULL;
}
