/* Installs an update that `liteseal send` transmits over the serial port, and starts it.
 *
 * docs/hardware/serial-updates.md defines the protocol. The image's signature protects the update: the CRC only
 * detects transmission errors.
 */
#include <inttypes.h>
#include <liteseal/update.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

enum { MAX_CHUNK_BYTES = 1024, BYTE_TIMEOUT_DECISECONDS = 2 };

#define FRAME_MAGIC 0x3155534cU /* "LSU1" */
#define CRC32_POLYNOMIAL 0xedb88320U

struct frame {
    uint32_t offset, length;
    uint8_t chunk[MAX_CHUNK_BYTES];
    uint32_t crc;
};

static bool enter_raw_mode(void)
{
    struct termios mode;
    if (tcgetattr(STDIN_FILENO, &mode) != 0) {
        return false;
    }
    cfmakeraw(&mode);
    mode.c_cc[VMIN] = 0;
    mode.c_cc[VTIME] = BYTE_TIMEOUT_DECISECONDS;
    return tcsetattr(STDIN_FILENO, TCSADRAIN, &mode) == 0;
}

/* Fails if the sender pauses for longer than the timeout. */
static bool read_exactly(void *buffer, size_t length)
{
    for (size_t offset = 0; offset < length;) {
        const ssize_t count = read(STDIN_FILENO, (uint8_t *)buffer + offset, length - offset);
        if (count <= 0) {
            return false;
        }
        offset += (size_t)count;
    }
    return true;
}

static uint32_t compute_crc32(const void *bytes, size_t length)
{
    uint32_t crc = UINT32_MAX;
    for (size_t index = 0; index < length; index++) {
        crc ^= ((const uint8_t *)bytes)[index];
        for (int bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? CRC32_POLYNOMIAL : 0);
        }
    }
    return ~crc;
}

/* Fails on a truncated or corrupt frame, which the sender retransmits when it gets no response. */
static bool receive_frame(struct frame *frame)
{
    const size_t header_bytes = offsetof(struct frame, chunk);
    for (uint32_t window = 0; window != FRAME_MAGIC;) {
        uint8_t byte = 0;
        if (!read_exactly(&byte, 1)) {
            return false;
        }
        window = window >> 8 | (uint32_t)byte << 24;
    }
    return read_exactly(frame, header_bytes) && frame->length <= MAX_CHUNK_BYTES &&
           read_exactly(frame->chunk, frame->length) && read_exactly(&frame->crc, sizeof frame->crc) &&
           frame->crc == compute_crc32(frame, header_bytes + frame->length);
}

/* Returns once an image is installed. */
static void receive_update(void)
{
    static struct frame frame;
    liteseal_update update = {.status = LITESEAL_BOOT_NOT_BEGUN};
    uint32_t next_offset = 0;
    for (;;) {
        fflush(stdout);
        if (!receive_frame(&frame)) {
            continue;
        }
        liteseal_boot_status status = update.status;
        bool is_finished = false;
        if (frame.offset == 0 && frame.length == 0) {
            status = liteseal_update_begin(&update);
            next_offset = 0;
        } else if (frame.offset != next_offset) {
            /* A retransmission: its chunk has been written, but the response was late or lost. */
        } else if (frame.length) {
            status = liteseal_update_write(&update, frame.chunk, frame.length);
            next_offset += frame.length;
        } else {
            status = liteseal_update_finish(&update);
            is_finished = true;
        }
        printf("update %08" PRIx32 ": ", frame.crc);
        if (status != LITESEAL_BOOT_OK) {
            printf("error %s\r\n", liteseal_boot_strerror(status));
        } else if (is_finished) {
            printf("installed\r\n");
            return;
        } else {
            printf("next %" PRIu32 "\r\n", next_offset);
        }
    }
}

int main(void)
{
    printf("version %" PRIu32 "%s\n", liteseal_boot_version(), liteseal_on_trial() ? ", on trial" : "");
    fflush(stdout);
    if (!enter_raw_mode()) {
        perror("the console is not a UART");
        return 1;
    }
    /* If this fails, liteseal_update_begin reports that the image is unconfirmed. */
    liteseal_confirm();
    receive_update();
    fflush(stdout);
    liteseal_reboot();
}
