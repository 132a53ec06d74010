/* The parts of a request to the host device that are too long to inline. */
#include <string.h>

#include "runtime.h"

uint32_t liteseal_host_request(enum host_call call, const char *path, uint32_t first, uint32_t second)
{
    uint32_t interrupts = host_begin(call);
    if (path)
        host_put_bytes(path, strlen(path));
    host_put(first);
    host_put(second);
    return interrupts;
}

void liteseal_host_get_bytes(void *bytes, size_t count)
{
    unsigned char *byte = bytes, *end = byte + count;
    while (byte != end && (uintptr_t)byte % 4)
        *byte++ = (unsigned char)host_get();
    any_word *word = (any_word *)byte, *last = word + (size_t)(end - byte) / 4;
    for (; last - word >= 4; word += 4) {
        uint32_t a = host_get(), b = host_get(), c = host_get(), d = host_get();
        word[0] = a;
        word[1] = b;
        word[2] = c;
        word[3] = d;
    }
    while (word != last)
        *word++ = host_get();
    for (byte = (unsigned char *)word; byte != end;)
        *byte++ = (unsigned char)host_get();
}
