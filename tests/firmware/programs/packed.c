/* Uses its arguments, its input and files, and needs its zeroed variables to be zero. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char text[4096];

static void show(const char *path)
{
    FILE *file = fopen(path, "r");
    size_t count = file ? fread(text, 1, sizeof text, file) : 0;
    printf("%s: %.*s\n", path, (int)count, text);
}

int main(int argc, char **argv)
{
    int dirty = 0;
    for (size_t index = 0; index < sizeof text; index++)
        dirty |= text[index];
    printf("%d arguments, dirty %d, input %s", argc, dirty, fgets(text, sizeof text, stdin));
    printf("%s, [%s]\n", getenv("MODE"), getenv("EMPTY"));
    show(argv[1]);

    FILE *file = fopen(argv[1], "a");
    fputs(" and more", file);
    fclose(file);
    rename(argv[1], "moved");
    file = fopen("./moved", "r+");
    fseek(file, -4, SEEK_END);
    fputs("less", file);
    fclose(file);
    show(argv[1]);
    show("moved");

    struct stat status;
    FILE *null_device = fopen("/dev/null", "w+");
    fputs("discarded", null_device);
    rewind(null_device);
    printf("null %d %d\n", getc(null_device), !stat("/dev/null", &status) && S_ISCHR(status.st_mode));
    printf("fsync %d\n", fsync(fileno(fopen("moved", "a"))));
    stat("moved", &status);
    printf("%ld bytes, removed %d", (long)status.st_size, remove("moved"));
    return 42;
}
