// One run: the model, the devices around it, and the order in which things happen.
#pragma once

#include <csignal>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "../../host/host.h"
#include "counts.h"
#include "dram.h"
#include "flash_board.h"
#include "dram_rules.h"
#include "model.h"
#include "noise.h"
#include "observer.h"
#include "serial.h"
#include "settings.h"
#include "terminal.h"
#include "watchers.h"
#include "window.h"

class Simulator final : private Machine, private HostListener {
public:
    // Set from signal handlers.
    static volatile std::sig_atomic_t stop_signalled, reset_signalled;

    explicit Simulator(const Settings &settings);
    // Runs to the end, and leaves result.json in the run's folder.
    void run();
    bool is_snapshot() const { return is_snapshot_; }

    // The ports of ports.sv end here.
    Dram &dram_chip() { return dram_; }
    // A SoC that has a flash controller may be run without a chip at its pins.
    std::optional<FlashBoard> &flash_board() { return flash_board_; }
    void deselect_flash();
    void start_program() { on_main(); }
    void send_serial(uint8_t byte);
    int receive_serial() { return terminal_ ? terminal_->receive() : serial_.receive(); }
    void command_dram(uint32_t phase, uint32_t code, uint32_t bank, uint32_t address);
    void note_software_control(bool software) { dram_rules_.set_software_control(cycle_, software); }
    uint32_t noise() { return noise_.sample(); }
    uint32_t read_rom(uint32_t offset) const { return offset / 4 < rom_.size() ? rom_[offset / 4] : 0; }
    uint32_t read_host(uint32_t offset) { return host_ && !ended_ ? host_->read(offset) : 0; }
    void write_host(uint32_t offset, uint32_t word);
    Cycle &watched_cycle() { return watchers_.cycle(); }
    void note_lock();
    void note_trap(uint32_t cause, uint32_t pc, uint32_t value);
    void note_refused_store(uint32_t address, uint32_t pc);
    void note_cached(uint32_t slot, uint32_t offset);
    void note_cache_emptied() { cached_lines_.clear(); }
    void reset() override;

private:
    static constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();
    static constexpr uint32_t kLineBytes = 64, kNoLine = ~0u;

    struct RefusedStore {
        uint32_t address, pc;
    };

    uint8_t *dram() override { return dram_.bytes(); }
    size_t dram_bytes() const override { return dram_.size(); }
    bool cached(uint32_t offset) const override;
    uint64_t cycle() const override { return cycle_; }
    void wake_at(uint64_t cycle) override;
    void set_cycle_limit(uint64_t cycle) override;
    void trace(bool on) override { tracing_ = on && settings_.has("trace") && !is_snapshot_; }
    pid_t snapshot(const char *folder) override;
    pid_t fork_window(const char *directory, uint64_t skip, uint64_t length) override;
    Taps read_taps() const override { return model_->taps(); }
    std::vector<ExposedMemory> list_memories() override { return model_->list_memories(); }

    void on_main() override;
    void on_mark(uint32_t number, uint32_t address) override { observer_->on_mark(number, address); }
    void on_trap(uint32_t, uint32_t, uint32_t) override {}  // `note_trap` comes earlier.
    void on_end() override;

    pid_t fork_into(const char *directory);
    void tick();
    void pulse(bool Inputs::*input, int cycles);
    void apply_reset();
    void watch_terminal();
    bool cpu_halts();
    std::string ending() const;
    void count();
    void start_counts(const Taps &taps);
    void flush();
    std::vector<uint8_t> read_root();
    void write_dump(const std::string &folder);
    void write_result();

    const Settings &settings_;
    std::string folder_;
    std::vector<uint32_t> rom_;
    Dram dram_;
    DramRules dram_rules_;
    Serial serial_;
    // A SoC that boots from flash has the first, and the second unless its UART is a `serial_` line.
    std::optional<FlashBoard> flash_board_;
    std::optional<Terminal> terminal_;
    Noise noise_;
    Counts counts_;
    Window window_;
    std::unique_ptr<Model> model_;
    std::unique_ptr<Host> host_;
    std::unique_ptr<Observer> observer_;
    Watchers watchers_;
    Inputs inputs_;
    // The line in each slot of the write-back cache, up to the last slot that has been filled.
    std::vector<uint32_t> cached_lines_;

    uint64_t cycle_ = 0;
    // The clock runs without a look at anything else until this cycle.
    uint64_t pause_cycle_ = 0;
    uint64_t wake_cycle_ = kNever;
    uint64_t limit_cycle_;
    bool limit_counts_from_main_;
    bool tracing_ = false, reset_requested_ = false, ended_ = false, is_snapshot_ = false;
    std::optional<RefusedStore> refused_store_;
    uint32_t last_pc_ = 0;
    // The key before each reset, and at the end.
    std::vector<std::vector<uint8_t>> keys_;
};
