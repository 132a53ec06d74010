#include "dram.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "dram_rules.h"

namespace {

constexpr size_t kPageBytes = 4096;

}  // namespace

Dram::Dram(const DramGeometry &geometry)
    : geometry_(geometry),
      size_(size_t{geometry.banks} * geometry.rows * geometry.columns * geometry.column_bytes),
      open_rows_(geometry.banks) {
    void *memory = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "no memory for the DRAM");
    // Huge pages would make one written word cost two megabytes, here and in every snapshot.
    madvise(memory, size_, MADV_NOHUGEPAGE);
    array_ = static_cast<uint8_t *>(memory);
}

Dram::~Dram() { munmap(array_, size_); }

void Dram::command(uint32_t code, uint32_t bank, uint32_t address) {
    switch (code) {
    case kActivate:
        open_rows_[bank] = address % geometry_.rows;
        break;
    case kWrite:
        awaited_writes_.push_back(select_column(bank, address));
        break;
    case kRead:
        pending_reads_.push_back(read_word(select_column(bank, address)));
        break;
    default:  // The others move no data.
        break;
    }
}

uint32_t Dram::select_column(uint32_t bank, uint32_t address) const {
    const uint32_t row = open_rows_[bank];
    const uint32_t column = ((address >> 11) * kA10 + address % kA10) & (geometry_.columns - 1);
    const uint32_t offset = ((row * geometry_.banks + bank) * geometry_.columns + column) * geometry_.column_bytes;
    const uint32_t word_offset = offset & ~(geometry_.word_bytes - 1);
    if (observer_) observer_->on_select(word_offset, geometry_.word_bytes);
    return word_offset;
}

Dram::Word Dram::read_word(uint32_t offset) {
    Word word{};
    std::memcpy(word.data(), array_ + offset, geometry_.word_bytes);
    if (observer_) observer_->on_read(offset, word.data(), geometry_.word_bytes);
    return word;
}

void Dram::write_data(const uint8_t *data, uint32_t mask) {
    const uint32_t offset = awaited_writes_.front();
    awaited_writes_.pop_front();
    Word word;
    for (uint32_t i = 0; i < geometry_.word_bytes; i++) word[i] = (mask >> i & 1) ? array_[offset + i] : data[i];
    if (!observer_ || observer_->on_write(offset, word.data(), geometry_.word_bytes))
        std::memcpy(array_ + offset, word.data(), geometry_.word_bytes);
}

void Dram::read_data(uint8_t *data) {
    std::memcpy(data, pending_reads_.front().data(), sizeof(Word));
    pending_reads_.pop_front();
}

void Dram::save(const std::string &path) const {
    static const std::array<uint8_t, kPageBytes> zeros{};
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
    bool saved = file >= 0 && ftruncate(file, size_) == 0;
    for (size_t offset = 0; saved && offset < size_; offset += kPageBytes) {
        if (std::memcmp(array_ + offset, zeros.data(), kPageBytes) != 0)
            saved = pwrite(file, array_ + offset, kPageBytes, offset) == ssize_t{kPageBytes};
    }
    if (!saved || close(file) != 0) throw std::system_error(errno, std::generic_category(), path);
}
