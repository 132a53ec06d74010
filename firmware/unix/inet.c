/* Network byte order, and IPv4 addresses as text. */
#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../runtime/runtime.h"

REPLACEABLE uint32_t htonl(uint32_t value)
{
    return htobe32(value);
}

REPLACEABLE uint32_t ntohl(uint32_t value)
{
    return be32toh(value);
}

REPLACEABLE uint16_t htons(uint16_t value)
{
    return htobe16(value);
}

REPLACEABLE uint16_t ntohs(uint16_t value)
{
    return be16toh(value);
}

/* Up to four numbers in C's notation. The last one fills all the bytes that are left. */
REPLACEABLE int inet_aton(const char *text, struct in_addr *address)
{
    uint32_t value = 0;
    for (int shift = 24; shift >= 0 && isdigit((unsigned char)*text); shift -= 8) {
        char *end;
        unsigned long long part = strtoull(text, &end, 0);
        if (*end != '.') {
            if ((*end && !isspace((unsigned char)*end)) || part >> 8 >> shift)
                return 0;
            if (address)
                address->s_addr = htobe32(value | (uint32_t)part);
            return 1;
        }
        if (part > 255)
            return 0;
        value |= (uint32_t)part << shift;
        text = end + 1;
    }
    return 0;
}

REPLACEABLE in_addr_t inet_addr(const char *text)
{
    struct in_addr address;
    return inet_aton(text, &address) ? address.s_addr : INADDR_NONE;
}

REPLACEABLE const char *inet_ntop(int family, const void *address, char *text, socklen_t room)
{
    const unsigned char *byte = address;
    if (family == AF_INET && (socklen_t)sniprintf(text, room, "%d.%d.%d.%d", byte[0], byte[1], byte[2], byte[3]) < room)
        return text;
    errno = family == AF_INET ? ENOSPC : EAFNOSUPPORT;
    return NULL;
}

REPLACEABLE char *inet_ntoa(struct in_addr address)
{
    static char text[INET_ADDRSTRLEN];
    inet_ntop(AF_INET, &address, text, sizeof text);
    return text;
}

/* Takes only what inet_ntop would write. */
REPLACEABLE int inet_pton(int family, const char *text, void *address)
{
    struct in_addr parsed;
    char again[INET_ADDRSTRLEN];
    if (family != AF_INET)
        return with_errno(-EAFNOSUPPORT);
    if (!inet_aton(text, &parsed) || strcmp(text, inet_ntop(family, &parsed, again, sizeof again)))
        return 0;
    memcpy(address, &parsed, sizeof parsed);
    return 1;
}
