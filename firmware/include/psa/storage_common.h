/* The types and flags of the PSA Certified Secure Storage API 1.0. */
#ifndef PSA_STORAGE_COMMON_H
#define PSA_STORAGE_COMMON_H

#include <stddef.h>
#include <stdint.h>

/* Identifies a record. 0 is invalid. */
typedef uint64_t psa_storage_uid_t;
typedef uint32_t psa_storage_create_flags_t;

#define PSA_STORAGE_FLAG_NONE 0u
/* The record can be neither replaced nor removed. */
#define PSA_STORAGE_FLAG_WRITE_ONCE (1u << 0)
/* These two are stored with the record, and do not change how it is protected. */
#define PSA_STORAGE_FLAG_NO_CONFIDENTIALITY (1u << 1)
#define PSA_STORAGE_FLAG_NO_REPLAY_PROTECTION (1u << 2)

/* A bit of psa_ps_get_support(). */
#define PSA_STORAGE_SUPPORT_SET_EXTENDED (1u << 0)

struct psa_storage_info_t {
    size_t capacity; /* equal to size */
    size_t size;
    psa_storage_create_flags_t flags;
};

#endif
