#include "counts.h"

#include <algorithm>
#include <sstream>

Counts::Counts(const std::string &names) {
    std::istringstream list(names);
    for (std::string name; std::getline(list, name, ',');) names_.push_back(name);
    totals_.resize(names_.size());
}

void Counts::start(uint64_t cycle, const Taps &taps) {
    std::fill(totals_.begin(), totals_.end(), 0);
    first_ = last_ = taps;
    first_cycle_ = last_cycle_ = cycle;
    running_ = true;
}

void Counts::sample(uint64_t cycle, const Taps &taps) {
    if (!running_) return;
    for (size_t i = 0; i < totals_.size(); i++) totals_[i] += uint32_t{taps.counters[i] - last_.counters[i]};
    last_ = taps;
    last_cycle_ = cycle;
}

void Counts::counters_were_reset() { std::fill(last_.counters.begin(), last_.counters.end(), 0); }

void Counts::write(std::ostream &json) const {
    json << "\"cycles\": " << last_cycle_ - first_cycle_
         << ", \"instructions\": " << last_.instructions - first_.instructions
         << ", \"loads\": " << last_.loads - first_.loads
         << ", \"stores\": " << last_.stores - first_.stores
         << ", \"instruction_misses\": " << last_.instruction_misses - first_.instruction_misses
         << ", \"data_misses\": " << last_.data_misses - first_.data_misses
         << ", \"counters\": {";
    for (size_t i = 0; i < names_.size(); i++) json << (i ? ", \"" : "\"") << names_[i] << "\": " << totals_[i];
    json << "}";
}
