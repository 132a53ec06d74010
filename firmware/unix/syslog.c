/* <syslog.h>, which writes to standard error. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "../runtime/runtime.h"

extern const char *liteseal_program_name;

static const char *log_identity;
static int log_options, log_mask = LOG_UPTO(LOG_DEBUG);

REPLACEABLE void openlog(const char *identity, int options, int facility)
{
    (void)facility;
    log_identity = identity;
    log_options = options;
}

REPLACEABLE void closelog(void)
{
    log_identity = NULL;
}

REPLACEABLE int setlogmask(int mask)
{
    int previous = log_mask;
    log_mask = mask ? mask : previous;
    return previous;
}

REPLACEABLE void vsyslog(int priority, const char *format, va_list arguments)
{
    if (!(log_mask & LOG_MASK(priority & LOG_DEBUG)))
        return;
    /* Replace each %m by the message for errno, which has no percent sign. */
    const char *error_text = strerror(errno);
    char expanded[strlen(format) * (strlen(error_text) / 2 + 1) + 1], *end = expanded;
    while (*format) {
        size_t length = format[0] == '%' && format[1] ? 2 : 1;
        end = strncmp(format, "%m", 2) ? stpncpy(end, format, length) : stpcpy(end, error_text);
        format += length;
    }
    *(end > expanded && end[-1] == '\n' ? end - 1 : end) = '\0';
    fprintf(stderr, log_options & LOG_PID ? "%s[%d]: " : "%s: ", log_identity ? log_identity : liteseal_program_name, getpid());
    vfprintf(stderr, expanded, arguments);
    fputc('\n', stderr);
}

REPLACEABLE void syslog(int priority, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsyslog(priority, format, arguments);
    va_end(arguments);
}
