#include "faulty_dram.h"

#include <utility>

void FaultyDram::overwrite(uint32_t offset, const std::vector<uint8_t> &bytes) {
    for (uint8_t byte : bytes) {
        if (byte != array_[offset]) set_byte(offset, byte, honest_byte(offset));
        offset++;
    }
}

void FaultyDram::forge_next_read(Range range, Forgery forgery) {
    reads_.push_back({range, std::move(forgery)});
}

void FaultyDram::drop_next_write(Range range) { drops_.push_back({range, nullptr}); }

void FaultyDram::alias(const Span &span) { aliases_.push_back(span); }

bool FaultyDram::read(Range word, uint8_t *bytes) {
    bool wrong = false;
    for (uint32_t offset = word.offset; offset < word.end(); offset++, bytes++) {
        *bytes = array_[place_of(offset)];
        for (OneShot &fault : reads_)
            if (fault.strike(offset, zones_.unit_of(offset))) fault.forgery({offset, 1}, bytes);
        wrong |= *bytes != honest_byte(offset);
    }
    return wrong;
}

void FaultyDram::write(Range word, const uint8_t *bytes) {
    for (uint32_t offset = word.offset; offset < word.end(); offset++, bytes++) {
        auto strikes = [&](OneShot &fault) { return fault.strike(offset, zones_.unit_of(offset)); };
        bool dropped = std::any_of(drops_.begin(), drops_.end(), strikes);
        uint32_t place = place_of(offset);
        set_byte(offset, dropped || place != offset ? array_[offset] : *bytes, *bytes);
        if (!dropped && place != offset) set_byte(place, *bytes, honest_byte(place));
    }
}

bool FaultyDram::OneShot::strike(uint32_t offset, Range unit) {
    bool strikes = range.holds(offset) && !spent[offset - range.offset];
    if (strikes) struck[offset - range.offset] = true;
    if (offset + 1 == unit.end()) {
        Range both = range.overlap(unit);
        for (uint32_t i = both.offset - range.offset; i < both.end() - range.offset; i++) spent[i] = struck[i];
    }
    return strikes;
}

uint32_t FaultyDram::place_of(uint32_t offset) const {
    for (auto alias = aliases_.rbegin(); alias != aliases_.rend(); ++alias)
        if (alias->holds(offset)) return alias->source + (offset - alias->offset);
    return offset;
}

uint8_t FaultyDram::honest_byte(uint32_t offset) const {
    auto line = honest_.find(offset / LINE_BYTES);
    return line == honest_.end() ? array_[offset] : line->second[offset % LINE_BYTES];
}

void FaultyDram::set_byte(uint32_t offset, uint8_t actual, uint8_t honest) {
    const uint8_t *start = array_ + offset / LINE_BYTES * LINE_BYTES;
    auto line = honest_.find(offset / LINE_BYTES);
    if (line == honest_.end() && actual != honest) {
        line = honest_.try_emplace(offset / LINE_BYTES).first;
        std::copy_n(start, LINE_BYTES, line->second.begin());
    }
    array_[offset] = actual;
    if (line == honest_.end()) return;
    line->second[offset % LINE_BYTES] = honest;
    if (std::equal(line->second.begin(), line->second.end(), start)) honest_.erase(line);
}
