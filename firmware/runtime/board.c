/* Gives a program files on a board, where there is no host to keep them.
 *
 * The files that were packed into the image, and those that the program writes, lie in main RAM until the
 * next reset.
 */
#include "board.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

enum { STREAMS = 3, DESCRIPTORS = 32, UART_EVENT_RX = 2, END_OF_TEXT = 4 };

struct file {
    struct file *next;
    const char *name;
    char *content;
    size_t size;
    size_t room; /* 0 while the content is not on the heap */
};

/* Without a file, the first three are the console and the others are closed. */
static struct descriptor {
    struct file *file;
    size_t position;
    unsigned flags;
} descriptors[DESCRIPTORS];

static struct file *files;
/* It stays empty. */
static struct file null_device;
struct packed_file *liteseal_packed_files;

static const char *plain(const char *path)
{
    while (path[0] == '.' && path[1] == '/')
        path += 2;
    return path;
}

/* The link that points at the file of that name, or the null link at the end of the list. */
static struct file **find(const char *path)
{
    struct file **link = &files;
    while (*link && strcmp((*link)->name, plain(path)))
        link = &(*link)->next;
    return link;
}

static struct file *create(const char *name, char *content, size_t size)
{
    struct file *file = name ? malloc(sizeof *file) : NULL;
    if (file) {
        *file = (struct file){.next = files, .name = name, .content = content, .size = size};
        files = file;
    }
    return file;
}

static void unpack(void)
{
    struct packed_file *packed = liteseal_packed_files;
    liteseal_packed_files = NULL;
    while (packed && packed->name_bytes) {
        char *content = packed->name + packed->name_bytes;
        struct file *file = create(packed->name, content, packed->size);
        if (!strcmp(packed->name, "/dev/stdin"))
            descriptors[0] = (struct descriptor){.file = file, .flags = HOST_FOR_READING};
        packed = (struct packed_file *)(content + (packed->size + 3) / 4 * 4);
    }
}

/* The descriptor, if it is open on a file with all of `flags`. */
static struct descriptor *opened(int number, unsigned flags)
{
    unpack();
    if (number < 0 || number >= DESCRIPTORS)
        return NULL;
    struct descriptor *descriptor = &descriptors[number];
    return descriptor->file && (descriptor->flags & flags) == flags ? descriptor : NULL;
}

static int is_console(int number)
{
    return number >= 0 && number < STREAMS && !opened(number, 0);
}

int liteseal_board_open(const char *path, unsigned flags)
{
    int number = STREAMS;
    while (opened(number, 0))
        number++;
    struct file *file = strcmp(path, "/dev/null") ? *find(path) : &null_device;
    if (flags & (HOST_DIRECTORY | HOST_SYNCHRONOUS))
        return -ENOSYS;
    if (number == DESCRIPTORS)
        return -EMFILE;
    if (file && (flags & HOST_CREATE) && (flags & HOST_EXCLUSIVE))
        return -EEXIST;
    if (!file && !(flags & HOST_CREATE))
        return -ENOENT;
    if (!file && !(file = create(strdup(plain(path)), NULL, 0)))
        return -ENOSPC;
    if (flags & HOST_EMPTY)
        file->size = 0;
    descriptors[number] = (struct descriptor){.file = file, .flags = flags};
    return number;
}

int liteseal_board_close(int number)
{
    if (!is_console(number) && !opened(number, 0))
        return -EBADF;
    descriptors[number].file = NULL;
    return 0;
}

/* Reads up to the end of a line, with echo. Ctrl-D ends the input. */
REPLACEABLE int liteseal_read_terminal(char *bytes, size_t count)
{
    size_t done = 0;
    for (char byte = 0; done < count && byte != '\n';) {
        while (CSR(CSR_UART_RXEMPTY)) {
        }
        byte = (char)CSR(CSR_UART_RXTX);
        CSR(CSR_UART_EV_PENDING) = UART_EVENT_RX;
        if (byte == END_OF_TEXT)
            break;
        bytes[done++] = byte = byte == '\r' ? '\n' : byte;
        liteseal_console_write(&bytes[done - 1], 1);
    }
    return (int)done;
}

REPLACEABLE void liteseal_write_terminal(const char *bytes, size_t count)
{
    liteseal_console_write(bytes, count);
}

int liteseal_board_read(int number, char *bytes, size_t count)
{
    struct descriptor *descriptor = opened(number, HOST_FOR_READING);
    if (!descriptor)
        return is_console(number) ? liteseal_read_terminal(bytes, count) : -EBADF;
    struct file *file = descriptor->file;
    if (descriptor->position >= file->size)
        return 0;
    if (count > file->size - descriptor->position)
        count = file->size - descriptor->position;
    memcpy(bytes, file->content + descriptor->position, count);
    descriptor->position += count;
    return (int)count;
}

static int make_room(struct file *file, size_t size)
{
    if (size <= file->room || size <= file->size)
        return 1;
    size_t room = size + size / 2;
    char *content = malloc(room);
    if (!content)
        return 0;
    memcpy(content, file->content, file->size);
    if (file->room)
        free(file->content);
    file->content = content;
    file->room = room;
    return 1;
}

int liteseal_board_write(int number, const char *bytes, size_t count)
{
    if (is_console(number)) {
        liteseal_write_terminal(bytes, count);
        return (int)count;
    }
    struct descriptor *descriptor = opened(number, HOST_FOR_WRITING);
    if (!descriptor)
        return -EBADF;
    struct file *file = descriptor->file;
    if (file == &null_device)
        return (int)count;
    size_t start = descriptor->flags & HOST_APPEND ? file->size : descriptor->position;
    if (!make_room(file, start + count))
        return -ENOSPC;
    if (start > file->size)
        memset(file->content + file->size, 0, start - file->size);
    memcpy(file->content + start, bytes, count);
    descriptor->position = start + count;
    if (descriptor->position > file->size)
        file->size = descriptor->position;
    return (int)count;
}

int liteseal_board_size(int number)
{
    struct descriptor *descriptor = opened(number, 0);
    if (!descriptor)
        return is_console(number) ? -ESPIPE : -EBADF;
    return descriptor->file == &null_device ? -ENODEV : (int)descriptor->file->size;
}

int liteseal_board_seek(int number, int32_t offset, int whence)
{
    int size = liteseal_board_size(number);
    if (size < 0)
        return size == -ENODEV ? 0 : size;
    size_t *position = &descriptors[number].position;
    int64_t target = (int64_t)offset + (whence == SEEK_END ? size : whence == SEEK_CUR ? (int)*position : 0);
    if (target < 0 || target > INT32_MAX)
        return -EINVAL;
    *position = (size_t)target;
    return (int)target;
}

/* The memory stays taken, since a descriptor may still be open on the file. */
int liteseal_board_remove(const char *path)
{
    unpack();
    struct file **link = find(path);
    if (!*link)
        return -ENOENT;
    *link = (*link)->next;
    return 0;
}

int liteseal_board_rename(const char *from, const char *to)
{
    unpack();
    struct file *file = *find(from);
    if (!file)
        return -ENOENT;
    char *name = strdup(plain(to));
    if (!name)
        return -ENOSPC;
    if (*find(to) != file)
        liteseal_board_remove(to);
    file->name = name;
    return 0;
}
