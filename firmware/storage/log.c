/* The flash format of protected storage: an append-only log in one of two banks. See docs/hardware/storage.md.
 *
 * A bank has a header and then one entry for each write. Each begins with a frame, whose commit marker is programmed
 * last. So an invalid entry with a marker is corrupt, and one without is the end of the log. When the bank is full,
 * compaction copies the current records to the other one, and commits that by writing its header.
 *
 * Mounting reads each byte once, and keeps the current records in RAM, still encrypted.
 */
#include <stdlib.h>
#include <string.h>

#include "store.h"

enum { FORMAT = 1, BANK_COUNT = 2, COPY_COUNT = 2, MARKER_BYTES = 8, ERASED = 0xff };

/* With two copies of the descriptor, a corrupt byte cannot hide which record an entry replaces. */
struct frame {
    uint8_t marker[MARKER_BYTES];
    struct descriptor copies[COPY_COUNT];
};

_Static_assert(sizeof(struct frame) + SM4_GCM_TAG_BYTES == LITESEAL_STORAGE_RECORD_OVERHEAD, "the format is fixed");

/* The committed marker, the invalidated descriptors, and the MAC that precedes a bank's header. */
static const uint8_t zeros[sizeof(struct frame)];

static struct {
    bool mounted;
    uint32_t region_offset, bank_bytes;
    uint32_t bank_index, generation;
    uint32_t log_bytes; /* bank_bytes if the next write must compact */
    uint8_t last_mac[MAC_BYTES];
    struct record *records;
    size_t used_bytes;
} store;

static uint32_t get_bank_offset(uint32_t bank_index)
{
    return store.region_offset + (bank_index * store.bank_bytes);
}

static size_t get_entry_bytes(const struct record_fields *fields)
{
    return LITESEAL_STORAGE_RECORD_OVERHEAD + (size_t)fields->length;
}

static size_t get_body_bytes(const struct record_fields *fields)
{
    return get_entry_bytes(fields) - sizeof(struct frame);
}

/* The records in RAM */

static struct record *allocate_record(const struct record_fields *fields)
{
    struct record *record = malloc(sizeof *record + get_body_bytes(fields));
    if (record) {
        record->fields = *fields;
    }
    return record;
}

/* Returns the link to the record `uid`, or the null link at the end of the list. */
static struct record **find_link(psa_storage_uid_t uid)
{
    struct record **link = &store.records;
    while (*link && (*link)->fields.uid != uid) {
        link = &(*link)->next;
    }
    return link;
}

const struct record *liteseal_find_record(psa_storage_uid_t uid)
{
    return *find_link(uid);
}

static void delete_record(struct record **link)
{
    struct record *record = *link;
    *link = record->next;
    store.used_bytes -= get_entry_bytes(&record->fields);
    free(record);
}

/* Takes ownership of `record`, which replaces or removes the one with its uid. */
static void apply_record(struct record *record)
{
    struct record **link = find_link(record->fields.uid);
    if (*link) {
        delete_record(link);
    }
    if (record->fields.flags & RECORD_FLAG_REMOVED) {
        free(record);
        return;
    }
    record->next = store.records;
    store.records = record;
    store.used_bytes += get_entry_bytes(&record->fields);
}

void liteseal_unmount_store(void)
{
    while (store.records) {
        delete_record(&store.records);
    }
    store.mounted = false;
}

size_t liteseal_get_store_used_bytes(void)
{
    return store.used_bytes;
}

/* The remaining quarter of the bank keeps a full store from compacting at every write. */
size_t liteseal_get_store_capacity(void)
{
    return (size_t)store.bank_bytes / 4 * 3;
}

/* Writing */

static bool program_entry(uint32_t offset, const struct descriptor *descriptor, const void *body, size_t body_bytes)
{
    const struct descriptor copies[COPY_COUNT] = {*descriptor, *descriptor};
    return liteseal_flash_program(offset + MARKER_BYTES, copies, sizeof copies) &&
           liteseal_flash_program(offset + sizeof(struct frame), body, body_bytes) &&
           liteseal_flash_program(offset, zeros, MARKER_BYTES);
}

static bool append_record(const struct record *record)
{
    const uint32_t offset = get_bank_offset(store.bank_index) + store.log_bytes;
    struct descriptor descriptor = {.record = record->fields};
    if (get_entry_bytes(&record->fields) > store.bank_bytes - store.log_bytes ||
        liteseal_sign_descriptor(&descriptor, store.last_mac) != PSA_SUCCESS ||
        !program_entry(offset, &descriptor, record->body, get_body_bytes(&record->fields))) {
        return false;
    }
    store.log_bytes += get_entry_bytes(&record->fields);
    memcpy(store.last_mac, descriptor.mac, MAC_BYTES);
    return true;
}

/* Zeroes the header's descriptors, so that the bank's stale records cannot become current again. */
static bool invalidate_bank(uint32_t bank_index)
{
    return liteseal_flash_program(get_bank_offset(bank_index) + MARKER_BYTES, zeros,
                                  sizeof(struct frame) - MARKER_BYTES);
}

static bool erase_bank(uint32_t bank_index)
{
    for (uint32_t offset = 0; offset < store.bank_bytes; offset += FLASH_SECTOR_BYTES) {
        if (!liteseal_flash_erase(get_bank_offset(bank_index) + offset)) {
            return false;
        }
    }
    return true;
}

/* Writes the records in RAM to the other bank. After a failure, the store must be unmounted. */
static bool compact_log(void)
{
    struct descriptor header = {.bank = {.magic = {'L', 'S', 'e', 'a', 'l', 'P', 'S', '\0'},
                                         .format = FORMAT,
                                         .generation = ++store.generation,
                                         .bank_bytes = store.bank_bytes,
                                         .snapshot_bytes = sizeof(struct frame) + store.used_bytes}};
    store.bank_index ^= 1;
    if (liteseal_sign_descriptor(&header, zeros) != PSA_SUCCESS || !erase_bank(store.bank_index)) {
        return false;
    }
    store.log_bytes = sizeof(struct frame);
    memcpy(store.last_mac, header.mac, MAC_BYTES);
    for (const struct record *record = store.records; record; record = record->next) {
        if (!append_record(record)) {
            return false;
        }
    }
    return program_entry(get_bank_offset(store.bank_index), &header, NULL, 0) &&
           invalidate_bank(store.bank_index ^ 1);
}

static bool has_capacity(psa_storage_uid_t uid, size_t length)
{
    const struct record *replaced = liteseal_find_record(uid);
    const size_t other_bytes = store.used_bytes - (replaced ? get_entry_bytes(&replaced->fields) : 0);
    return length <= UINT16_MAX &&
           other_bytes + LITESEAL_STORAGE_RECORD_OVERHEAD + length <= liteseal_get_store_capacity();
}

psa_status_t liteseal_write_record(psa_storage_uid_t uid, const void *data, size_t length, uint16_t flags)
{
    if (!has_capacity(uid, length)) {
        return PSA_ERROR_INSUFFICIENT_STORAGE;
    }
    const struct record_fields fields = {.uid = uid, .length = (uint16_t)length, .flags = flags};
    struct record *record = allocate_record(&fields);
    if (!record) {
        return PSA_ERROR_INSUFFICIENT_MEMORY;
    }
    if (length) {
        memcpy(record->body, data, length);
    }
    const psa_status_t status = liteseal_seal_record(record, store.last_mac);
    if (status != PSA_SUCCESS) {
        free(record);
        return status;
    }
    const bool appended = append_record(record);
    apply_record(record);
    if (appended || compact_log()) {
        return PSA_SUCCESS;
    }
    liteseal_unmount_store();
    return PSA_ERROR_STORAGE_FAILURE;
}

/* Mounting */

/* Decides by majority, so that one corrupt byte neither sets nor clears a marker. */
static bool is_committed(const struct frame *frame)
{
    int erased_bit_count = 0;
    for (size_t index = 0; index < MARKER_BYTES; index++) {
        erased_bit_count += __builtin_popcount(frame->marker[index]);
    }
    return erased_bit_count < MARKER_BYTES * 8 / 2;
}

static bool is_erased(const struct frame *frame)
{
    const uint8_t *bytes = (const uint8_t *)frame;
    return bytes[0] == ERASED && memcmp(bytes, bytes + 1, sizeof *frame - 1) == 0;
}

/* Leaves a valid descriptor in `frame->copies[0]`, if either copy is valid. */
static psa_status_t verify_frame(struct frame *frame, const uint8_t previous_mac[MAC_BYTES])
{
    psa_status_t status = liteseal_verify_descriptor(&frame->copies[0], previous_mac);
    if (status == PSA_ERROR_INVALID_SIGNATURE) {
        status = liteseal_verify_descriptor(&frame->copies[1], previous_mac);
        if (status == PSA_SUCCESS) {
            frame->copies[0] = frame->copies[1];
        }
    }
    return status;
}

/* Programs a valid entry again if its marker is incomplete, since some of its bits may be only partly programmed. */
static bool complete_entry(uint32_t offset, const struct frame *frame, const void *body, size_t body_bytes)
{
    return memcmp(frame->marker, zeros, MARKER_BYTES) == 0 ||
           program_entry(offset, &frame->copies[0], body, body_bytes);
}

/* Applies the entry of `frame`, at the end of the log. Returns PSA_ERROR_INVALID_SIGNATURE if it is invalid.
 * A committed entry's data is authenticated when it is read, so that a corrupt byte there affects only its record. */
static psa_status_t load_entry(struct frame *frame, bool *is_writable)
{
    const uint32_t offset = get_bank_offset(store.bank_index) + store.log_bytes;
    const struct record_fields *fields = &frame->copies[0].record;
    psa_status_t status = verify_frame(frame, store.last_mac);
    if (status != PSA_SUCCESS) {
        return status;
    }
    if (get_entry_bytes(fields) > store.bank_bytes - store.log_bytes) {
        return PSA_ERROR_DATA_CORRUPT;
    }
    struct record *record = allocate_record(fields);
    if (!record) {
        return PSA_ERROR_INSUFFICIENT_MEMORY;
    }
    liteseal_flash_read(offset + sizeof *frame, record->body, get_body_bytes(fields));
    status = is_committed(frame) ? PSA_SUCCESS : liteseal_open_record(record, 0, 0, NULL);
    if (status != PSA_SUCCESS) {
        free(record);
        return status;
    }
    *is_writable &= complete_entry(offset, frame, record->body, get_body_bytes(fields));
    store.log_bytes += get_entry_bytes(fields);
    memcpy(store.last_mac, frame->copies[0].mac, MAC_BYTES);
    apply_record(record);
    return PSA_SUCCESS;
}

static psa_status_t load_log(const struct frame *header)
{
    const uint32_t bank_offset = get_bank_offset(store.bank_index);
    bool is_writable = complete_entry(bank_offset, header, NULL, 0);
    store.log_bytes = sizeof *header;
    memcpy(store.last_mac, header->copies[0].mac, MAC_BYTES);
    while (store.bank_bytes - store.log_bytes >= LITESEAL_STORAGE_RECORD_OVERHEAD) {
        struct frame frame;
        liteseal_flash_read(bank_offset + store.log_bytes, &frame, sizeof frame);
        if (is_erased(&frame)) {
            break;
        }
        const psa_status_t status = load_entry(&frame, &is_writable);
        if (status == PSA_ERROR_INVALID_SIGNATURE && !is_committed(&frame)) {
            is_writable = false;
            break;
        }
        if (status != PSA_SUCCESS) {
            return status == PSA_ERROR_INVALID_SIGNATURE ? PSA_ERROR_DATA_CORRUPT : status;
        }
    }
    if (store.log_bytes < header->copies[0].bank.snapshot_bytes) {
        return PSA_ERROR_DATA_CORRUPT;
    }
    if (!is_writable) {
        store.log_bytes = store.bank_bytes;
    }
    return PSA_SUCCESS;
}

/* Loads the bank with the latest valid header. Without a valid or committed header, the store is empty. */
static psa_status_t load_latest_bank(void)
{
    struct frame headers[BANK_COUNT];
    store.bank_index = 1;
    store.generation = 0;
    store.log_bytes = store.bank_bytes;
    memset(store.last_mac, 0, MAC_BYTES);
    for (uint32_t bank_index = 0; bank_index < BANK_COUNT; bank_index++) {
        const struct bank_fields *fields = &headers[bank_index].copies[0].bank;
        liteseal_flash_read(get_bank_offset(bank_index), &headers[bank_index], sizeof(struct frame));
        const psa_status_t status = verify_frame(&headers[bank_index], zeros);
        if (status == PSA_ERROR_INVALID_SIGNATURE) {
            continue;
        }
        if (status != PSA_SUCCESS) {
            return status;
        }
        if (fields->format != FORMAT || fields->bank_bytes != store.bank_bytes) {
            return PSA_ERROR_NOT_SUPPORTED;
        }
        if (fields->generation > store.generation) {
            store.generation = fields->generation;
            store.bank_index = bank_index;
        }
    }
    if (store.generation == 0) {
        return is_committed(&headers[0]) || is_committed(&headers[1]) ? PSA_ERROR_INVALID_SIGNATURE : PSA_SUCCESS;
    }
    const psa_status_t status = load_log(&headers[store.bank_index]);
    /* An interrupted compaction leaves an older header in the other bank, or a nearly complete newer one. */
    const struct frame *other = &headers[store.bank_index ^ 1];
    if (memcmp(other->copies, zeros, sizeof other->copies) != 0 && !invalidate_bank(store.bank_index ^ 1)) {
        store.log_bytes = store.bank_bytes;
    }
    return status;
}

static psa_status_t open_device(void)
{
    struct storage_region region;
    uint8_t key[STORAGE_KEY_BYTES];
    if (!liteseal_open_storage_device(&region, key)) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    store.region_offset = region.offset;
    store.bank_bytes = region.bytes / BANK_COUNT;
    const psa_status_t status = liteseal_derive_storage_keys(key);
    crypto_wipe(key, sizeof key);
    return status;
}

psa_status_t liteseal_mount_store(void)
{
    if (store.mounted) {
        return PSA_SUCCESS;
    }
    psa_status_t status = open_device();
    if (status == PSA_SUCCESS) {
        status = load_latest_bank();
    }
    store.mounted = status == PSA_SUCCESS;
    if (!store.mounted) {
        liteseal_unmount_store();
    }
    return status;
}

psa_status_t liteseal_erase_store(void)
{
    /* Whatever its result, mounting invalidates the stale bank, which a power failure below could otherwise expose. */
    liteseal_mount_store();
    liteseal_unmount_store();
    const psa_status_t status = open_device();
    if (status != PSA_SUCCESS) {
        return status;
    }
    const bool erased = invalidate_bank(0) && invalidate_bank(1) && erase_bank(0) && erase_bank(1);
    return erased ? PSA_SUCCESS : PSA_ERROR_STORAGE_FAILURE;
}
