/* newlib's header needs off_t. */
#ifndef LITESEAL_REGEX_H
#define LITESEAL_REGEX_H

#include <sys/types.h>
#include_next <regex.h>

#endif
