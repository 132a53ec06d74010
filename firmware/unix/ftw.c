/* <ftw.h>. There is one file system, and no directory stays open, so FTW_MOUNT and the descriptor limit always hold. */
#define _GNU_SOURCE
#include <dirent.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#include "../runtime/runtime.h"

struct traversal {
    int (*ftw_callback)(const char *, const struct stat *, int);
    int (*nftw_callback)(const char *, const struct stat *, int, struct FTW *);
    int flags;
};

/* The directories above the current one, to detect a cycle of symbolic links. */
struct ancestor {
    const struct ancestor *parent;
    ino_t inode;
};

static int report_file(const struct traversal *traversal, const char *path, const struct stat *status, int type, struct FTW position)
{
    if (traversal->nftw_callback)
        return traversal->nftw_callback(path, status, type, &position);
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): POSIX requires a callback. */
    return traversal->ftw_callback(path, status, type == FTW_SLN ? FTW_NS : type);
}

static int visit_path(const struct traversal *traversal, const char *path, struct FTW position, const struct ancestor *parent)
{
    struct stat status = {0};
    if ((traversal->flags & FTW_PHYS ? lstat : stat)(path, &status)) {
        int is_dangling_link = !lstat(path, &status);
        return is_dangling_link || parent ? report_file(traversal, path, &status, is_dangling_link ? FTW_SLN : FTW_NS, position) : -1;
    }
    if (!S_ISDIR(status.st_mode))
        return report_file(traversal, path, &status, S_ISLNK(status.st_mode) ? FTW_SL : FTW_F, position);
    for (const struct ancestor *ancestor = parent; ancestor; ancestor = ancestor->parent)
        if (ancestor->inode == status.st_ino)
            return 0;
    DIR *directory = opendir(path);
    if (!directory)
        return report_file(traversal, path, &status, FTW_DNR, position);

    int result = traversal->flags & FTW_DEPTH ? 0 : report_file(traversal, path, &status, FTW_D, position);
    char child[strlen(path) + 1 + sizeof((struct dirent *)NULL)->d_name], *name = stpcpy(child, path);
    if (name[-1] != '/')
        *name++ = '/';
    for (struct dirent *entry; !result && (entry = readdir(directory));) {
        strlcpy(name, entry->d_name, sizeof entry->d_name);
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            result = visit_path(traversal, child, (struct FTW){(int)(name - child), position.level + 1},
                                &(struct ancestor){parent, status.st_ino});
    }
    closedir(directory);
    return !result && traversal->flags & FTW_DEPTH ? report_file(traversal, path, &status, FTW_DP, position) : result;
}

static int traverse_tree(const struct traversal *traversal, const char *root)
{
    size_t length = strlen(root);
    while (length > 1 && root[length - 1] == '/')
        length--;
    const char *path = strndupa(root, length), *slash = strrchr(path, '/');
    return visit_path(traversal, path, (struct FTW){slash ? (int)(slash + 1 - path) : 0, 0}, NULL);
}

REPLACEABLE int ftw(const char *root, int (*callback)(const char *, const struct stat *, int), int descriptor_limit)
{
    (void)descriptor_limit;
    return traverse_tree(&(struct traversal){.ftw_callback = callback}, root);
}

REPLACEABLE int nftw(const char *root, int (*callback)(const char *, const struct stat *, int, struct FTW *),
                     int descriptor_limit, int flags)
{
    (void)descriptor_limit;
    if (flags & FTW_CHDIR)
        return with_errno(-EINVAL);
    return traverse_tree(&(struct traversal){.nftw_callback = callback, .flags = flags}, root);
}
