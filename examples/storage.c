/* Counts the device's boots in protected storage. The count survives resets and updates. */
#include <inttypes.h>
#include <psa/protected_storage.h>
#include <stdio.h>

enum { BOOT_COUNT_UID = 1 };

int main(void)
{
    uint32_t boot_count = 0;
    size_t length = 0;
    psa_status_t status = psa_ps_get(BOOT_COUNT_UID, 0, sizeof boot_count, &boot_count, &length);
    if (status == PSA_SUCCESS || status == PSA_ERROR_DOES_NOT_EXIST) {
        boot_count++;
        status = psa_ps_set(BOOT_COUNT_UID, sizeof boot_count, &boot_count, PSA_STORAGE_FLAG_NONE);
    }
    if (status != PSA_SUCCESS) {
        printf("storage error %" PRId32 "\n", status);
        return 1;
    }
    printf("boot %" PRIu32 "\n", boot_count);
    return 0;
}
