/* The internal interfaces of protected storage. Only platform.c depends on the SoC, so the rest is tested on a PC. */
#ifndef LITESEAL_STORE_H
#define LITESEAL_STORE_H

#include <liteseal/storage.h>

#include "../boot/boot.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { STORAGE_KEY_BYTES = 32, NONCE_BYTES = 12, MAC_BYTES = 16, RECORD_FLAG_REMOVED = 0x8000 };

struct record_fields {
    uint64_t uid;
    uint16_t length, flags;
    uint8_t nonce[NONCE_BYTES];
};

/* A later format must keep the header's size, its MAC and the offset of `format`, so that this one rejects it. */
struct bank_fields {
    char magic[8];
    uint32_t format, generation;
    uint32_t bank_bytes, snapshot_bytes; /* the log is at least snapshot_bytes long */
};

/* `mac` covers the fields and the previous descriptor's MAC. */
struct descriptor {
    union {
        struct record_fields record;
        struct bank_fields bank;
    };
    uint8_t mac[MAC_BYTES];
};

struct record {
    struct record *next;
    struct record_fields fields;
    uint8_t body[]; /* the ciphertext, then the GCM tag */
};

/* platform.c */

struct storage_region {
    uint32_t offset, bytes;
};

/* Fails if the device has no flash or no storage key. */
bool liteseal_open_storage_device(struct storage_region *region, uint8_t key[STORAGE_KEY_BYTES]);
/* Fills `bytes` from the TRNG, or with zeros if that fails. */
void liteseal_get_storage_entropy(void *bytes, size_t length);
void liteseal_lock_storage(void);
void liteseal_unlock_storage(void);

/* cipher.c. A MAC or tag that does not match gives PSA_ERROR_INVALID_SIGNATURE, and no other failure does. */

psa_status_t liteseal_derive_storage_keys(const uint8_t key[STORAGE_KEY_BYTES]);
psa_status_t liteseal_sign_descriptor(struct descriptor *descriptor, const uint8_t previous_mac[MAC_BYTES]);
psa_status_t liteseal_verify_descriptor(const struct descriptor *descriptor, const uint8_t previous_mac[MAC_BYTES]);
/* Chooses the nonce, and encrypts the plaintext in `record->body` in place. */
psa_status_t liteseal_seal_record(struct record *record, const uint8_t previous_mac[MAC_BYTES]);
/* Authenticates the whole record, and then copies `length` bytes of plaintext from `offset` to `output`. */
psa_status_t liteseal_open_record(const struct record *record, size_t offset, size_t length, void *output);

/* log.c */

/* Loads the records from flash, unless that has been done. The calls below need it to have succeeded. */
psa_status_t liteseal_mount_store(void);
/* Returns NULL if there is no record `uid`. */
const struct record *liteseal_find_record(psa_storage_uid_t uid);
/* Replaces the record `uid`, or removes it if `flags` is RECORD_FLAG_REMOVED. */
psa_status_t liteseal_write_record(psa_storage_uid_t uid, const void *data, size_t length, uint16_t flags);
size_t liteseal_get_store_used_bytes(void);
size_t liteseal_get_store_capacity(void);

/* These two need no mounted store, and leave it unmounted. */
void liteseal_unmount_store(void);
psa_status_t liteseal_erase_store(void);

#ifdef __cplusplus
}
#endif

#endif
