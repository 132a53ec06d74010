// Access to the memories of the verilated design that sim/verilator/harness/memories.vlt lists.
#pragma once

#include <fnmatch.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "../verilator/harness/model.h"

// Packs fields into a row, from its least significant bit. The bits after the last field are zero.
class RowWriter {
public:
    explicit RowWriter(std::span<uint8_t> row) : row_(row) { std::ranges::fill(row, 0); }

    RowWriter &append(uint64_t value, uint32_t bit_count) {
        if (position_ + bit_count > 8 * row_.size()) throw std::length_error("a row of a memory is narrower than its fields");
        if (bit_count < 64) value &= (uint64_t{1} << bit_count) - 1;
        auto shifted = static_cast<unsigned __int128>(value) << position_ % 8;
        for (size_t index = position_ / 8; shifted; shifted >>= 8) row_[index++] |= static_cast<uint8_t>(shifted);
        position_ += bit_count;
        return *this;
    }

private:
    std::span<uint8_t> row_;
    size_t position_ = 0;
};

class RtlMemory {
public:
    // Selects the one of `memories` whose path matches the shell `pattern`.
    RtlMemory(const std::vector<ExposedMemory> &memories, const std::string &pattern) {
        const auto is_match = [&](const ExposedMemory &memory) { return !fnmatch(pattern.c_str(), memory.path.c_str(), 0); };
        if (std::ranges::count_if(memories, is_match) != 1) throw std::runtime_error("the model has no unique memory " + pattern);
        memory_ = *std::ranges::find_if(memories, is_match);
    }

    std::span<uint8_t> get_bytes(size_t offset, size_t count) const {
        if (offset + count > memory_.byte_count) throw std::out_of_range("an access is past the end of " + memory_.path);
        return {memory_.bytes + offset, count};
    }

    void write_bytes(size_t offset, const uint8_t *bytes, size_t count) const { std::copy_n(bytes, count, get_bytes(offset, count).data()); }
    RowWriter write_row(size_t index) const { return RowWriter(get_bytes(index * memory_.row_bytes, memory_.row_bytes)); }

private:
    ExposedMemory memory_;
};
