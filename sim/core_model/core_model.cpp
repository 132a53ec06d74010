// The C side of model.py. Between calls the clock is high, as gated clocks need it to be
// whenever an input changes.

#include <cstdint>
#include <cstring>
#include <vector>

#include "Vbench.h"
#include "Vbench__Syms.h"
#if VM_TRACE
#include "verilated_fst_c.h"
#endif

namespace {

struct Core {
    VerilatedContext context;
    Vbench model{&context};
    std::vector<uint8_t> saved;
#if VM_TRACE
    VerilatedFstC waveform;
    uint64_t edges = 0;
#endif

    void edge(bool level) {
        model.clk = level;
        model.eval();
#if VM_TRACE
        waveform.dump(edges++);
#endif
    }

    void tick() {
        edge(false);
        edge(true);
    }
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

Core *core_open([[maybe_unused]] const char *waveform) {
    Core *core = new Core;
#if VM_TRACE
    core->context.traceEverOn(true);
    core->model.trace(&core->waveform, 99);
    core->waveform.open(waveform);
#endif
    core->model.clk = 1;
    core->model.rst = 1;
    return core;
}

void core_close(Core *core) {
    // Verilator's destructors use the context that this thread touched last.
    Verilated::threadContextp(&core->context);
    delete core;
}

void *core_port(Core *core, int index) {
    Vbench &model = core->model;
    void *const ports[] = {
#include "ports.inc"
    };
    return ports[index];
}

void core_tick(Core *core, uint64_t cycles) {
    core->model.eval();
    while (cycles--) core->tick();
}

uint64_t core_until(Core *core, const uint8_t *port, int value, uint64_t limit) {
    core->model.eval();
    uint64_t cycles = 0;
    for (; *port != value && cycles < limit; cycles++) core->tick();
    return cycles;
}

// Verilator keeps all of a model's signals in one object. Its pointers stay valid, since it is put back in place.
void core_save(Core *core) {
    const auto *state = reinterpret_cast<const uint8_t *>(core->model.rootp->vlSymsp);
    core->saved.assign(state, state + sizeof(Vbench__Syms));
}

void core_restore(Core *core) {
    std::memcpy(static_cast<void *>(core->model.rootp->vlSymsp), core->saved.data(), core->saved.size());
}

void core_reset(Core *core) {
    core->model.rst = 1;
    core_tick(core, 1);
    core->model.rst = 0;
    core->model.eval();
}
}
#pragma GCC visibility pop
