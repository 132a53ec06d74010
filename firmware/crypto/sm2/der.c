/* Reads and writes the elements of DER, each a tag, a length and so many bytes of content.
 *
 * A reader fetches each byte once, so what it validates is what it returns even if the input changes meanwhile.
 */
#include "der.h"

#include "../words.h"

#define LONG_FORM 0x80
#define LONGEST_LENGTH_BYTES 4

static bool read_byte(span *input, uint8_t *byte)
{
    span source;
    if (!take(input, 1, &source))
        return false;
    *byte = *(const volatile uint8_t *)source.next;
    return true;
}

static bool read_length(span *input, size_t *length)
{
    uint8_t byte;
    if (!read_byte(input, &byte))
        return false;
    *length = byte;
    if (byte < LONG_FORM)
        return true;
    size_t count = byte - LONG_FORM;
    if (count > LONGEST_LENGTH_BYTES)
        return false;
    for (*length = 0; count; count--) {
        if (!read_byte(input, &byte) || (*length == 0 && byte == 0))
            return false;
        *length = *length << 8 | byte;
    }
    return *length >= LONG_FORM;
}

bool liteseal_der_read(span *input, uint8_t tag, span *content)
{
    span rest = *input;
    uint8_t actual_tag;
    size_t length;
    if (!read_byte(&rest, &actual_tag) || actual_tag != tag || !read_length(&rest, &length) ||
        !take(&rest, length, content))
        return false;
    *input = rest;
    return true;
}

bool liteseal_der_read_number(span *input, uint8_t number[SM2_BYTES])
{
    span digits;
    uint8_t extended[1 + SM2_BYTES] = {0};
    if (!liteseal_der_read(input, INTEGER, &digits) || !digits.left || digits.left > sizeof extended)
        return false;
    const uint8_t *first = take_snapshot(extended + sizeof extended - digits.left, digits.next, digits.left);
    bool is_negative = first[0] & 0x80, is_minimal = digits.left == 1 || first[0] || first[1] & 0x80;
    if (is_negative || !is_minimal || extended[0])
        return false;
    memcpy(number, extended + 1, SM2_BYTES);
    return true;
}

uint8_t *liteseal_der_write_head(uint8_t *output, uint8_t tag, size_t length)
{
    *output++ = tag;
    int count = 1;
    if (length >= LONG_FORM) {
        while (count < LONGEST_LENGTH_BYTES && length >> 8 * count)
            count++;
        *output++ = (uint8_t)(LONG_FORM | count);
    }
    while (count--)
        *output++ = (uint8_t)(length >> 8 * count);
    return output;
}

uint8_t *liteseal_der_write(uint8_t *output, uint8_t tag, const void *content, size_t length)
{
    output = liteseal_der_write_head(output, tag, length);
    memcpy(output, content, length);
    return output + length;
}

uint8_t *liteseal_der_write_number(uint8_t *output, const uint8_t number[SM2_BYTES])
{
    size_t length = SM2_BYTES;
    for (; length > 1 && *number == 0; length--)
        number++;
    bool padded = *number & 0x80;
    output = liteseal_der_write_head(output, INTEGER, length + padded);
    if (padded)
        *output++ = 0;
    memcpy(output, number, length);
    return output + length;
}

uint8_t *liteseal_der_wrap(uint8_t tag, uint8_t *start, uint8_t *end)
{
    uint8_t head[2 + LONGEST_LENGTH_BYTES];
    size_t length = (size_t)(end - start), shift = (size_t)(liteseal_der_write_head(head, tag, length) - head);
    memmove(start + shift, start, length);
    memcpy(start, head, shift);
    return end + shift;
}
