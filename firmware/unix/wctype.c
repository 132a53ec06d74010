/* newlib 3.3's towctrans_l, and so towupper and towlower, call these even when it is built without them.
 * They convert from and to Japanese encodings, and leave a character of any other locale as it is. */
#include <wchar.h>

#include "../runtime/runtime.h"

REPLACEABLE wint_t _jp2uc_l(wint_t character, void *locale)
{
    (void)locale;
    return character;
}

REPLACEABLE wint_t _uc2jp_l(wint_t character, void *locale) __attribute__((alias("_jp2uc_l")));
