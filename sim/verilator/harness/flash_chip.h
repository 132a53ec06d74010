// An SPI NOR flash at its pins, in mode 0, with the faults that a boot ROM must survive.
//
// It models the commands of Winbond's W25Q series that most makers share, and throws on any other opcode. As in a real
// chip, programming only clears bits and wraps around within its page, a read wraps around the chip, a write needs a
// write enable and ends on a whole byte, and a busy chip responds only to a status read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <format>
#include <limits>
#include <random>
#include <stdexcept>
#include <vector>

struct FlashFaults {
    static constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();

    // The power fails during this erase or program, counted from 0. Each bit that it should change does so with a
    // chance of `cut_progress` in 256.
    uint64_t cut_at = kNever;
    uint32_t cut_progress = 128, seed = 0;
    // The byte at this offset has its lowest bit inverted: in its first read only, or in all but the first.
    uint64_t unstable_offset = kNever;
    bool first_read_is_wrong = true;
    bool write_protected = false;
};

class FlashChip {
public:
    // `size` is a power of two.
    FlashChip(uint8_t *array, size_t size, const FlashFaults &faults)
        : array_(array), size_(size), faults_(faults), random_(faults.seed) {}

    // What the chip does with IO0 and IO1: a bit for each that it drives, and their levels.
    struct Outputs {
        uint8_t driven, levels;
    };

    void clock_rises(bool io0) {
        shifted_ = static_cast<uint8_t>(shifted_ << 1 | io0);
        if (++clocks_ % 8 == 0 && (clocks_ <= kAddressEndClocks || !is_reading())) received_.push_back(shifted_);
        if (clocks_ == 8) check_opcode();
    }

    Outputs clock_falls() {
        if (is_reading()) {
            const uint32_t width = is(kReadDual) ? 2 : 1, position = (clocks_ - get_read_start()) * width;
            const size_t offset = (address() + position / 8) & (size_ - 1);
            const uint32_t shift = 8 - width - position % 8;
            // The edge that ends a read puts out the start of one more byte, which has thus not been read.
            answer_ = shift == 0 ? read(offset) : array_[offset];
            if (width == 2) return {3, static_cast<uint8_t>(answer_ >> shift & 3)};
        } else if (is(kReadStatus) || is(kReadIdentity)) {
            if (clocks_ % 8 == 0) answer_ = is(kReadStatus) ? status() : identity(clocks_ / 8 - 1);
        } else {
            return {0, 0};
        }
        return {2, static_cast<uint8_t>((answer_ >> (7 - clocks_ % 8) & 1) << 1)};
    }

    void deselect() {
        if (clocks_ == 8) {
            if (is(kEnableWriting)) write_enabled_ = !faults_.write_protected;
            else if (is(kDisableWriting)) write_enabled_ = false;
            else if (is(kPowerDown)) powered_down_ = true;
            else if (write_enabled_ && (is(kEraseChip) || is(kEraseChipAlternative))) erase(0, size_);
        } else if (write_enabled_ && clocks_ == kAddressEndClocks) {
            if (is(kEraseSector)) erase(address(), kSectorBytes);
            else if (is(kEraseHalfBlock)) erase(address(), kBlockBytes / 2);
            else if (is(kEraseBlock)) erase(address(), kBlockBytes);
        } else if (write_enabled_ && clocks_ > kAddressEndClocks && clocks_ % 8 == 0 && is(kProgramPage)) {
            program();
        }
        if (is(kReleasePowerDown)) powered_down_ = false;
        received_.clear();
        clocks_ = 0;
    }

    bool has_power() const { return writes_ <= faults_.cut_at; }
    // Erases and programs so far.
    uint64_t writes() const { return writes_; }

private:
    enum Command : uint8_t {
        kProgramPage = 0x02,
        kRead = 0x03,
        kDisableWriting = 0x04,
        kReadStatus = 0x05,
        kEnableWriting = 0x06,
        kReadFast = 0x0b,
        kEraseSector = 0x20,
        kReadDual = 0x3b,
        kEraseHalfBlock = 0x52,
        kEraseChipAlternative = 0x60,
        kReadIdentity = 0x9f,
        kReleasePowerDown = 0xab,
        kPowerDown = 0xb9,
        kEraseChip = 0xc7,
        kEraseBlock = 0xd8,
    };
    static constexpr uint32_t kHeaderBytes = 4, kAddressEndClocks = 8 * kHeaderBytes, kDummyClocks = 8;
    static constexpr uint32_t kPageBytes = 256, kSectorBytes = 4096, kBlockBytes = 65536;
    // A real chip is busy for milliseconds. This is long enough to catch a driver that does not wait.
    static constexpr int kBusyPolls = 3;

    void check_opcode() const {
        for (const Command command :
             {kProgramPage, kRead, kDisableWriting, kReadStatus, kEnableWriting, kReadFast, kEraseSector, kReadDual,
              kEraseHalfBlock, kEraseChipAlternative, kReadIdentity, kReleasePowerDown, kPowerDown, kEraseChip, kEraseBlock})
            if (received_[0] == command) return;
        throw std::runtime_error(std::format("the flash model does not implement command {:#04x}", received_[0]));
    }

    bool is(Command command) const {
        return has_power() && !received_.empty() && received_[0] == command && (!busy_polls_ || command == kReadStatus) &&
               (!powered_down_ || command == kReleasePowerDown);
    }
    uint32_t get_read_start() const { return kAddressEndClocks + (is(kRead) ? 0 : kDummyClocks); }
    bool is_reading() const { return (is(kReadDual) || is(kReadFast) || is(kRead)) && clocks_ >= get_read_start(); }
    uint32_t address() const { return (received_[1] << 16 | received_[2] << 8 | received_[3]) & (size_ - 1); }

    uint8_t status() {
        const bool busy = busy_polls_ > 0;
        busy_polls_ -= busy;
        return static_cast<uint8_t>(busy | (busy || write_enabled_) << 1);
    }

    // As Winbond's: maker, family, and the size as a power of two.
    uint8_t identity(uint32_t index) const {
        return index == 0 ? 0xef : index == 1 ? 0x40 : static_cast<uint8_t>(__builtin_ctzll(size_));
    }

    uint8_t read(size_t offset) {
        const bool wrong = offset == faults_.unstable_offset && (unstable_reads_++ == 0) == faults_.first_read_is_wrong;
        return array_[offset] ^ wrong;
    }

    void erase(size_t offset, size_t unit_bytes) {
        for (size_t i = 0; i < unit_bytes; i++) change(offset / unit_bytes * unit_bytes + i, 0xff);
        end_write();
    }

    void program() {
        const uint32_t page = address() / kPageBytes * kPageBytes;
        for (size_t i = kHeaderBytes; i < received_.size(); i++) {
            const size_t offset = page + (address() + i - kHeaderBytes) % kPageBytes;
            change(offset, array_[offset] & received_[i]);
        }
        end_write();
    }

    void change(size_t offset, uint8_t wanted) {
        uint8_t changing = array_[offset] ^ wanted;
        for (int bit = 0; bit < 8 && writes_ == faults_.cut_at; bit++)
            if (changing >> bit & 1 && random_() % 256 >= faults_.cut_progress) changing ^= 1 << bit;
        array_[offset] ^= changing;
    }

    void end_write() {
        writes_++;
        write_enabled_ = false;
        busy_polls_ = kBusyPolls;
    }

    uint8_t *array_;
    size_t size_;
    FlashFaults faults_;
    std::mt19937 random_;
    // Since the chip was selected.
    std::vector<uint8_t> received_;
    uint32_t clocks_ = 0;
    uint8_t shifted_ = 0, answer_ = 0;
    bool write_enabled_ = false, powered_down_ = false;
    int busy_polls_ = 0;
    uint64_t writes_ = 0, unstable_reads_ = 0;
};
