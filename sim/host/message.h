// The words of one request and of its reply, laid out as host_protocol.h says.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "sandbox.h"

class Message {
public:
    void clear()
    {
        words_.clear();
        next_ = 0;
    }

    // A runaway program cannot fill the host's memory.
    void put(uint32_t word)
    {
        if (words_.size() < MOST_WORDS)
            words_.push_back(word);
    }

    uint32_t take() { return next_ < words_.size() ? words_[next_++] : 0; }
    int32_t take_signed() { return static_cast<int32_t>(take()); }

    std::string take_bytes()
    {
        size_t skipped = take() % 4, count = take();
        size_t words = count ? (skipped + count + 3) / 4 : 0;
        if (words > words_.size() - next_)
            throw Refusal{EFAULT};
        const char *first = reinterpret_cast<const char *>(words_.data() + next_) + skipped;
        next_ += words;
        return count ? std::string(first, count) : std::string();
    }

    void put_bytes(const std::string &bytes, uint32_t address = 0)
    {
        for (size_t done = 0; done < bytes.size();) {
            size_t step = (address + done) % 4 == 0 && bytes.size() - done >= 4 ? 4 : 1;
            uint32_t word = 0;
            std::memcpy(&word, &bytes[done], step);
            put(word);
            done += step;
        }
    }

private:
    static constexpr size_t MOST_WORDS = 1 << 28;
    std::vector<uint32_t> words_;
    size_t next_ = 0;
};
