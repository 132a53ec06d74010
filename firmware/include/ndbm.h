/* newlib's header needs mode_t and O_RDONLY. */
#ifndef LITESEAL_NDBM_H
#define LITESEAL_NDBM_H

#include <fcntl.h>
#include_next <ndbm.h>

#endif
