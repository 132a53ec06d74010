/* How a program talks to the host device. Both sides include this file.
 *
 * The host cannot read sealed DRAM, so everything passes through three uncached words. A request is:
 * write its number to HOST_CALL, write its arguments to HOST_DATA, read HOST_RESULT, which carries it
 * out, and read the reply from HOST_DATA. A negative result is minus an errno of newlib.
 *
 * `bytes` as an argument is an address, a length, and the aligned words that cover that range.
 * `bytes` in a reply is laid out for the address that the request named: single bytes up to a word
 * boundary, whole words, and single bytes again. Either way, a word costs one load and one store.
 */
#ifndef LITESEAL_HOST_PROTOCOL_H
#define LITESEAL_HOST_PROTOCOL_H

enum host_register { HOST_CALL = 0, HOST_RESULT = 4, HOST_DATA = 8 };

enum host_call {
    /* name          arguments                     result; reply */
    HOST_LOAD = 1, /*                              entry; for each block address, count, words; then 0 */
    HOST_START,    /*                              host_start_flags; boots, seconds since 1970 */
    HOST_ARGUMENTS, /*                             size; argc, envc, their strings as aligned bytes */
    HOST_MAIN,     /*                              0 */
    HOST_MARK,     /* number, address              0 */
    HOST_EXIT,     /* status                       the simulation ends */
    HOST_TRAP,     /* struct liteseal_trap, 0, violation address, access, cause; it ends too */
    HOST_OPEN,     /* path, host_open_flags, mode  descriptor */
    HOST_CLOSE,    /* descriptor                   0 */
    HOST_READ,     /* descriptor, address, count   count; bytes */
    HOST_WRITE,    /* descriptor, bytes            count */
    HOST_SEEK,     /* descriptor, offset, whence   position */
    HOST_FSTAT,    /* descriptor                   0; mode, size, time, inode */
    HOST_STAT,     /* path                         as HOST_FSTAT */
    HOST_LSTAT,    /* path                         as HOST_FSTAT */
    HOST_ISATTY,   /* descriptor                   0 or 1 */
    HOST_DUP,      /* descriptor, new one or -1    descriptor */
    HOST_TRUNCATE, /* descriptor, size             0 */
    HOST_RENAME,   /* path, path                   0 */
    HOST_REMOVE,   /* path                         0 */
    HOST_MKDIR,    /* path, mode                   0 */
    HOST_CHMOD,    /* path, mode                   0 */
    HOST_CHDIR,    /* path                         0 */
    HOST_GETCWD,   /* address, room                size; bytes */
    HOST_LIST,     /* path                         size; sorted names, each with its NUL, as aligned bytes */
    HOST_FCHMOD,   /* descriptor, mode             0 */
    HOST_UTIME,    /* path, read at, written at    0 */
    HOST_AVAILABLE, /* descriptor                  how many bytes HOST_READ may ask for without waiting */
    HOST_UMASK,    /* mask                         the previous mask */
    HOST_FSYNC,    /* descriptor                   0 */
    HOST_FLAGS     /* descriptor, mask, values     its host_open_flags, before those in the mask were set */
};

enum host_start_flags {
    HOST_MEMORY_IS_ZERO = 1,   /* nothing but the loader has written to main RAM */
    HOST_INSTRUCTION_CLOCK = 2 /* time derives from retired instructions, not cycles */
};

enum host_open_flags {
    HOST_FOR_READING = 1,
    HOST_FOR_WRITING = 2,
    HOST_CREATE = 4,
    HOST_EXCLUSIVE = 8,
    HOST_EMPTY = 16,
    HOST_APPEND = 32,
    HOST_CLOSE_ON_EXEC = 64,
    HOST_NO_FOLLOW = 256,
    HOST_DIRECTORY = 512,
    HOST_SYNCHRONOUS = 0x2000
};

/* Files in this folder exist only in the host's memory, for tmpfile and tmpnam. */
#define HOST_TEMPORARY_FOLDER "/.temporary"

#endif
