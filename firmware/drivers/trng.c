/* Reads the random number generator, for getentropy() and <liteseal/trng.h>.
 *
 * A caller must never take a predictable word for a random one. So after an alarm of the health tests, a
 * request for random bytes fails.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include <liteseal.h>
#include <liteseal/csr.h>
#include <liteseal/trng.h>

#include "../crypto/words.h"

#define GETENTROPY_LIMIT 256

static int fail(int error)
{
    errno = error;
    return -1;
}

static int present(void)
{
    return (CSR(CSR_FEATURES_PRESENT) & CSR_FEATURES_PRESENT_TRNG) != 0;
}

/* Waits for a word. Returns 0 on an alarm. */
static int take_word(uint32_t *word)
{
    for (;;) {
        /* An interrupt handler that drew between the test and the read would leave us a zero. */
        uint32_t interrupts = liteseal_interrupts_off();
        uint32_t available = CSR(CSR_TRNG_STATUS) & CSR_TRNG_STATUS_AVAILABLE;
        if (available)
            *word = CSR(CSR_TRNG_DATA);
        liteseal_interrupts_restore(interrupts);
        /* So would an alarm, which is why it is tested after the read. */
        if (CSR(CSR_TRNG_STATUS) & CSR_TRNG_STATUS_ALARM)
            return 0;
        if (available)
            return 1;
    }
}

int liteseal_random(void *buffer, size_t size)
{
    if (!present())
        return fail(ENOSYS);
    CSR(CSR_TRNG_CONTROL) = CSR_TRNG_CONTROL_ENABLE;
    for (size_t done = 0; done < size; done += sizeof(uint32_t)) {
        uint32_t word = 0;
        if (!take_word(&word)) {
            memset(buffer, 0, size);
            return fail(EIO);
        }
        if (size - done >= sizeof word)
            store_le32((uint8_t *)buffer + done, word);
        else
            memcpy((uint8_t *)buffer + done, &word, size - done);
    }
    return 0;
}

static int read_window(uint32_t words[LITESEAL_TRNG_RAW_WORDS])
{
    for (int index = 0; index < LITESEAL_TRNG_RAW_WORDS; index++) {
        while (!(CSR(CSR_TRNG_STATUS) & CSR_TRNG_STATUS_RAW_AVAILABLE))
            continue;
        words[index] = CSR(CSR_TRNG_RAW);
    }
    return 0;
}

static int holds_key_window(void)
{
    return (CSR(CSR_TRNG_STATUS) & CSR_TRNG_STATUS_KEY_WINDOW) != 0;
}

static int capture(uint32_t source, uint32_t words[LITESEAL_TRNG_RAW_WORDS])
{
    if (!present())
        return fail(ENOSYS);
    while (holds_key_window())
        (void)CSR(CSR_TRNG_RAW);
    CSR(CSR_TRNG_SOURCE) = source;
    CSR(CSR_TRNG_CONTROL) = (CSR(CSR_TRNG_CONTROL) & CSR_TRNG_CONTROL_ENABLE) | CSR_TRNG_CONTROL_CAPTURE;
    return read_window(words);
}

int liteseal_trng_capture(uint32_t words[LITESEAL_TRNG_RAW_WORDS])
{
    return capture(0, words);
}

int liteseal_trng_capture_ring(unsigned ring, uint32_t words[LITESEAL_TRNG_RAW_WORDS])
{
    return ring < LITESEAL_TRNG_RINGS ? capture(CSR_TRNG_SOURCE_SINGLE | ring, words) : fail(EINVAL);
}

int liteseal_trng_key_window(uint32_t words[LITESEAL_TRNG_RAW_WORDS])
{
    if (!present())
        return fail(ENOSYS);
    return holds_key_window() ? read_window(words) : fail(ENODATA);
}

/* Weak, since a program may have a source of its own. */
__attribute__((weak)) int getentropy(void *buffer, size_t size)
{
    return size > GETENTROPY_LIMIT ? fail(EIO) : liteseal_random(buffer, size);
}
