// The second pass of a sampled run: a plug-in of the Verilator harness, as both its observer and its host device.
//
// The RTL waits in restore.S while the interpreter replays the recorded run. At each window the process forks.
// The child copies the interpreter's state into the RTL, simulates the window, and then checks that the
// interpreter reaches the same state. windows.py writes the inputs and reads the results.
#include <sys/wait.h>

#include <cstring>
#include <deque>
#include <format>
#include <optional>

#include "dram_image.h"
#include "host.h"
#include "machine.h"
#include "memory_path.h"
#include "observer.h"
#include "restore.h"

namespace {

constexpr uint32_t kStackPointer = 2, kRegisterCount = 32;
// At four cycles each, these span the refresh interval of 7.8 microseconds at 50 MHz.
constexpr uint32_t kMaxDelayIterations = 98;
// Far more than the slowest SoC needs.
constexpr uint64_t kMaxCyclesPerInstruction = 100'000;

// In instructions. `start` counts from `main`, and the warm-up precedes it.
struct SampleWindow {
    uint64_t start, length, warm_up;
};

// The host device of the interpreter, which repeats the replies of the first pass.
struct HostReplay {
    uint32_t get_reply(uint64_t index) const { return index < replies.size() ? replies[index] : 0; }

    uint32_t read(uint32_t) {
        if (reply_index == main_reply_index) soc->enter_main();
        return get_reply(reply_index++);
    }

    void write(uint32_t, uint32_t word) { request_digest = extend_digest(request_digest, word); }

    std::span<const uint32_t> replies;
    uint64_t main_reply_index, reply_index = 0, request_digest = 0;
    FunctionalSoc<MemoryPathModel, HostReplay> *soc = nullptr;
};

class Sampler final : public Observer {
public:
    Sampler(Machine &machine, HostListener &listener, const char *directory)
        : machine_(machine), listener_(listener), parameters_(directory), memories_(machine.list_memories()), model_(parameters_),
          replay_{parameters_.map_table("replies"), parameters_.get_number("main_reply_index")} {}

    // restore.S writes the `present` register once the memory path is ready.
    void write_host(uint32_t word) {
        if (!soc_) simulate_windows(word);
    }

    uint32_t read_host() {
        if (restore_words_.empty()) return replay_.get_reply(rtl_reply_index_++);
        const uint32_t word = restore_words_.front();
        restore_words_.pop_front();
        if (restore_words_.empty()) install_memories();
        return word;
    }

    void on_select(uint32_t offset, size_t) override {
        if (image_) image_->prepare(offset);
    }

    // The final jump of restore.S needs a cache line until it retires. It gets its register from the bypass of the
    // load before it, so the registers can be written once that has retired, which is before the target reads any.
    void on_wake() override {
        const uint64_t remaining_count = entry_instructions_ - machine_.read_taps().instructions;
        const RtlMemory registers(memories_, "*.RegFilePlugin_regFile");
        for (uint32_t index = 1; remaining_count == 1 && index < kRegisterCount; index++)
            registers.write_row(index).append(soc_->cpu.get_register(index), 32);
        if (remaining_count) machine_.wake_at(machine_.cycle() + 1);
        else install_instruction_cache(std::nullopt);
    }

    void on_end() override {
        if (!window_) return;
        if (const std::string mismatch = find_state_mismatch(); !mismatch.empty())
            report_failure(std::format("{}, {} instructions after main", mismatch, window_->start + window_->length));
    }

private:
    // Returns in each child, which then simulates its window, and at last in the parent.
    void simulate_windows(uint32_t present) {
        const Features features{parameters_.get_word("ram_bytes"), parameters_.get_word("clock_hz"), parameters_.get_word("cache_bytes"), present};
        soc_ = std::make_unique<FunctionalSoc<MemoryPathModel, HostReplay>>(features, parameters_.directory / "loader.bin", model_, replay_);
        replay_.soc = soc_.get();
        soc_->run_to_main();
        const std::vector<uint8_t> key = machine_.read_taps().key;
        image_ = std::make_unique<DramImage>(parameters_, model_.timestamps, std::span(soc_->get_bytes(LITESEAL_RAM_BASE), features.ram_bytes),
                                             key, std::span(machine_.dram(), machine_.dram_bytes()));
        for (size_t index = 0; const SampleWindow &window : parameters_.map_table<SampleWindow>("windows")) {
            soc_->run_to(window.start - window.warm_up);
            if (soc_->is_halted() || std::filesystem::exists(parameters_.directory / "failure.txt")) break;
            if (fork_window(window, parameters_.directory / std::to_string(index++))) return queue_restore_words(features.ram_bytes);
        }
        soc_->run_to(parameters_.get_number("end"));
        if (model_.timestamps.exhausted) report_failure("a timestamp counter is exhausted");
        if (soc_->is_halted() || !soc_->is_reproducible() || replay_.request_digest != parameters_.get_number("request_digest"))
            report_failure("its behaviour depends on the SoC");
        machine_.set_cycle_limit(machine_.cycle());
    }

    // Returns true in the child, and false in the parent once the child has exited.
    bool fork_window(const SampleWindow &window, const std::filesystem::path &directory) {
        std::filesystem::create_directory(directory);
        const pid_t child = machine_.fork_window(directory.c_str(), INSTRUCTIONS_AFTER_LAST_READ + window.warm_up, window.length);
        if (child == 0) {
            window_ = &window;
            machine_.set_cycle_limit(machine_.cycle() + kMaxCyclesPerInstruction * (window.warm_up + window.length));
            return true;
        }
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) < 0 || status) throw std::runtime_error("the process of a window failed");
        // The profiler of every child writes to the same path.
        if (const auto profile = parameters_.directory / "costs.json"; std::filesystem::exists(profile))
            std::filesystem::rename(profile, directory / profile.filename());
        return false;
    }

    // In the order in which restore.S reads them.
    void queue_restore_words(uint32_t ram_bytes) {
        const auto &cpu = soc_->cpu;
        const uint32_t ram_end = LITESEAL_RAM_BASE + ram_bytes;
        const auto delay_iterations = static_cast<uint32_t>(extend_digest(window_->start, 0) >> 32) % kMaxDelayIterations;
        restore_words_ = {delay_iterations, ram_end, cpu.get_register(kStackPointer) - ram_end};
        for (const auto &[address, value] : soc_->device_stores) restore_words_.insert(restore_words_.end(), {address, value});
        restore_words_.push_back(0);
        for (const uint32_t number : {RESTORED_CSRS}) restore_words_.push_back(cpu.get_csr(number));
        const uint64_t minstret = cpu.instructions - INSTRUCTIONS_AFTER_MINSTRET;
        restore_words_.insert(restore_words_.end(), {static_cast<uint32_t>(minstret >> 32), static_cast<uint32_t>(minstret), cpu.get_pc()});
        rtl_reply_index_ = replay_.reply_index;
    }

    void install_memories() {
        const Taps taps = machine_.read_taps();
        install_instruction_cache(taps.retired_pc / FirstLevelCache::kLineBytes % FirstLevelCache::kSlots);
        install_data_cache();
        RtlMemory(memories_, "*soc.sram").write_bytes(0, soc_->get_bytes(LITESEAL_SRAM_BASE), LITESEAL_SRAM_BYTES);
        model_.install(memories_, soc_->get_bytes(LITESEAL_RAM_BASE), LITESEAL_RAM_BASE,
                       [this](uint32_t line) { return image_->compute_line_tag(line); });
        entry_instructions_ = taps.instructions + INSTRUCTIONS_AFTER_LAST_READ;
        listener_.on_main();
        machine_.wake_at(machine_.cycle() + 1);
    }

    // Writes the directory of `cache` except for `skipped_slot`, and passes each valid line to `write_line`.
    void install_cache(const FirstLevelCache &cache, const std::string &instance, std::optional<uint32_t> skipped_slot, auto write_line) {
        const RtlMemory directory(memories_, instance + ".ways_0_tags");
        for (uint32_t slot = 0; slot < FirstLevelCache::kSlots; slot++) {
            if (slot == skipped_slot) continue;
            const uint32_t line = cache.lines[slot];
            const bool is_valid = line != FirstLevelCache::kInvalid;
            // The fields are valid, error and address.
            directory.write_row(slot).append(is_valid, 1).append(0, 1).append(line / FirstLevelCache::kSlots, 20);
            if (is_valid) write_line(size_t{slot} * FirstLevelCache::kLineBytes, soc_->get_bytes(line * FirstLevelCache::kLineBytes));
        }
    }

    void install_instruction_cache(std::optional<uint32_t> skipped_slot) {
        const RtlMemory words(memories_, "*.IBusCachedPlugin_cache.banks_0");
        install_cache(soc_->instruction_cache, "*.IBusCachedPlugin_cache", skipped_slot,
                      [&](size_t offset, const uint8_t *bytes) { words.write_bytes(offset, bytes, FirstLevelCache::kLineBytes); });
    }

    void install_data_cache() {
        for (size_t lane = 0; lane < 4; lane++) {
            const RtlMemory lane_bytes(memories_, std::format("*.dataCache_1.ways_0_data_symbol{}", lane));
            install_cache(soc_->data_cache, "*.dataCache_1", std::nullopt, [&](size_t offset, const uint8_t *bytes) {
                for (size_t byte = lane; byte < FirstLevelCache::kLineBytes; byte += 4) lane_bytes.write_bytes((offset + byte) / 4, bytes + byte, 1);
            });
        }
    }

    // Runs the interpreter through the window. Returns how the RTL differs from it then, or an empty string.
    std::string find_state_mismatch() {
        const Taps taps = machine_.read_taps();
        if (taps.violation_cause) return std::format("the engine locked at offset {:#x}", taps.violation_offset);
        if (taps.instructions != entry_instructions_ + window_->warm_up + window_->length) return "the RTL stalled";
        soc_->read_seal_status = false;
        soc_->run_to(window_->start + window_->length - 1);
        // A trap does not retire, so the last instruction to retire is then the first of the handler.
        const uint32_t next_pc = soc_->cpu.get_pc();
        const uint32_t retired_pc = soc_->cpu.run(soc_->cpu.instructions + 1) ? next_pc : soc_->cpu.get_pc();
        soc_->run_to(window_->start + window_->length);
        if (taps.retired_pc != retired_pc) return std::format("pc is {:#x} in the RTL and {:#x} in the interpreter", taps.retired_pc, retired_pc);
        const RtlMemory registers(memories_, "*.RegFilePlugin_regFile");
        const uint32_t ignored_bits = soc_->read_seal_status ? CSR_SEAL_STATUS_BUSY : 0;
        for (uint32_t index = 1; index < kRegisterCount; index++) {
            uint32_t actual = 0;
            std::memcpy(&actual, registers.get_bytes(index * sizeof actual, sizeof actual).data(), sizeof actual);
            if (const uint32_t expected = soc_->cpu.get_register(index); (actual ^ expected) & ~ignored_bits)
                return std::format("x{} is {:#x} in the RTL and {:#x} in the interpreter", index, actual, expected);
        }
        return "";
    }

    void report_failure(const std::string &message) const { std::ofstream(parameters_.directory / "failure.txt", std::ios::app) << message << '\n'; }

    Machine &machine_;
    HostListener &listener_;
    const Parameters parameters_;
    const std::vector<ExposedMemory> memories_;
    MemoryPathModel model_;
    HostReplay replay_;
    std::unique_ptr<FunctionalSoc<MemoryPathModel, HostReplay>> soc_;
    std::unique_ptr<DramImage> image_;
    // The rest is used only in a child.
    const SampleWindow *window_ = nullptr;
    std::deque<uint32_t> restore_words_;
    // `entry_instructions_` is the RTL's count of retired instructions at the checkpoint.
    uint64_t rtl_reply_index_ = 0, entry_instructions_ = 0;
};

// The harness creates the host device first, and then the observer.
HostListener *host_listener;
Sampler *sampler;

struct HostPort final : Host {
    uint32_t read(uint32_t) override { return sampler->read_host(); }
    void write(uint32_t, uint32_t word) override { sampler->write_host(word); }
    void reset() override {}
    void detach(int, int) override {}
    const char *ending() override { return "null"; }
};

}  // namespace

Host *liteseal_host(const char *, HostListener *listener) {
    host_listener = listener;
    return new HostPort;
}

Observer *liteseal_observer(Machine &machine, const char *directory) { return sampler = new Sampler(machine, *host_listener, directory); }
