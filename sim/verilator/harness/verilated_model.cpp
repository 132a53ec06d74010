// The one file of the harness that is compiled again for each configuration.
#include <verilated.h>
#include <verilated_syms.h>
#if VM_TRACE
#include <verilated_fst_c.h>
#endif

#include <cstring>
#include <stdexcept>

#include "Vsoc.h"
#include "model.h"

namespace {

template <typename Element, typename Port>
std::vector<Element> elements(const Port &port) {
    std::vector<Element> copy(sizeof port / sizeof(Element));
    std::memcpy(copy.data(), &port, sizeof port);
    return copy;
}

// Snapshots fork, which a process with threads cannot do safely.
struct SingleThreadedContext : VerilatedContext {
    SingleThreadedContext() { threads(1); }
};

class VerilatedSoC final : public Model {
public:
    VerilatedSoC([[maybe_unused]] const std::string &trace_path, uint64_t clock_hz)
        : half_period_ps_(500'000'000'000 / clock_hz) {
#if VM_TRACE
        context_.traceEverOn(true);
        soc_.trace(&trace_, 99);
        trace_.open(trace_path.c_str());
        if (!trace_.isOpen()) throw std::runtime_error("cannot write " + trace_path);
#endif
        soc_.eval_step();
    }

    ~VerilatedSoC() override {
#if VM_TRACE
        trace_.close();
#endif
    }

    void drive(const Inputs &inputs) override {
        soc_.reset = inputs.reset;
        soc_.with_host = inputs.with_host;
        soc_.serial_connected = inputs.serial_connected;
        soc_.watched = inputs.watched;
        soc_.flush = inputs.flush;
        soc_.root_index = inputs.root_index;
    }

    void tick() override {
        soc_.step ^= 1;
        soc_.eval_step();
    }

    void traced_tick(uint64_t cycle) override {
        for (const int level : {1, 0}) {
            soc_.clk = level;
            soc_.eval_step();
            [[maybe_unused]] const uint64_t time = (2 * cycle + !level) * half_period_ps_;
#if VM_TRACE
            trace_.dump(time);
#endif
        }
    }

    Taps taps() const override {
        return {soc_.instructions,
                soc_.loads,
                soc_.stores,
                soc_.instruction_misses,
                soc_.data_misses,
                soc_.retired_pc,
                elements<uint32_t>(soc_.counters),
                soc_.busy != 0,
                soc_.violation_offset,
                soc_.violation_access,
                soc_.violation_cause,
                elements<uint8_t>(soc_.key),
                elements<uint8_t>(soc_.root)};
    }

    std::vector<ExposedMemory> list_memories() override {
        std::vector<ExposedMemory> memories;
        for (const auto &[scope_name, scope] : *context_.scopeNameMap()) {
            if (!scope->varsp()) continue;
            for (const auto &[name, variable] : *scope->varsp())
                if (variable.udims() == 1)
                    memories.push_back({std::string(scope_name) + '.' + name, static_cast<uint8_t *>(variable.datap()),
                                        variable.totalSize(), variable.entSize()});
        }
        return memories;
    }

private:
    SingleThreadedContext context_;
    Vsoc soc_{&context_, ""};
    uint64_t half_period_ps_;
#if VM_TRACE
    VerilatedFstC trace_;
#endif
};

}  // namespace

std::unique_ptr<Model> make_model(const std::string &trace_path, uint64_t clock_hz) {
    return std::make_unique<VerilatedSoC>(trace_path, clock_hz);
}
