/* Lets printf and scanf take their arguments by position, as in %2$s, at no cost to other formats.
 *
 * newlib comes here when it meets the first `$`. It gets back the rest of the format without positions, and a
 * copy of the arguments in the order of their use. On RISC-V a va_list is only a pointer to such words.
 */
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>

#include "../runtime/runtime.h"

/* glibc's limit. */
enum { MOST_POSITIONS = 4096 };
/* What one `$` can need in the copy: a double, and the padding before it. */
enum { MOST_WORDS = 3 };

struct walk {
    const char *from;
    size_t unit; /* of a character, which may be wide */
    int scans;
    /* By position. A first walk notes the sizes, and a second copies from the places that follow from them. */
    unsigned char *words;
    const any_word **places;
    unsigned positions;
    char *format;
    any_word *copy;
};

static int peek(const char *text, size_t unit)
{
    return unit == 1 ? (unsigned char)*text : (int)*(const wchar_t *)text;
}

static int next(const struct walk *walk)
{
    return peek(walk->from, walk->unit);
}

static int next_is(const struct walk *walk, const char *set)
{
    return next(walk) > 0 && next(walk) <= CHAR_MAX && strchr(set, next(walk));
}

static int keep(struct walk *walk)
{
    int character = next(walk);
    if (character) {
        memcpy(walk->format, walk->from, walk->unit);
        walk->format += walk->unit;
        walk->from += walk->unit;
    }
    return character;
}

/* Drops a position from the format and returns it, or returns 0 if there is none. */
static unsigned take_position(struct walk *walk)
{
    const char *start = walk->from;
    unsigned position = 0;
    for (; next_is(walk, "0123456789") && position <= MOST_POSITIONS; walk->from += walk->unit)
        position = 10 * position + (unsigned)next(walk) - '0';
    if (next(walk) == '$' && position && position <= MOST_POSITIONS) {
        walk->from += walk->unit;
        return position;
    }
    walk->from = start;
    return 0;
}

/* Two words begin at a multiple of 8 bytes. */
static any_word *aligned(const any_word *place, unsigned words)
{
    return (any_word *)((uintptr_t)place + (words == 2 ? (uintptr_t)place % 8 : 0));
}

static int use(struct walk *walk, unsigned position, unsigned words)
{
    if (!position || position > walk->positions)
        return 0;
    if (walk->copy) {
        walk->copy = aligned(walk->copy, words);
        memcpy(walk->copy, walk->places[position - 1], 4 * words);
        walk->copy += words;
    } else {
        walk->words[position - 1] = (unsigned char)words;
    }
    return 1;
}

static int walk_scanned(struct walk *walk, unsigned position)
{
    int suppressed = next(walk) == '*';
    while (next_is(walk, "*0123456789mhlLjzt"))
        keep(walk);
    int kind = keep(walk);
    if (kind == '[') {
        if (next(walk) == '^')
            keep(walk);
        for (keep(walk); next(walk) && keep(walk) != ']';) {
        }
    }
    return kind != '$' && (kind == '%' || suppressed || use(walk, position, 1));
}

static int walk_printed(struct walk *walk, unsigned position)
{
    unsigned longs = 0, is_long_double = 0;
    while (next_is(walk, "-+ #'.*0123456789hlLqjzt")) {
        int character = keep(walk);
        longs += character == 'l' ? 1 : character == 'q' || character == 'j' ? 2 : 0;
        is_long_double |= character == 'L';
        if (character == '*' && !use(walk, take_position(walk), 1))
            return 0;
    }
    /* A long double is passed by reference. */
    int is_wide = next_is(walk, "aAeEfFgG") ? !is_long_double : next_is(walk, "diouxX") && longs >= 2;
    int takes_one = next_is(walk, "aAeEfFgGdiouxXDOUcCsSpn");
    return keep(walk) != '$' && (!takes_one || use(walk, position, is_wide ? 2 : 1));
}

static int walk_format(struct walk walk)
{
    while (next(&walk)) {
        if (keep(&walk) == '%' && !(walk.scans ? walk_scanned : walk_printed)(&walk, take_position(&walk)))
            return 0;
    }
    memset(walk.format, 0, walk.unit);
    return 1;
}

struct size {
    size_t bytes;
    unsigned uses, positions;
};

static struct size measure(const char *format, size_t unit)
{
    struct size size = {0, 0, 0};
    for (struct walk walk = {.from = format, .unit = unit}; next(&walk);) {
        int may_precede = next_is(&walk, "%*");
        walk.from += unit;
        unsigned position = may_precede ? take_position(&walk) : 0;
        size.uses += position != 0;
        size.positions = position > size.positions ? position : size.positions;
        size.bytes = (size_t)(walk.from - format);
    }
    size.bytes += unit;
    return size;
}

size_t __liteseal_order_room(const void *format, size_t unit)
{
    struct size size = measure(format, unit);
    return 4 * MOST_WORDS * size.uses + (sizeof(void *) + 1) * size.positions + size.bytes;
}

/* Returns the new format, which lies in `room` as do the new `arguments`, or null if the old one is not valid. */
void *__liteseal_order(const void *format, size_t unit, int scans, va_list *arguments, void *room)
{
    struct size size = measure(format, unit);
    struct walk walk = {.from = format, .unit = unit, .scans = scans, .positions = size.positions};
    walk.places = (const any_word **)((any_word *)room + MOST_WORDS * size.uses);
    walk.format = (char *)(walk.places + size.positions);
    walk.words = memset(walk.format + size.bytes, 1, size.positions);
    if (!walk_format(walk)) {
        errno = EINVAL;
        return NULL;
    }
    const any_word *place = *arguments;
    for (unsigned index = 0; index < size.positions; place += walk.words[index++])
        walk.places[index] = place = aligned(place, walk.words[index]);
    *arguments = walk.copy = room;
    walk_format(walk);
    return walk.format;
}
