/* IPv4 addresses as text. */
#ifndef LITESEAL_ARPA_INET_H
#define LITESEAL_ARPA_INET_H

#include <netinet/in.h>

__BEGIN_DECLS
int inet_aton(const char *, struct in_addr *);
in_addr_t inet_addr(const char *);
char *inet_ntoa(struct in_addr);
int inet_pton(int, const char *, void *);
const char *inet_ntop(int, const void *, char *, socklen_t);
__END_DECLS

#endif
