/* The policy of a SoC for development: any image may run that is whole. It has no boot key. */
#include "rom.h"

liteseal_boot_status rom_check_manifest(struct boot *boot)
{
    liteseal_boot_status status = liteseal_check_form(&boot->manifest);
    return status ? status : liteseal_check_fields(&boot->manifest, &boot->owner);
}

liteseal_boot_status rom_decrypt(const struct boot *boot)
{
    return boot->manifest.flags & MANIFEST_ENCRYPTED ? LITESEAL_BOOT_NO_BOOT_KEY : LITESEAL_BOOT_OK;
}

/* Anyone can make an unsigned image with any version, so a stored minimum would protect nothing. */
void rom_prevent_rollback(const struct boot *boot)
{
    (void)boot;
}

/* Any program could obtain the keys, so a development SoC has no device secret. */
const struct handover *rom_create_handover(const struct boot *boot)
{
    (void)boot;
    return NULL;
}
