/* What stands in for the host device on a board: the UART, and files in main RAM. */
#ifndef LITESEAL_BOARD_H
#define LITESEAL_BOARD_H

#include <stddef.h>
#include <stdint.h>

/* What firmware/toolchain/image.py packs after a program. Each part is padded to whole words. */
struct pack {
    uint32_t argc, text_bytes;
    char text[]; /* the arguments and the environment; then the files, up to one without a name */
};

struct packed_file {
    uint32_t name_bytes, size;
    char name[]; /* then the content */
};

extern struct packed_file *liteseal_packed_files;

/* Each returns what the host would. */
int liteseal_board_open(const char *path, unsigned flags);
int liteseal_board_close(int descriptor);
int liteseal_board_read(int descriptor, char *bytes, size_t count);
int liteseal_board_write(int descriptor, const char *bytes, size_t count);
int liteseal_board_seek(int descriptor, int32_t offset, int whence);
int liteseal_board_remove(const char *path);
int liteseal_board_rename(const char *from, const char *to);

/* The UART console, in a fixed mode unless the program links unix/termios.c. */
int liteseal_read_terminal(char *bytes, size_t count);
void liteseal_write_terminal(const char *bytes, size_t count);

/* The size of a file, -ESPIPE for the console, or -ENODEV for /dev/null. */
int liteseal_board_size(int descriptor);

#endif
