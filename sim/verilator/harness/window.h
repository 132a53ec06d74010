// The retired instructions that are measured: `length` of them, after the first `skip` from `main` on.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

class Window {
public:
    static constexpr uint64_t kEndless = std::numeric_limits<uint64_t>::max() / 4;
    enum State { kBeforeMain, kSkipping, kOpen, kClosed };

    Window(uint64_t skip, uint64_t length) : skip_(skip), length_(length) {}

    // Both take the CPU's count since power-on.
    void reach_main(uint64_t instructions) {
        at_main_ = instructions;
        passed_ = 0;
    }
    void advance(uint64_t instructions) {
        if (at_main_ != kEndless) passed_ = instructions - at_main_;
    }

    State state() const {
        if (at_main_ == kEndless) return kBeforeMain;
        return passed_ < skip_ ? kSkipping : passed_ < skip_ + length_ ? kOpen : kClosed;
    }
    uint64_t skipped() const { return std::min(passed_, skip_); }
    // At most one instruction retires in a cycle, so the clock may run this long without passing an edge.
    uint64_t safe_cycles() const {
        if (state() == kBeforeMain) return kEndless;
        return (passed_ < skip_ ? skip_ : skip_ + length_) - passed_;
    }

private:
    uint64_t skip_, length_;
    uint64_t at_main_ = kEndless, passed_ = 0;
};
