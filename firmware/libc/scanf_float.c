/* The floating-point conversions of scanf and wscanf: decimal and hexadecimal numbers of any length, infinity
 * and NaN. As with glibc, an exponent without digits is consumed and ignored. */
#include <reent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "newlib/liteseal_hooks.h"

/* What has been read. In the states from INTEGER on, that is a complete number. */
enum state {
    REJECTED, START, SIGNED, LONE_POINT, HEX_PREFIX, WORD, NAN_PAYLOAD,
    INTEGER, ZERO, FRACTION, EXPONENT_START, EXPONENT, WORD_END, NAN_OPEN,
};

enum { STACK_BUFFER_BYTES = 64 };

struct token {
    enum state state;
    int is_hex;
    const char *expected; /* the remaining letters of "infinity" or "nan" */
    char *text;
    size_t length, capacity;
    char stack_buffer[STACK_BUFFER_BYTES];
};

static enum state __attribute__((noinline, optimize("Os"))) get_next_state(struct token *token, unsigned character)
{
    enum state state = token->state;
    unsigned letter = character | 0x20;
    int is_digit = character - '0' < 10, is_sign = character == '+' || character == '-';
    if (state == WORD || state == WORD_END) {
        if (letter != (unsigned)*token->expected)
            return REJECTED;
        token->expected++;
        return *token->expected == '(' ? NAN_OPEN : letter == 'f' || letter == 'y' ? WORD_END : WORD;
    }
    if (state == NAN_OPEN)
        return character == '(' ? NAN_PAYLOAD : REJECTED;
    if (state == NAN_PAYLOAD) {
        token->expected = "";
        return character == ')' ? WORD_END : is_digit || letter - 'a' < 26 || character == '_' ? state : REJECTED;
    }
    if (state >= EXPONENT_START)
        return is_digit || (is_sign && state == EXPONENT_START) ? EXPONENT : REJECTED;
    int has_point = state == LONE_POINT || state == FRACTION;
    if (is_digit || (token->is_hex && letter - 'a' < 6))
        return has_point ? FRACTION : state <= SIGNED && character == '0' ? ZERO : INTEGER;
    if (character == '.')
        return has_point ? REJECTED : state >= INTEGER ? FRACTION : LONE_POINT;
    if (state == ZERO && letter == 'x') {
        token->is_hex = 1;
        return HEX_PREFIX;
    }
    if (state >= INTEGER)
        return letter == (token->is_hex ? 'p' : 'e') ? EXPONENT_START : REJECTED;
    if (state <= SIGNED && (letter == 'i' || letter == 'n')) {
        token->expected = letter == 'i' ? "nfinity" : "an(";
        return WORD;
    }
    return state == START && is_sign ? SIGNED : REJECTED;
}

static int __attribute__((noinline, cold)) grow_buffer(struct token *token)
{
    char *text = malloc(token->capacity *= 2);
    if (text)
        memcpy(text, token->text, token->length);
    if (token->text != token->stack_buffer)
        free(token->text);
    token->text = text;
    return text != NULL;
}

/* Appends `character` to `token` if it continues the number, and returns whether it does. */
static inline int accept_character(struct token *token, unsigned character)
{
    enum state state = character <= ' ' || character == ',' ? REJECTED : get_next_state(token, character);
    if (state == REJECTED)
        return 0;
    token->state = state;
    token->text[token->length++] = (char)character;
    return token->length < token->capacity || grow_buffer(token);
}

static inline __attribute__((always_inline)) void start_token(struct token *token)
{
    token->state = START;
    token->is_hex = 0;
    token->text = token->stack_buffer;
    token->length = 0;
    token->capacity = sizeof token->stack_buffer;
}

/* Converts `token` into `result`, unless that is null. Returns its length, or -1 if it is not a number. */
static int finish_token(struct token *token, void *result, size_t result_size)
{
    char *text = token->text;
    int is_valid = text && token->state >= INTEGER;
    if (is_valid && result) {
        text[token->length] = '\0';
        if (result_size == sizeof(double))
            *(double *)result = strtod(text, NULL);
        else if (result_size == sizeof(float))
            *(float *)result = __liteseal_narrow(text, strtod(text, NULL));
        else
            *(long double *)result = strtold(text, NULL);
    }
    if (text != token->stack_buffer)
        free(text);
    return is_valid ? (int)token->length : -1;
}

/* Fast path: accepts a minus sign, digits and a point straight from the buffer of `file`, up to `limit` of them. */
static inline __attribute__((always_inline)) void accept_plain_prefix(struct token *token, FILE *file, size_t limit)
{
    const unsigned char *next = file->_p, *end = next + limit;
    char *text = token->stack_buffer;
    enum state state = INTEGER;
    if (next < end && *next == '-')
        *text++ = (char)*next++;
    if (next + 1 >= end || (unsigned)*next - '0' >= 10 || (next[1] | 0x20) == 'x')
        return;
    for (; next < end; *text++ = (char)*next++) {
        if ((unsigned)*next - '0' < 10)
            continue;
        if (*next != '.' || state == FRACTION)
            break;
        state = FRACTION;
    }
    token->state = state;
    token->length = (size_t)(next - file->_p);
    file->_r -= (int)token->length;
    file->_p += token->length;
}

int __liteseal_scan_float(FILE *file, size_t width, void *result, size_t result_size,
                          int (*refill)(struct _reent *, FILE *))
{
    struct token token;
    start_token(&token);
    /* At least one character of the buffer and of the field is left for the loop. */
    size_t limit = (size_t)(file->_r < STACK_BUFFER_BYTES ? file->_r : STACK_BUFFER_BYTES) - 1;
    accept_plain_prefix(&token, file, width - 1 < limit ? width - 1 : limit);
    while (accept_character(&token, *file->_p)) {
        file->_p++;
        file->_r--;
        if (token.length == width || (file->_r <= 0 && refill(_REENT, file)))
            break;
    }
    return finish_token(&token, result, result_size);
}

int __liteseal_scan_wide_float(FILE *file, size_t width, void *result, size_t result_size,
                               wint_t (*get)(struct _reent *, FILE *), wint_t (*unget)(struct _reent *, wint_t, FILE *))
{
    struct token token;
    start_token(&token);
    do {
        wint_t character = get(_REENT, file);
        if (!accept_character(&token, character)) {
            unget(_REENT, character, file);
            break;
        }
    } while (token.length != width);
    return finish_token(&token, result, result_size);
}

/* Whether `character` is in the list of a wide %[ conversion, which runs from `start` to `end`. */
int __liteseal_is_in_scanset(const wchar_t *start, const wchar_t *end, wchar_t character)
{
    for (const wchar_t *next = start; next < end; next++) {
        int is_range = *next == L'-' && next > start && next + 1 < end && next[-1] <= next[1];
        if (is_range ? next[-1] <= character && character <= next[1] : *next == character)
            return 1;
    }
    return 0;
}
