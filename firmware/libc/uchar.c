/* <uchar.h> in the C locale, where no character needs a surrogate pair. */
#include <uchar.h>

#include "../runtime/runtime.h"

#define DEFINE_CONVERSIONS(bits)                                                                               \
    REPLACEABLE size_t mbrtoc##bits(char##bits##_t *result, const char *text, size_t size, mbstate_t *state)   \
    {                                                                                                          \
        wchar_t character;                                                                                     \
        size_t length = mbrtowc(&character, text, size, state);                                                \
        if (result && text && length <= size)                                                                  \
            *result = (char##bits##_t)character;                                                               \
        return length;                                                                                         \
    }                                                                                                          \
                                                                                                               \
    REPLACEABLE size_t c##bits##rtomb(char *text, char##bits##_t character, mbstate_t *state)                  \
    {                                                                                                          \
        return wcrtomb(text, (wchar_t)character, state);                                                       \
    }

DEFINE_CONVERSIONS(16)
DEFINE_CONVERSIONS(32)
