/* Programs written for glibc include <features.h>, which newlib calls <sys/features.h>. */
#ifndef LITESEAL_FEATURES_H
#define LITESEAL_FEATURES_H

#include <sys/features.h>

#endif
