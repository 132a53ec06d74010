/* A program that replaces itself. If its image carries a file `next.bin`, it installs that and starts it.
 *
 * A real one would get the file from a network or a card, and pass it on in pieces in the same way.
 */
#include <liteseal/update.h>
#include <stdio.h>

static liteseal_boot_status install(FILE *file)
{
    static char piece[512];
    liteseal_update update;
    liteseal_update_begin(&update);
    for (size_t length; (length = fread(piece, 1, sizeof piece, file));)
        liteseal_update_write(&update, piece, length);
    return liteseal_update_finish(&update);
}

int main(void)
{
    printf("version %lu%s\n", (unsigned long)liteseal_boot_version(), liteseal_on_trial() ? ", on trial" : "");
    /* This is where a program convinces itself that it works, and above all that it can be updated again. */
    liteseal_boot_status status = liteseal_confirm();

    /* Installing a failed image again would make the device reset for ever. */
    uint32_t failed_version;
    if (liteseal_get_failed_update(&failed_version)) {
        bool timed_out = liteseal_get_reset_cause() == LITESEAL_RESET_DEADLINE;
        printf("the update to version %lu %s\n", (unsigned long)failed_version, timed_out ? "timed out" : "failed");
        return status;
    }

    FILE *next = fopen("next.bin", "rb");
    if (status == LITESEAL_BOOT_OK && next && (status = install(next)) == LITESEAL_BOOT_OK) {
        fflush(stdout);
        liteseal_reboot();
    }
    if (status != LITESEAL_BOOT_OK)
        printf("%s\n", liteseal_boot_strerror(status));
    return status;
}
