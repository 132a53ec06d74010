/* Lets a program that was booted from flash replace itself. docs/hardware/updates.md describes it.
 *
 * The flash has two slots. An update goes into the one that is not running, and counts only once it is whole.
 * The boot ROM then starts it once, on trial. Unless it confirms itself, the old image starts again.
 */
#ifndef LITESEAL_UPDATE_H
#define LITESEAL_UPDATE_H

#include <liteseal/sm3.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LITESEAL_MANIFEST_BYTES 256

typedef enum {
    LITESEAL_BOOT_OK,
    /* What is wrong with an image. The boot ROM gives the same reasons. */
    LITESEAL_BOOT_NOT_AN_IMAGE,
    LITESEAL_BOOT_UNKNOWN_FORMAT,
    LITESEAL_BOOT_BAD_MANIFEST,
    LITESEAL_BOOT_UNSIGNED,
    LITESEAL_BOOT_OTHER_KEY,
    LITESEAL_BOOT_BAD_SIGNATURE,
    LITESEAL_BOOT_TOO_OLD,
    LITESEAL_BOOT_TOO_LARGE,
    LITESEAL_BOOT_BAD_PAYLOAD,
    LITESEAL_BOOT_NO_BOOT_KEY,
    LITESEAL_BOOT_OTHER_BOOT_KEY,
    /* What else can go wrong. */
    LITESEAL_BOOT_NO_FLASH,
    LITESEAL_BOOT_FLASH_FAILED,
    LITESEAL_BOOT_UNCONFIRMED,
    LITESEAL_BOOT_NOT_BEGUN,
    /* The image's signer is trusted by the owner's record, but a confirmed image has revoked it. */
    LITESEAL_BOOT_REVOKED_KEY,
} liteseal_boot_status;

/* A sentence for people, without a full stop. */
const char *liteseal_boot_strerror(liteseal_boot_status status);

enum liteseal_slot { LITESEAL_SLOT_NONE, LITESEAL_SLOT_A, LITESEAL_SLOT_B };

/* Where the running program came from, and its version. Without flash boot, both are 0. */
enum liteseal_slot liteseal_boot_slot(void);
uint32_t liteseal_boot_version(void);
/* The SM3 digest of its payload, as `liteseal image --inspect` shows it. Without flash boot, zeros. */
void liteseal_get_boot_digest(uint8_t digest[SM3_DIGEST_BYTES]);
/* The lowest version that the boot ROM accepts. */
liteseal_boot_status liteseal_get_min_version(uint32_t *version);

/* Whether the running image has yet to confirm itself. */
bool liteseal_on_trial(void);
/* Makes the running image the one that stays, and cancels its deadline. It may be called at every start. */
liteseal_boot_status liteseal_confirm(void);

/* Whether the boot ROM fell back from the image that was installed last, because it failed its trial or was rejected.
 * If so, stores the version that its unverified manifest states in `*version`, unless that is null. */
bool liteseal_get_failed_update(uint32_t *version);

enum liteseal_reset_cause {
    LITESEAL_RESET_POWER_ON, /* also on a SoC without flash boot, which has no record */
    LITESEAL_RESET_EXTERNAL,
    LITESEAL_RESET_SOFTWARE, /* liteseal_reboot */
    LITESEAL_RESET_DEADLINE, /* an image did not confirm itself in time */
};

enum liteseal_reset_cause liteseal_get_reset_cause(void);
/* Whether a violation preceded the last reset. If so, fills `record`, of <liteseal.h>, unless that is null. */
struct liteseal_violation;
bool liteseal_get_reset_violation(struct liteseal_violation *record);

/* Resets the whole SoC. It does not flush stdio. A violation handler may call it. */
void liteseal_reboot(void) __attribute__((noreturn));

/* An update under way. An error sticks to it, so it is enough to check the result of finish. */
typedef struct {
    liteseal_boot_status status;
    enum liteseal_slot slot;
    uint32_t received;
    uint32_t manifest[LITESEAL_MANIFEST_BYTES / 4];
} liteseal_update;

/* Fails while the running image is on trial, since the other slot is then the way back. */
liteseal_boot_status liteseal_update_begin(liteseal_update *update);
/* Takes the file that `liteseal image` wrote, in order, in pieces of any size. The flash is not touched until
 * the manifest has passed the checks of the boot ROM, and is no older than the running image. */
liteseal_boot_status liteseal_update_write(liteseal_update *update, const void *bytes, size_t length);
/* Reads the slot back. If it is right, the next reset starts it. */
liteseal_boot_status liteseal_update_finish(liteseal_update *update);

#ifdef __cplusplus
}
#endif

#endif
