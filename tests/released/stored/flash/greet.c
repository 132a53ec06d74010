#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const char *greeting = getenv("GREETING");
    write(1, greeting, strlen(greeting));
    write(1, argv[1], strlen(argv[1]));
    return argc;
}
