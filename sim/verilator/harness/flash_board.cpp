#include "flash_board.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace {

uint8_t *map_file(const std::string &path) {
    const int file = open(path.c_str(), O_RDWR);
    void *array = mmap(nullptr, std::filesystem::file_size(path), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (array == MAP_FAILED) throw std::system_error(errno, std::generic_category(), path);
    close(file);
    return static_cast<uint8_t *>(array);
}

FlashFaults faults(const Settings &settings) {
    FlashFaults faults;
    faults.cut_at = settings.number_or("flash-cut-at", faults.cut_at);
    faults.cut_progress = settings.number_or("flash-cut-progress", faults.cut_progress);
    faults.unstable_offset = settings.number_or("flash-unstable-offset", faults.unstable_offset);
    faults.first_read_is_wrong = settings.number_or("flash-first-read-is-wrong", faults.first_read_is_wrong);
    return faults;
}

}  // namespace

FlashBoard::FlashBoard(const Settings &settings)
    : chip(map_file(settings.text("flash")), std::filesystem::file_size(settings.text("flash")), faults(settings)),
      uart_byte_cycles(static_cast<uint32_t>(settings.number_or("uart-byte-cycles", 0))) {
    // A pipe, since the record holds the boot key.
    const int pipe = static_cast<int>(settings.number("record"));
    if (read(pipe, record_.data(), sizeof record_) != ssize_t{sizeof record_})
        throw std::runtime_error("the owner's record is cut short");
}
