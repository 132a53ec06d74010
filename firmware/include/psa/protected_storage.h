/* Encrypted and authenticated records in flash: the Protected Storage calls of the PSA Certified Secure Storage
 * API 1.0. docs/hardware/storage.md lists the statuses.
 *
 * After a power failure during a call, the record has its old value or its new one.
 */
#ifndef PSA_PROTECTED_STORAGE_H
#define PSA_PROTECTED_STORAGE_H

#include <psa/error.h>
#include <psa/storage_common.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PSA_PS_API_VERSION_MAJOR 1
#define PSA_PS_API_VERSION_MINOR 0

/* Creates or replaces the record `uid`. `data` may be NULL if `data_length` is 0. */
psa_status_t psa_ps_set(psa_storage_uid_t uid, size_t data_length, const void *data,
                        psa_storage_create_flags_t create_flags);

/* Copies up to `data_size` bytes of the record, from `data_offset`, to `data`, and their count to `data_length`.
 * Other bytes of `data`, and all of them after an error, are not modified. */
psa_status_t psa_ps_get(psa_storage_uid_t uid, size_t data_offset, size_t data_size, void *data,
                        size_t *data_length);

psa_status_t psa_ps_get_info(psa_storage_uid_t uid, struct psa_storage_info_t *info);

/* Also succeeds if the store is full. */
psa_status_t psa_ps_remove(psa_storage_uid_t uid);

/* Returns 0: the two optional calls below return PSA_ERROR_NOT_SUPPORTED. */
uint32_t psa_ps_get_support(void);
psa_status_t psa_ps_create(psa_storage_uid_t uid, size_t capacity, psa_storage_create_flags_t create_flags);
psa_status_t psa_ps_set_extended(psa_storage_uid_t uid, size_t data_offset, size_t data_length, const void *data);

#ifdef __cplusplus
}
#endif

#endif
