/* The boot ROM of a SoC with flash.
 *
 * slots.c and serial.c bring an image into memory, and signed.c or open.c says whether it may run. These touch no
 * register. main.c or bios.c calls them, and machine.c and entry.S start the program.
 */
#ifndef LITESEAL_ROM_H
#define LITESEAL_ROM_H

#include "../boot/boot.h"
#include "../boot/handover.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One attempt to boot. It lies on the stack, in SRAM. */
struct boot {
    struct owner owner;
    uint8_t *ram;
    /* Of the image that was accepted. */
    struct manifest manifest;
    enum liteseal_slot slot;
    bool on_trial;
};

/* Each returns whether main RAM now holds a program that may run. If not, it holds nothing of any image. */
bool rom_load_from_flash(struct boot *boot);
bool rom_load_from_serial(struct boot *boot);

/* Whether the manifest may be believed, and then the step from a verified payload to a program. */
liteseal_boot_status rom_check_manifest(struct boot *boot);
liteseal_boot_status rom_decrypt(const struct boot *boot);
/* Called for a confirmed image that is about to start, so that no older one can follow it. */
void rom_prevent_rollback(const struct boot *boot);

/* The keys for the accepted image, or NULL if the device has no secret. */
const struct handover *rom_create_handover(const struct boot *boot);
/* Writes a TBSCertificate to `output`, and then completes it in place. Both return the length so far. */
size_t rom_write_certificate_body(uint8_t *output, const struct manifest *manifest, const sm2_point *issuer_key,
                                  const sm2_point *subject_key);
size_t rom_finish_certificate(uint8_t *body, size_t body_length, const uint8_t signature[SM2_SIGNATURE_BYTES]);

/* The machine. */

void rom_send(uint8_t byte);
/* The next byte from the serial port, or -1 after a second without one. */
int rom_receive(void);
void rom_run(const struct boot *boot) __attribute__((noreturn));

static inline void rom_say(const char *text)
{
    for (; *text; text++) {
        if (*text == '\n')
            rom_send('\r');
        rom_send((uint8_t)*text);
    }
}

static inline const char *rom_source_name(enum liteseal_slot slot)
{
    return slot == LITESEAL_SLOT_A ? "slot A" : slot == LITESEAL_SLOT_B ? "slot B" : "the serial port";
}

static inline void rom_refuse(enum liteseal_slot slot, liteseal_boot_status reason)
{
    rom_say("boot: ");
    rom_say(rom_source_name(slot));
    rom_say(" refused: ");
    rom_say(liteseal_boot_strerror(reason));
    rom_say("\n");
}

#ifdef __cplusplus
}
#endif

#endif
