/* uname and gethostname. */
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "../runtime/runtime.h"

#define HOST_NAME "liteseal"

REPLACEABLE int uname(struct utsname *name)
{
    *name = (struct utsname){"LiteSeal", HOST_NAME, _NEWLIB_VERSION, "newlib", "riscv32"};
    return 0;
}

REPLACEABLE int gethostname(char *name, size_t capacity)
{
    return strlcpy(name, HOST_NAME, capacity) < capacity ? 0 : with_errno(-ENAMETOOLONG);
}
