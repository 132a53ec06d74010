/* Prints its standard input, and then the file that its argument names. */
#include <fcntl.h>
#include <unistd.h>

static void show(int descriptor)
{
    char text[32];
    write(1, text, read(descriptor, text, sizeof text));
}

int main(int argc, char **argv)
{
    show(0);
    show(open(argv[argc - 1], O_RDONLY));
    return 3;
}
