// A plug-in that records the counters at each mark: a snapshot ends immediately and writes them to a numbered directory.
#include <sys/stat.h>
#include <sys/wait.h>

#include <string>

#include "observer.h"

namespace {

class CounterSnapshots final : public Observer {
public:
    CounterSnapshots(Machine &machine, const char *directory) : machine_(machine), directory_(directory) {}

    void on_mark(uint32_t, uint32_t) override {
        const std::string snapshot_directory = directory_ + "/" + std::to_string(snapshot_count_++);
        mkdir(snapshot_directory.c_str(), 0700);
        const pid_t child = machine_.snapshot(snapshot_directory.c_str());
        if (child == 0) machine_.set_cycle_limit(machine_.cycle());
        if (child > 0) waitpid(child, nullptr, 0);
    }

private:
    Machine &machine_;
    const std::string directory_;
    unsigned snapshot_count_ = 0;
};

}  // namespace

extern "C" Observer *liteseal_observer(Machine &machine, const char *directory) {
    return new CounterSnapshots(machine, directory);
}
