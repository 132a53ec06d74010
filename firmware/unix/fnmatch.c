/* <fnmatch.h> in the C locale. newlib's version has no character classes. */
#define _GNU_SOURCE
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <wctype.h>

#include "../runtime/runtime.h"

static int fold_case(char character, int flags)
{
    return flags & FNM_CASEFOLD ? tolower((unsigned char)character) : (unsigned char)character;
}

/* Reads one character of a bracket expression, which may be escaped or written as [.c.] or [=c=]. */
static int parse_bracket_character(const char **pattern, int flags)
{
    const char *next = *pattern;
    int is_symbol = next[0] == '[' && (next[1] == '.' || next[1] == '=') && next[2] && next[3] == next[1] && next[4] == ']';
    int is_escaped = next[0] == '\\' && next[1] && !(flags & FNM_NOESCAPE);
    *pattern += is_symbol ? 5 : 1 + is_escaped;
    return fold_case(next[is_symbol ? 2 : is_escaped], flags);
}

/* Returns the end of the bracket expression whose list starts at `pattern`, or null if it has no end.
 * Sets `is_match` to whether it matches `character`. */
static const char *match_bracket(const char *pattern, char character, int flags, int *is_match)
{
    int is_negated = *pattern == '!' || *pattern == '^', is_listed = 0, folded = fold_case(character, flags);
    pattern += is_negated;
    for (const char *first = pattern; *pattern != ']' || pattern == first;) {
        if (!*pattern)
            return NULL;
        size_t length = strncmp(pattern, "[:", 2) != 0 ? 0 : strspn(pattern + 2, "abcdefghijklmnopqrstuvwxyz");
        if (length && !strncmp(pattern + 2 + length, ":]", 2)) {
            wctype_t class = wctype(strndupa(pattern + 2, length));
            is_listed |= class && iswctype((unsigned char)character, class);
            pattern += length + 4;
            continue;
        }
        int low = parse_bracket_character(&pattern, flags), high = low;
        if (pattern[0] == '-' && pattern[1] && pattern[1] != ']') {
            pattern++;
            high = parse_bracket_character(&pattern, flags);
        }
        is_listed |= low <= folded && folded <= high;
    }
    *is_match = is_listed != is_negated;
    return pattern + 1;
}

/* Returns what follows the first element of `pattern`, unless that is a star, if it matches `character`, or null. */
static const char *match_element(const char *pattern, char character, int flags, int needs_literal)
{
    int is_match;
    const char *end = *pattern == '[' ? match_bracket(pattern + 1, character, flags, &is_match) : NULL;
    if (end)
        return is_match && !needs_literal ? end : NULL;
    if (*pattern == '?')
        return needs_literal ? NULL : pattern + 1;
    pattern += *pattern == '\\' && !(flags & FNM_NOESCAPE);
    return fold_case(*pattern, flags) == fold_case(character, flags) ? pattern + 1 : NULL;
}

REPLACEABLE int fnmatch(const char *pattern, const char *string, int flags)
{
    /* After a mismatch, the latest star takes one more character. */
    const char *text = string, *after_star = NULL, *star_end = NULL;
    for (;;) {
        int starts_name = text == string || (flags & FNM_PATHNAME && text[-1] == '/');
        int is_leading_period = flags & FNM_PERIOD && *text == '.' && starts_name;
        int is_separator = flags & FNM_PATHNAME && *text == '/';
        const char *next = *text ? match_element(pattern, *text, flags, is_leading_period || is_separator) : NULL;
        if (*pattern == '*') {
            if (is_leading_period)
                return FNM_NOMATCH;
            after_star = ++pattern;
            star_end = text;
        } else if (!*pattern && (!*text || (flags & FNM_LEADING_DIR && *text == '/'))) {
            return 0;
        } else if (next) {
            pattern = next;
            text++;
        } else if (after_star && *star_end && !(flags & FNM_PATHNAME && *star_end == '/')) {
            pattern = after_star;
            text = ++star_end;
        } else {
            return FNM_NOMATCH;
        }
    }
}
