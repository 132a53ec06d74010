/* Host names. There is no network: these calls link, and fail with a warning. */
#ifndef LITESEAL_NETDB_H
#define LITESEAL_NETDB_H

#include <netinet/in.h>

struct hostent {
    char *h_name;
    char **h_aliases;
    int h_addrtype, h_length;
    char **h_addr_list;
};

#define h_addr h_addr_list[0]

__BEGIN_DECLS
struct hostent *gethostbyname(const char *);
struct hostent *gethostbyaddr(const void *, socklen_t, int);
__END_DECLS

#endif
