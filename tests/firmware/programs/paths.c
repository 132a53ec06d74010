/* Takes pairs of an action and a path, and prints how each went. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

static int succeeds(const char *action, const char *path)
{
    struct stat status;
    if (!strcmp(action, "stat"))
        return stat(path, &status) == 0;
    if (!strcmp(action, "remove"))
        return remove(path) == 0;
    if (!strcmp(action, "take"))
        return rename(path, "taken") == 0;
    if (!strcmp(action, "give"))
        return rename("own", path) == 0;
    if (!strcmp(action, "mkdir"))
        return mkdir(path, 0777) == 0;
    if (!strcmp(action, "chdir"))
        return chdir(path) == 0;
    if (!strcmp(action, "chmod"))
        return chmod(path, 0) == 0;
    if (!strcmp(action, "fchmod"))
        return fchmod(open(path, O_RDONLY), 0) == 0;
    if (!strcmp(action, "touch"))
        return utime(path, NULL) == 0;
    FILE *file = fopen(path, action);
    if (file && *action != 'r')
        fputs("written", file);
    return file && fclose(file) == 0;
}

int main(int argc, char **argv)
{
    for (int index = 1; index + 1 < argc; index += 2)
        puts(succeeds(argv[index], argv[index + 1]) ? "ok" : errno == EACCES ? "denied" : "failed");
    return 0;
}
