/* <complex.h> for double. */
#define REAL double
#define NAME(function) function
#include "template.h"
