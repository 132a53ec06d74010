// The entry point of the interpreter.
#include "session.h"

namespace {

// Counts the misses of a direct-mapped cache, to estimate a run's length.
class MissCounter {
public:
    void fetch(uint32_t offset) { load(offset); }
    void store(uint32_t offset) { load(offset); }
    void flush() {}

    void load(uint32_t offset) {
        uint32_t &line = lines_[offset / LITESEAL_LINE_BYTES % lines_.size()];
        miss_count_ += line != offset / LITESEAL_LINE_BYTES;
        line = offset / LITESEAL_LINE_BYTES;
    }

    uint64_t estimate_stall_cycles() const { return 30 * miss_count_; }

private:
    std::array<uint32_t, 128> lines_{};
    uint64_t miss_count_ = 0;
};

struct NoHostLog {
    void on_read(uint32_t) {}
    void on_write(uint32_t) {}
    void on_main() {}
};

void run_program(const Arguments &arguments) {
    MissCounter model;
    NoHostLog log;
    Session session(arguments, model, log);
    session.machine.run_to_main();
    session.machine.run_to(arguments.limit);
    session.write_result(model.estimate_stall_cycles());
}

}  // namespace

int main(int argc, char **argv) { return run_main(argc, argv, run_program); }
