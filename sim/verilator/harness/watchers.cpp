#include "watchers.h"

void Watchers::end_cycle(bool counted, Taps taps) {
    int bit = 0;
    // No count grows by more than 1 in a cycle. A reset is no growth.
    const auto compare = [&](uint32_t before, uint32_t after) { cycle_.events |= uint64_t{after == before + 1} << bit++; };
    compare(before_.instruction_misses, taps.instruction_misses);
    compare(before_.data_misses, taps.data_misses);
    for (size_t i = 0; i < before_.counters.size(); i++) compare(before_.counters[i], taps.counters[i]);
    if (cycle_.lock) cycle_.lock = Lock{taps.violation_offset, taps.violation_access, taps.violation_cause};
    cycle_.counted = counted;
    for (const auto &watcher : watchers_) watcher->on_cycle(cycle_);
    cycle_ = {};
    before_ = std::move(taps);
}
