// Writes what a probe on the DRAM pins sees. Consecutive words of one line become one row:
//     cycle of the first word, r or w, offset, bytes in hex
#pragma once

#include <fstream>
#include <string>

#include "plan.h"

class BusRecorder {
public:
    explicit BusRecorder(const std::string &path) : file_(path) {}
    ~BusRecorder() { file_ << '\n'; }

    void add(uint64_t cycle, char direction, Range word, const uint8_t *bytes) {
        if (direction != direction_ || word.offset != next_offset_ || word.offset % LINE_BYTES == 0)
            file_ << '\n' << cycle << ' ' << direction << ' ' << word.offset << ' ';
        direction_ = direction;
        next_offset_ = word.end();
        const char *digits = "0123456789abcdef";
        for (uint32_t i = 0; i < word.size; i++) file_.put(digits[bytes[i] >> 4]).put(digits[bytes[i] & 15]);
    }

private:
    std::ofstream file_;
    char direction_ = 0;
    uint32_t next_offset_ = 0;
};
