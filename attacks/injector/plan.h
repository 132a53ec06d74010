// What the injector is asked to do, in byte ranges of DRAM. `attacks/plan.py` writes it, and has
// already turned symbols, lines, tags and timestamp blocks into offsets.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

constexpr uint32_t LINE_BYTES = 64;

struct Range {
    uint32_t offset = 0;
    uint32_t size = 0;

    uint32_t end() const { return offset + size; }
    bool holds(uint32_t byte) const { return byte >= offset && byte < end(); }

    Range overlap(Range other) const {
        uint32_t first = std::max(offset, other.offset), last = std::min(end(), other.end());
        return {first, last > first ? last - first : 0};
    }
};

// Bytes that a step touches.
struct Span : Range {
    uint32_t source = 0;           // relocate, alias: where the other bytes start
    std::vector<uint8_t> pattern;  // spoof: repeated over the span
    std::vector<size_t> records;   // replay: the steps that may have saved it
};

enum class When { Mark, Cycle, BeforeRead, BeforeWrite, AfterWrite };
enum class Action { Spoof, Relocate, Record, Replay, Drop, Alias, Reset, Nothing };

struct Step {
    When when = When::Mark;
    uint64_t number = 0;  // of the mark or the cycle
    uint64_t nth = 1;
    std::vector<uint32_t> watched;  // by their first bytes: a line, then its tag
    Action action = Action::Nothing;
    bool in_flight = false;
    uint32_t line = 0;  // the first data line that it aims at
    std::vector<Span> spans;
};

// The steps of one scenario, or of one injection of a campaign.
using Trial = std::vector<Step>;

struct Window {
    uint64_t open = 0;
    uint64_t close = 0;
};

// From `offset` on, every `stride` bytes begin with a unit of `size` bytes.
struct Zone {
    uint32_t offset = 0;
    uint32_t stride = 0;
    uint32_t size = 0;

    Range unit_of(uint32_t byte) const { return {byte - (byte - offset) % stride, size}; }
};

// DRAM holds data lines, then timestamp blocks, then the lines' tags.
struct Zones {
    Zone blocks, tags;

    // The line, block or tag that holds a byte.
    Range unit_of(uint32_t byte) const {
        const Zone lines{0, LINE_BYTES, LINE_BYTES};
        return (byte >= tags.offset ? tags : byte >= blocks.offset ? blocks : lines).unit_of(byte);
    }
};

struct Plan {
    Zones zones;
    bool snapshots = false;  // each trial runs in a snapshot of its own, and the run itself stays clean
    bool record_bus = false;
    std::vector<Window> windows;  // of the waveform, in cycles since power-on
    std::vector<Trial> trials;
};

// Throws std::runtime_error if the file is no plan, or a range leaves the DRAM.
Plan read_plan(const std::string &path, size_t dram_bytes);
