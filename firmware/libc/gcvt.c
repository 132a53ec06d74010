/* gcvt. That of newlib drops a digit of a negative number. */
#include <float.h>
#include <stdio.h>

#include "../runtime/runtime.h"

REPLACEABLE char *gcvt(double value, int digit_count, char *text)
{
    sprintf(text, "%.*g", digit_count < DBL_DECIMAL_DIG ? digit_count : DBL_DECIMAL_DIG, value);
    return text;
}
