/* Takes an image from `litex_term`, so that a SoC whose flash holds nothing good can be rescued.
 *
 * The protocol is that of the LiteX BIOS, in which the sender names addresses to write and to jump to. Here an
 * address is only a position in the image, and the jump only ends it. The image is checked like one from flash.
 */
#include <string.h>

#include "rom.h"

enum { ABORT, LOAD, JUMP };
enum { DONE = 'K', BAD_CRC = 'C', UNKNOWN = 'U', FAILED = 'E' };
enum { ADDRESS_BYTES = 4, CRC_POLYNOMIAL = 0x1021 };
/* Where litex_term sends a kernel unless it is told otherwise. */
#define IMAGE_ADDRESS 0x40000000u

struct frame {
    uint8_t length, crc[2], command, data[255];
};

static bool sender_answers(void)
{
    static const char offer[] = "sL5DdSMmkekro\n", answer[] = "z6IHG7cYDID6o\n";
    for (const char *next = offer; *next; next++)
        rom_send((uint8_t)*next);
    for (size_t matched = 0; answer[matched];) {
        int byte = rom_receive();
        if (byte < 0)
            return false;
        matched = byte == answer[matched] ? matched + 1 : (size_t)(byte == answer[0]);
    }
    return true;
}

/* Returns DONE, BAD_CRC, or FAILED if the sender has gone quiet. */
static int receive_frame(struct frame *frame)
{
    uint8_t *bytes = (uint8_t *)frame;
    uint16_t crc = 0;
    frame->length = 0;
    for (size_t index = 0; index < offsetof(struct frame, data) + frame->length; index++) {
        int byte = rom_receive();
        if (byte < 0)
            return FAILED;
        bytes[index] = (uint8_t)byte;
        if (index < offsetof(struct frame, command))
            continue;
        crc ^= (uint16_t)(byte << 8);
        for (int bit = 0; bit < 8; bit++)
            crc = (uint16_t)(crc << 1 ^ (crc >> 15) * CRC_POLYNOMIAL);
    }
    return crc == (frame->crc[0] << 8 | frame->crc[1]) ? DONE : BAD_CRC;
}

/* `used` is how much of main RAM has been written. */
static bool store(struct boot *boot, const struct frame *frame, uint32_t *used)
{
    const uint8_t *data = frame->data;
    const uint32_t room = sizeof boot->manifest + liteseal_main_ram_bytes();
    if (frame->length < ADDRESS_BYTES)
        return false;
    uint32_t position = ((uint32_t)data[0] << 24 | data[1] << 16 | data[2] << 8 | data[3]) - IMAGE_ADDRESS;
    if (position > room || (uint32_t)frame->length - ADDRESS_BYTES > room - position)
        return false;
    for (size_t index = ADDRESS_BYTES; index < frame->length; index++, position++) {
        if (position < sizeof boot->manifest) {
            ((uint8_t *)&boot->manifest)[position] = data[index];
            continue;
        }
        uint32_t offset = position - sizeof boot->manifest;
        boot->ram[offset] = data[index];
        if (offset >= *used)
            *used = offset + 1;
    }
    return true;
}

/* Returns whether the sender has asked for the image to be started. */
static bool receive_image(struct boot *boot, uint32_t *used)
{
    for (struct frame frame;;) {
        int reply = receive_frame(&frame);
        if (reply == FAILED)
            return false;
        if (reply == DONE && frame.command > JUMP)
            reply = UNKNOWN;
        if (reply == DONE && frame.command == LOAD && !store(boot, &frame, used))
            reply = FAILED;
        rom_send((uint8_t)reply);
        if (reply == DONE && frame.command != LOAD)
            return frame.command == JUMP;
    }
}

static liteseal_boot_status check_image(struct boot *boot, uint32_t used)
{
    liteseal_boot_status status = rom_check_manifest(boot);
    if (status)
        return status;
    /* What lies past the payload is not signed, and the program must not find it in its memory. */
    if (used != boot->manifest.payload_bytes)
        return LITESEAL_BOOT_BAD_PAYLOAD;
    sm3_context hash;
    sm3_init(&hash, sm3_fastest());
    sm3_update(&hash, boot->ram, used);
    status = liteseal_check_payload(&boot->manifest, &hash);
    return status ? status : rom_decrypt(boot);
}

bool rom_load_from_serial(struct boot *boot)
{
    uint32_t used = 0;
    memset(&boot->manifest, 0, sizeof boot->manifest);
    boot->slot = LITESEAL_SLOT_NONE;
    boot->on_trial = false;
    if (sender_answers() && receive_image(boot, &used)) {
        liteseal_boot_status status = check_image(boot, used);
        if (!status)
            return true;
        rom_refuse(boot->slot, status);
    }
    memset(boot->ram, 0, used);
    return false;
}
