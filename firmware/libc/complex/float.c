/* <complex.h> for float. */
#define REAL float
#define NAME(function) function##f
#include "template.h"
