/* The calls of <psa/protected_storage.h> and <liteseal/storage.h>: argument checks, permissions and locking. */
#include "store.h"

enum {
    SUPPORTED_FLAGS =
        PSA_STORAGE_FLAG_WRITE_ONCE | PSA_STORAGE_FLAG_NO_CONFIDENTIALITY | PSA_STORAGE_FLAG_NO_REPLAY_PROTECTION
};

static psa_status_t write_record(psa_storage_uid_t uid, const void *data, size_t length, uint16_t flags)
{
    const psa_status_t status = liteseal_mount_store();
    if (status != PSA_SUCCESS) {
        /* The specification has these two statuses only for reads. */
        const bool is_corrupt = status == PSA_ERROR_DATA_CORRUPT || status == PSA_ERROR_INVALID_SIGNATURE;
        return is_corrupt ? PSA_ERROR_STORAGE_FAILURE : status;
    }
    const struct record *record = liteseal_find_record(uid);
    if (!record && flags == RECORD_FLAG_REMOVED) {
        return PSA_ERROR_DOES_NOT_EXIST;
    }
    if (record && record->fields.flags & PSA_STORAGE_FLAG_WRITE_ONCE) {
        return PSA_ERROR_NOT_PERMITTED;
    }
    return liteseal_write_record(uid, data, length, flags);
}

static size_t get_read_length(size_t record_length, size_t offset, size_t size)
{
    return size < record_length - offset ? size : record_length - offset;
}

/* Copies up to `size` bytes from `offset` to `data`. Sets `info` only on success. */
static psa_status_t read_record(psa_storage_uid_t uid, size_t offset, size_t size, void *data,
                                struct psa_storage_info_t *info)
{
    psa_status_t status = liteseal_mount_store();
    if (status != PSA_SUCCESS) {
        return status;
    }
    const struct record *record = liteseal_find_record(uid);
    if (!record) {
        return PSA_ERROR_DOES_NOT_EXIST;
    }
    const size_t length = record->fields.length;
    if (offset > length) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    status = liteseal_open_record(record, offset, get_read_length(length, offset, size), data);
    if (status == PSA_SUCCESS) {
        *info = (struct psa_storage_info_t){.capacity = length, .size = length, .flags = record->fields.flags};
    }
    return status;
}

static psa_status_t unlock_and_return(psa_status_t status)
{
    liteseal_unlock_storage();
    return status;
}

psa_status_t psa_ps_set(psa_storage_uid_t uid, size_t data_length, const void *data,
                        psa_storage_create_flags_t create_flags)
{
    if (!uid || (!data && data_length)) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (create_flags & ~(uint32_t)SUPPORTED_FLAGS) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    liteseal_lock_storage();
    return unlock_and_return(write_record(uid, data, data_length, (uint16_t)create_flags));
}

psa_status_t psa_ps_get(psa_storage_uid_t uid, size_t data_offset, size_t data_size, void *data,
                        size_t *data_length)
{
    if (!data_length) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    *data_length = 0;
    if (!uid || (!data && data_size)) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    struct psa_storage_info_t info;
    liteseal_lock_storage();
    const psa_status_t status = read_record(uid, data_offset, data_size, data, &info);
    if (status == PSA_SUCCESS) {
        *data_length = get_read_length(info.size, data_offset, data_size);
    }
    return unlock_and_return(status);
}

psa_status_t psa_ps_get_info(psa_storage_uid_t uid, struct psa_storage_info_t *info)
{
    if (!uid || !info) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    liteseal_lock_storage();
    return unlock_and_return(read_record(uid, 0, 0, NULL, info));
}

psa_status_t psa_ps_remove(psa_storage_uid_t uid)
{
    if (!uid) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    liteseal_lock_storage();
    return unlock_and_return(write_record(uid, NULL, 0, RECORD_FLAG_REMOVED));
}

uint32_t psa_ps_get_support(void)
{
    return 0;
}

psa_status_t psa_ps_create(psa_storage_uid_t uid, size_t capacity, psa_storage_create_flags_t create_flags)
{
    (void)uid, (void)capacity, (void)create_flags;
    return PSA_ERROR_NOT_SUPPORTED;
}

psa_status_t psa_ps_set_extended(psa_storage_uid_t uid, size_t data_offset, size_t data_length, const void *data)
{
    (void)uid, (void)data_offset, (void)data_length, (void)data;
    return PSA_ERROR_NOT_SUPPORTED;
}

psa_status_t liteseal_get_storage_usage(size_t *used_bytes, size_t *capacity_bytes)
{
    if (!used_bytes || !capacity_bytes) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    liteseal_lock_storage();
    const psa_status_t status = liteseal_mount_store();
    if (status == PSA_SUCCESS) {
        *used_bytes = liteseal_get_store_used_bytes();
        *capacity_bytes = liteseal_get_store_capacity();
    }
    return unlock_and_return(status);
}

psa_status_t liteseal_erase_storage(void)
{
    liteseal_lock_storage();
    return unlock_and_return(liteseal_erase_store());
}
