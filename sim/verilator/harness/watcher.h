// The seam for tools that follow the program cycle by cycle: the debugger and the profiler. Unlike an observer, a
// watcher can change nothing. Each is a shared library that defines `liteseal_watcher`.
#pragma once

#include <cstdint>
#include <optional>

// An instruction that has left the CPU's last stage, so that nothing can undo it.
struct Retired {
    uint32_t pc, instruction;
    // The register that it writes, or 0, and the value.
    uint32_t destination, result;
    // Where a load or a store goes.
    uint32_t address;

    uint32_t field(int low, int bits) const { return instruction >> low & ((1u << bits) - 1); }
    uint32_t opcode() const { return field(0, 7); }
    uint32_t first_source() const { return field(15, 5); }
    uint32_t second_source() const { return field(20, 5); }
    bool is_load() const { return opcode() == 0x03; }
    bool is_store() const { return opcode() == 0x23; }
    uint32_t access_bytes() const { return 1u << field(12, 2); }
};

// The bus has answered one of the CPU's words. Stores are answered in order, some time after they have retired.
struct Answer {
    enum Kind { kFetch, kLoad, kStore } kind;
    // For data, the address that the instruction named, although a load brings its whole line.
    uint32_t address;
    bool refused;
};

struct Trap {
    uint32_t cause, pc, value;

    bool is_interrupt() const { return cause >> 31; }
};

// The engine has locked. These are the values of its registers.
struct Lock {
    uint32_t offset, access, cause;
};

struct Cycle {
    // Whether the run's counts include this cycle.
    bool counted = false;
    // A bit for each count that grew: instruction misses, data misses, and then the memory path's counters.
    uint64_t events = 0;
    std::optional<Retired> retired;
    std::optional<Answer> answer;
    std::optional<Trap> trap;
    std::optional<Lock> lock;
};

// The SoC stands still during each call.
class Watcher {
public:
    virtual ~Watcher() = default;

    virtual void on_cycle(const Cycle &cycle) = 0;
    // The run's counts start from zero. After a reset they do so again.
    virtual void on_counts_start() = 0;
    virtual void on_reset() {}
    virtual void on_end() {}
};

constexpr uint32_t kReturnAddress = 1, kStackPointer = 2;

extern "C" Watcher *liteseal_watcher(const char *argument);
