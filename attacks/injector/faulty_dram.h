// The DRAM array with faults in it. It remembers what an honest array would hold, and so can tell
// when the chip is handed a wrong byte.
#pragma once

#include <array>
#include <functional>
#include <unordered_map>

#include "plan.h"

// Changes `bytes`, which hold the given range of DRAM.
using Forgery = std::function<void(Range, uint8_t *bytes)>;

class FaultyDram {
public:
    FaultyDram(uint8_t *array, Zones zones) : array_(array), zones_(zones) {}

    std::vector<uint8_t> copy(Range range) const { return {array_ + range.offset, array_ + range.end()}; }
    void overwrite(uint32_t offset, const std::vector<uint8_t> &bytes);
    // The next read of each byte of `range` is forged on its way to the chip.
    void forge_next_read(Range range, Forgery forgery);
    void drop_next_write(Range range);
    void alias(const Span &span);

    // Whether reads and writes have to go through the two functions below.
    bool faulty() const { return !(honest_.empty() && reads_.empty() && drops_.empty() && aliases_.empty()); }
    // Changes a word on its way to the chip, and says whether it is now wrong.
    bool read(Range word, uint8_t *bytes);
    void write(Range word, const uint8_t *bytes);

    // Lines of the array that differ from what the chip wrote there.
    size_t damaged_lines() const { return honest_.size(); }

private:
    // A fault that strikes each byte of its range in one transfer. The engine may begin to read a line,
    // give up and read it again, so only a transfer that reaches its end counts.
    struct OneShot {
        Range range;
        Forgery forgery;
        std::vector<bool> struck = std::vector<bool>(range.size);
        std::vector<bool> spent = struck;

        bool strike(uint32_t offset, Range unit);
    };

    uint32_t place_of(uint32_t offset) const;
    uint8_t honest_byte(uint32_t offset) const;
    void set_byte(uint32_t offset, uint8_t actual, uint8_t honest);

    uint8_t *array_;
    Zones zones_;
    // By line number, for damaged lines only.
    std::unordered_map<uint32_t, std::array<uint8_t, LINE_BYTES>> honest_;
    std::vector<OneShot> reads_, drops_;
    std::vector<Span> aliases_;
};
