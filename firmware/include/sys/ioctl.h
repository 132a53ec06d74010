/* Device control. It links, and fails with a warning. */
#ifndef LITESEAL_SYS_IOCTL_H
#define LITESEAL_SYS_IOCTL_H

#include <sys/cdefs.h>

struct winsize {
    unsigned short ws_row, ws_col, ws_xpixel, ws_ypixel;
};

#define TIOCGWINSZ 0x5413
#define FIONREAD 0x541b
#define FIONBIO 0x5421

__BEGIN_DECLS
int ioctl(int, unsigned long, ...);
__END_DECLS

#endif
