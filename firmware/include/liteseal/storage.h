/* Additions to <psa/protected_storage.h>. docs/hardware/storage.md describes them. */
#ifndef LITESEAL_STORAGE_H
#define LITESEAL_STORAGE_H

#include <psa/protected_storage.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A record uses its length plus this many bytes of the capacity. */
#define LITESEAL_STORAGE_RECORD_OVERHEAD 104

psa_status_t liteseal_get_storage_usage(size_t *used_bytes, size_t *capacity_bytes);

/* Deletes all records, including write-once records and those of a corrupt store or of another device. */
psa_status_t liteseal_erase_storage(void);

#ifdef __cplusplus
}
#endif

#endif
