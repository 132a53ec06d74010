// Renode's GDB server listens on every interface, and has no option against it. Preloaded into Renode,
// this keeps it on loopback: whoever reaches that server can run any command of Renode's monitor.
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

extern "C" int bind(int socket, const sockaddr *address, socklen_t size) noexcept
{
    sockaddr_in v4;
    sockaddr_in6 v6;
    if (address->sa_family == AF_INET && size >= sizeof v4) {
        std::memcpy(&v4, address, sizeof v4);
        v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        return static_cast<int>(syscall(SYS_bind, socket, &v4, sizeof v4));
    }
    if (address->sa_family == AF_INET6 && size >= sizeof v6) {
        std::memcpy(&v6, address, sizeof v6);
        v6.sin6_addr = in6addr_loopback;
        return static_cast<int>(syscall(SYS_bind, socket, &v6, sizeof v6));
    }
    return static_cast<int>(syscall(SYS_bind, socket, address, size));
}
