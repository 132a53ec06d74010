/* Loads and stores words in byte strings of any alignment, since the CPU traps on an unaligned word.
 *
 * A caller's buffer can change at any time. Every load here is volatile, so the compiler cannot repeat it.
 */
#ifndef LITESEAL_CRYPTO_WORDS_H
#define LITESEAL_CRYPTO_WORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef uint32_t __attribute__((may_alias)) any_word;

/* Whether one access moves the little-endian word at `bytes`. The CPU traps on an unaligned one. */
ALWAYS_INLINE bool is_native_word(const void *bytes)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && (uintptr_t)bytes % sizeof(any_word) == 0;
}

ALWAYS_INLINE size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Copies from a caller's buffer, and returns `copy`. The barrier stops the compiler from reading `source` again in
 * place of `copy`, so every later use sees the same bytes. */
ALWAYS_INLINE void *take_snapshot(void *copy, const void *source, size_t length)
{
    memcpy(copy, source, length);
    __asm__ volatile("" : : "r"(copy) : "memory");
    return copy;
}

ALWAYS_INLINE uint32_t rotate_left(uint32_t word, unsigned distance)
{
    return word << distance | word >> (-distance & 31);
}

/* Here and in the store, single bytes are volatile. Otherwise gcc 12 can see that both branches move the
 * same word, and keep only the aligned one. */
ALWAYS_INLINE uint32_t load_le32(const uint8_t *bytes)
{
    if (is_native_word(bytes))
        return *(const volatile any_word *)bytes;
    const volatile uint8_t *single = bytes;
    return single[0] | single[1] << 8 | single[2] << 16 | (uint32_t)single[3] << 24;
}

ALWAYS_INLINE void store_le32(uint8_t *bytes, uint32_t word)
{
    if (is_native_word(bytes)) {
        *(any_word *)bytes = word;
        return;
    }
    volatile uint8_t *single = bytes;
    single[0] = word;
    single[1] = word >> 8;
    single[2] = word >> 16;
    single[3] = word >> 24;
}

ALWAYS_INLINE uint32_t load_be32(const volatile uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

ALWAYS_INLINE void store_be32(uint8_t *bytes, uint32_t word)
{
    bytes[0] = word >> 24;
    bytes[1] = word >> 16;
    bytes[2] = word >> 8;
    bytes[3] = word;
}

ALWAYS_INLINE uint64_t load_le64(const uint8_t *bytes)
{
    return (uint64_t)load_le32(bytes + 4) << 32 | load_le32(bytes);
}

ALWAYS_INLINE void store_le64(uint8_t *bytes, uint64_t value)
{
    store_le32(bytes, value);
    store_le32(bytes + 4, value >> 32);
}

ALWAYS_INLINE uint64_t load_be64(const uint8_t *bytes)
{
    return (uint64_t)load_be32(bytes) << 32 | load_be32(bytes + 4);
}

ALWAYS_INLINE void store_be64(uint8_t *bytes, uint64_t value)
{
    store_be32(bytes, value >> 32);
    store_be32(bytes + 4, value);
}

#endif
