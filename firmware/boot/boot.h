/* What the boot ROM shares with the firmware that updates it: the formats, the flash, and the hardware.
 *
 * Only the last part touches a register. So all the rest also compiles for a PC, where tests fuzz it.
 */
#ifndef LITESEAL_BOOT_H
#define LITESEAL_BOOT_H

#include <liteseal/sm2.h>
#include <liteseal/sm4.h>
#include <liteseal/update.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The start of an image, as manifest.py writes it. Nothing in it is true until it has been checked. */
struct __attribute__((may_alias)) manifest {
    char magic[8];
    uint32_t format, flags, version, payload_bytes, trial_ms, reserved;
    uint8_t payload_digest[SM3_DIGEST_BYTES];
    sm2_point signer;
    uint8_t wrapped_key[SM4_KEY_BYTES], key_check[SM4_KEY_BYTES];
    uint8_t signature[SM2_SIGNATURE_BYTES]; /* of all before it */
    uint8_t checksum[SM3_DIGEST_BYTES];     /* likewise */
};

enum { MANIFEST_SIGNED = 1, MANIFEST_ENCRYPTED = 2, MANIFEST_REVOKES_EARLIER_KEYS = 0x100 };
enum { MOST_TRIAL_MS = (1 << 24) - 1, MAX_TRUSTED_KEYS = 4 };

/* The open half of the owner's record, as owner.py writes it. Released programs read it up to the first key. */
struct owner {
    uint32_t flags, min_version, first_slot, slot_bytes;
    sm2_point public_keys[MAX_TRUSTED_KEYS];
    uint32_t key_count, min_key_index; /* keys before min_key_index are revoked */
    uint32_t minimum_offset, storage_offset;
};

enum { OWNER_HAS_PUBLIC_KEY = 1, OWNER_HAS_BOOT_KEY = 2, OWNER_HAS_DEVICE_SECRET = 4 };
/* Zero on a board. The simulator returns the number of resets since power-on. */
enum { RECORD_RESET_COUNT_INDEX = 255 };
enum { RECORD_BOOT_KEY_INDEX = 256, RECORD_DEVICE_SECRET_INDEX = 260, DEVICE_SECRET_BYTES = 32 };

/* A manifest passes these three in turn. The second is for a SoC with an owner's key. */
liteseal_boot_status liteseal_check_form(const struct manifest *manifest);
liteseal_boot_status liteseal_check_signature(const struct manifest *manifest, const struct owner *owner);
liteseal_boot_status liteseal_check_fields(const struct manifest *manifest, const struct owner *owner);
/* Ends `hash`, which has seen the payload. */
liteseal_boot_status liteseal_check_payload(const struct manifest *manifest, sm3_context *hash);

/* The index of the manifest's signer in `owner`, or key_count if it is not there. */
uint32_t liteseal_find_signer(const struct manifest *manifest, const struct owner *owner);

/* Raises min_version and min_key_index of `owner` to the values in flash. Fails if no chip responds. */
bool liteseal_load_minimum(struct owner *owner);
/* For the ROM: stores the minimum that `manifest` sets. It must have passed the checks against the loaded `owner`. */
bool liteseal_raise_minimum(const struct owner *owner, const struct manifest *manifest);

/* What a slot's state sector says. See slots.c. */
struct slot_state {
    bool installed, tried, confirmed;
    uint32_t generation;
};

enum slot_mark { MARK_TRIED = 16, MARK_CONFIRMED = 32 }; /* its offset in the sector */

static inline enum liteseal_slot other_slot(enum liteseal_slot slot)
{
    return slot == LITESEAL_SLOT_A ? LITESEAL_SLOT_B : LITESEAL_SLOT_A;
}

uint32_t liteseal_slot_offset(const struct owner *owner, enum liteseal_slot slot);
struct slot_state liteseal_slot_state(const struct owner *owner, enum liteseal_slot slot);
/* The slot that was installed last. */
enum liteseal_slot liteseal_newer_slot(const struct owner *owner);
bool liteseal_slot_forget(const struct owner *owner, enum liteseal_slot slot);
bool liteseal_slot_install(const struct owner *owner, enum liteseal_slot slot);
bool liteseal_slot_mark(const struct owner *owner, enum liteseal_slot slot, enum slot_mark mark);

/* Whether this program has installed an image, which the boot ROM has therefore not tried yet. */
extern bool liteseal_update_is_pending;

enum { FLASH_SECTOR_BYTES = 4096 };

/* The size that the chip reports, or 0 if none answers. It first waits for the chip to finish its work. */
uint32_t liteseal_flash_bytes(void);
void liteseal_flash_read(uint32_t offset, void *bytes, size_t length);
/* Both read back what they have done, and return whether it is right. */
bool liteseal_flash_erase(uint32_t sector_offset);
bool liteseal_flash_program(uint32_t offset, const void *bytes, size_t length);

/* The hardware, in drivers/boot.c. */

void liteseal_spi_select(void);
uint8_t liteseal_spi_exchange(uint8_t byte);
/* Lets go of the chip's input for eight clocks, after which `fetch` reads on both wires. */
void liteseal_spi_turn_around(void);
void liteseal_spi_fetch(void *aligned, size_t words);
void liteseal_spi_deselect(void);

bool liteseal_has_flash(void);
uint32_t liteseal_main_ram_bytes(void);
void liteseal_read_record(unsigned index, void *aligned, size_t bytes);
void liteseal_set_deadline(uint32_t milliseconds);

#ifdef __cplusplus
}
#endif

#endif
