// What has been counted since the program reached `main`.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "model.h"

class Counts {
public:
    // `names` are those of the memory path's counters, separated by commas.
    explicit Counts(const std::string &names);

    // Starts from zero.
    void start(uint64_t cycle, const Taps &taps);
    // Has to be called before any of the 32-bit counters has wrapped twice, and before a reset.
    void sample(uint64_t cycle, const Taps &taps);
    void counters_were_reset();
    // Ignores all later samples.
    void stop() { running_ = false; }
    bool running() const { return running_; }

    // Members of a JSON object.
    void write(std::ostream &json) const;

private:
    std::vector<std::string> names_;
    std::vector<uint64_t> totals_;
    Taps first_{}, last_{};
    uint64_t first_cycle_ = 0, last_cycle_ = 0;
    bool running_ = false;
};
