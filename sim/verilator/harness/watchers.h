// Gathers what the ports tell during a cycle, and hands it to each watcher when the cycle is over.
#pragma once

#include <memory>
#include <vector>

#include "model.h"
#include "watcher.h"

class Watchers {
public:
    void add(Watcher *watcher) { watchers_.emplace_back(watcher); }
    bool any() const { return !watchers_.empty(); }
    void dismiss() { watchers_.clear(); }

    Cycle &cycle() { return cycle_; }
    void end_cycle(bool counted, Taps taps);

    void tell(void (Watcher::*event)()) {
        for (const auto &watcher : watchers_) (*watcher.*event)();
    }

private:
    std::vector<std::unique_ptr<Watcher>> watchers_;
    Cycle cycle_;
    Taps before_{};
};
