// The verilated SoC, behind an interface that is the same for every configuration.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

// The SoC registers each of these, so a change shows one cycle later.
struct Inputs {
    bool reset = false;
    // Without it the SoC says that it has no host device, as a board does.
    bool with_host = false;
    bool serial_connected = false;
    // Makes the CPU tell what watcher.h needs.
    bool watched = false;
    // Writes the memory path's flush bit.
    bool flush = false;
    // Which 16 bytes of the timestamp tree's root `Taps::root` shows.
    uint32_t root_index = 0;
};

struct Taps {
    // Counted from power-on.
    uint64_t instructions, loads, stores, instruction_misses, data_misses;
    // The address of the last instruction that has retired.
    uint32_t retired_pc;
    // The memory path's counters. They wrap, and a reset clears them.
    std::vector<uint32_t> counters;
    bool busy;
    // The `violation_address` register, and the fields of `violation`.
    uint32_t violation_offset, violation_access, violation_cause;
    std::vector<uint8_t> key, root;
};

// A memory of the design that memories.vlt lists. Each row is little-endian, and padded to `row_bytes`.
struct ExposedMemory {
    // The instance path and the name in the Verilog, joined by dots.
    std::string path;
    uint8_t *bytes;
    size_t byte_count, row_bytes;
};

class Model {
public:
    virtual ~Model() = default;
    virtual void drive(const Inputs &inputs) = 0;
    virtual void tick() = 0;
    virtual Taps taps() const = 0;
    virtual std::vector<ExposedMemory> list_memories() = 0;
    // Appends a clock cycle to the trace file, in place of `tick`. Only a traced model can.
    virtual void traced_tick(uint64_t cycle) = 0;
};

// `trace_path` is empty for a model that is not traced.
std::unique_ptr<Model> make_model(const std::string &trace_path, uint64_t clock_hz);
