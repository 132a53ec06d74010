// Runs protected storage and the real flash driver on the host, against the simulator's pin-level flash model.
//
// It reads one command per line from standard input, and responds with one line. See device.py.
#include <algorithm>
#include <array>
#include <charconv>
#include <iostream>
#include <memory>
#include <spanstream>
#include <string>

#include "../../../firmware/storage/store.h"
#include "../../../sim/verilator/harness/flash_chip.h"

namespace {

using Bytes = std::vector<uint8_t>;

constexpr uint32_t kChipBytes = 256 * 1024, kRegionOffset = 64 * 1024;
constexpr uint8_t kErased = 0xff, kOutputFill = 0xa5;

std::array<uint8_t, kChipBytes> flash;
std::array<uint32_t, kChipBytes> read_counts;
std::array<uint32_t, kChipBytes / FLASH_SECTOR_BYTES> erase_counts;
Bytes storage_key, checkpoint;
uint32_t region_bytes;
uint8_t entropy_byte;
int lock_depth;
std::unique_ptr<FlashChip> chip;

// The text starts with "x", so that empty bytes are a word too.
Bytes read_hex(std::istream &stream) {
    std::string text;
    stream >> text;
    Bytes bytes(text.size() / 2);
    for (size_t index = 0; index < bytes.size(); index++)
        std::from_chars(&text[2 * index + 1], &text[2 * index + 3], bytes[index], 16);
    return bytes;
}

std::string format_hex(std::span<const uint8_t> bytes) {
    std::string text = "x";
    for (const uint8_t byte : bytes) text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    return text;
}

uint64_t read_number(std::istream &stream) {
    uint64_t number = 0;
    stream >> number;
    return number;
}

std::string run_storage_command(const std::string &command, std::istream &arguments) {
    if (command == "erase") return std::to_string(liteseal_erase_storage());
    if (command == "usage") {
        size_t used_bytes = 0, capacity_bytes = 0;
        const psa_status_t status = liteseal_get_storage_usage(&used_bytes, &capacity_bytes);
        return std::format("{} {} {}", status, used_bytes, capacity_bytes);
    }
    const psa_storage_uid_t uid = read_number(arguments);
    if (command == "remove") return std::to_string(psa_ps_remove(uid));
    if (command == "set") {
        const auto flags = static_cast<uint32_t>(read_number(arguments));
        const Bytes data = read_hex(arguments);
        return std::to_string(psa_ps_set(uid, data.size(), data.data(), flags));
    }
    if (command == "info") {
        psa_storage_info_t info{};
        const psa_status_t status = psa_ps_get_info(uid, &info);
        return std::format("{} {} {} {}", status, info.capacity, info.size, info.flags);
    }
    const size_t offset = read_number(arguments);
    Bytes data(read_number(arguments), kOutputFill);
    size_t length = data.size();
    const psa_status_t status = psa_ps_get(uid, offset, data.size(), data.data(), &length);
    if (Bytes(data.begin() + static_cast<ptrdiff_t>(length), data.end()) != Bytes(data.size() - length, kOutputFill))
        throw std::logic_error("psa_ps_get wrote past data_length");
    return std::format("{} {}", status, format_hex(std::span(data).first(length)));
}

std::string run_command(const std::string &command, std::istream &arguments) {
    const std::span region = std::span(flash).subspan(kRegionOffset, region_bytes);
    if (command == "create") {
        arguments >> region_bytes;
        storage_key = read_hex(arguments);
        flash.fill(kErased);
    } else if (command == "reset") {
        FlashFaults faults;
        arguments >> faults.cut_at >> faults.cut_progress >> faults.seed >> faults.write_protected;
        entropy_byte = static_cast<uint8_t>(read_number(arguments));
        chip = std::make_unique<FlashChip>(flash.data(), flash.size(), faults);
        std::fill_n(&read_counts[kRegionOffset], region_bytes, 0);
        liteseal_unmount_store();
    } else if (command == "write") {
        const size_t offset = read_number(arguments);
        std::ranges::copy(read_hex(arguments), region.subspan(offset).begin());
    } else if (command == "dump") {
        return format_hex(region);
    } else if (command == "save") {
        checkpoint.assign(region.begin(), region.end());
    } else if (command == "restore") {
        std::ranges::copy(checkpoint, region.begin());
    } else if (command == "write-count") {
        return std::to_string(chip->writes());
    } else if (command == "max-read-count") {
        return std::to_string(std::ranges::max(read_counts));
    } else if (command == "erase-counts") {
        std::string text;
        for (uint32_t offset = 0; offset < region_bytes; offset += FLASH_SECTOR_BYTES)
            text += std::format("{} ", erase_counts[(kRegionOffset + offset) / FLASH_SECTOR_BYTES]);
        return text;
    } else {
        return run_storage_command(command, arguments);
    }
    return "";
}

void check_access(uint32_t offset, size_t length) {
    if (offset < kRegionOffset || offset + length > kRegionOffset + region_bytes || lock_depth != 1)
        throw std::logic_error(std::format("access at {:#x} is outside the storage region or the lock", offset));
}

// Clocks the chip once for each `width` bits of a byte. An undriven wire is high.
uint8_t transfer_byte(uint8_t sent, int width) {
    unsigned received = 0;
    for (int bit = 0; bit < 8; bit += width) {
        const FlashChip::Outputs outputs = chip->clock_falls();
        received = received << width | ((outputs.levels | ~outputs.driven) & 3) >> (2 - width);
        chip->clock_rises(sent << bit & 0x80);
    }
    return static_cast<uint8_t>(received);
}

}  // namespace

extern "C" {

void liteseal_spi_select() {}
void liteseal_spi_deselect() { chip->deselect(); }
uint8_t liteseal_spi_exchange(uint8_t byte) { return transfer_byte(byte, 1); }
void liteseal_spi_turn_around() { transfer_byte(0, 1); }
void liteseal_spi_fetch(void *aligned, size_t words) {
    std::generate_n(static_cast<uint8_t *>(aligned), 4 * words, [] { return transfer_byte(kErased, 2); });
}

// The linker routes the store's calls through these. The driver's own read-back does not pass them.
decltype(liteseal_flash_read) __real_liteseal_flash_read;
decltype(liteseal_flash_erase) __real_liteseal_flash_erase;
decltype(liteseal_flash_program) __real_liteseal_flash_program;

void __wrap_liteseal_flash_read(uint32_t offset, void *bytes, size_t length) {
    check_access(offset, length);
    for (size_t index = 0; index < length; index++) read_counts[offset + index]++;
    __real_liteseal_flash_read(offset, bytes, length);
}

bool __wrap_liteseal_flash_erase(uint32_t offset) {
    check_access(offset, FLASH_SECTOR_BYTES);
    erase_counts[offset / FLASH_SECTOR_BYTES]++;
    return __real_liteseal_flash_erase(offset);
}

bool __wrap_liteseal_flash_program(uint32_t offset, const void *bytes, size_t length) {
    check_access(offset, length);
    return __real_liteseal_flash_program(offset, bytes, length);
}

bool liteseal_open_storage_device(storage_region *region, uint8_t key[STORAGE_KEY_BYTES]) {
    *region = {kRegionOffset, region_bytes};
    std::ranges::copy(storage_key, key);
    return !storage_key.empty();
}

void liteseal_get_storage_entropy(void *bytes, size_t length) {
    std::fill_n(static_cast<uint8_t *>(bytes), length, entropy_byte);
}

void liteseal_lock_storage() { lock_depth++; }
void liteseal_unlock_storage() { lock_depth--; }
const sm3_backend *sm3_fastest() { return &sm3_software; }
const sm4_backend *sm4_fastest() { return &sm4_software; }

}  // extern "C"

int main() try {
    std::ios::sync_with_stdio(false);
    for (std::string line, command; std::getline(std::cin, line);) {
        std::ispanstream words(line);
        words >> command;
        std::cout << run_command(command, words) << '\n' << std::flush;
    }
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
