/* The functions of <err.h>, with which BSD programs print a warning or an error under their own name. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../runtime/runtime.h"

extern const char *liteseal_program_name;

static void say(const char *format, va_list arguments, const char *reason)
{
    fprintf(stderr, "%s: ", liteseal_program_name);
    if (format)
        vfprintf(stderr, format, arguments);
    fprintf(stderr, "%s%s\n", format && *reason ? ": " : "", reason);
}

#define WITH_ARGUMENTS(call)     \
    va_list arguments;           \
    va_start(arguments, format); \
    call;                        \
    va_end(arguments)

REPLACEABLE void vwarn(const char *format, va_list arguments)
{
    say(format, arguments, strerror(errno));
}

REPLACEABLE void vwarnx(const char *format, va_list arguments)
{
    say(format, arguments, "");
}

REPLACEABLE void verr(int status, const char *format, va_list arguments)
{
    vwarn(format, arguments);
    exit(status);
}

REPLACEABLE void verrx(int status, const char *format, va_list arguments)
{
    vwarnx(format, arguments);
    exit(status);
}

REPLACEABLE void warn(const char *format, ...)
{
    WITH_ARGUMENTS(vwarn(format, arguments));
}

REPLACEABLE void warnx(const char *format, ...)
{
    WITH_ARGUMENTS(vwarnx(format, arguments));
}

REPLACEABLE void err(int status, const char *format, ...)
{
    WITH_ARGUMENTS(verr(status, format, arguments));
}

REPLACEABLE void errx(int status, const char *format, ...)
{
    WITH_ARGUMENTS(verrx(status, format, arguments));
}
