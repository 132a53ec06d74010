#include "simulator.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

volatile std::sig_atomic_t Simulator::stop_signalled = 0, Simulator::reset_signalled = 0;

namespace {

// Often enough to widen 32-bit counters and to answer a signal at once.
constexpr uint64_t kPauseCycles = 1 << 14;
constexpr int kResetCycles = 4;
// From the `flush` input through the CSR bus to the `busy` tap.
constexpr int kFlushDelayCycles = 8;
// Once LiteDRAM has accepted a write, it reaches the array well within this.
constexpr int kDrainCycles = 256;
// A program that has announced its end halts within the first, and is then watched for the second.
constexpr int kHaltingCycles = 512, kHaltedCycles = 32;
// The boot ROM lies below.
constexpr uint32_t kSramBase = 0x1000'0000;

std::vector<uint32_t> read_words(const std::string &path) {
    const auto size = std::filesystem::file_size(path);
    std::vector<uint32_t> words((size + 3) / 4);
    std::ifstream(path, std::ios::binary).read(reinterpret_cast<char *>(words.data()), size);
    return words;
}

void write_file(const std::string &path, const void *bytes, size_t count) {
    std::ofstream file(path, std::ios::binary);
    if (!file.write(static_cast<const char *>(bytes), count).flush()) throw std::runtime_error("cannot write " + path);
}

std::string hex(const std::vector<uint8_t> &bytes) {
    std::ostringstream text;
    for (const unsigned byte : bytes) text << std::hex << (byte >> 4) << (byte & 15);
    return text.str();
}

Serial serial_line(const Settings &settings) {
    if (!settings.has("serial")) return Serial(Serial::kNothing, STDOUT_FILENO);
    const int descriptor = static_cast<int>(settings.number("serial"));
    return Serial(descriptor, descriptor);
}

template <typename Function>
Function *load(const std::string &library, const char *name) {
    void *handle = dlopen(library.c_str(), RTLD_NOW);
    void *function = handle ? dlsym(handle, name) : nullptr;
    if (!function) throw std::runtime_error(dlerror());
    return reinterpret_cast<Function *>(function);
}

// Starts `name` in the folder `to` with what it holds in `from`, and opens it for appending.
int continue_stream(const std::filesystem::path &from, const std::filesystem::path &to, const char *name) {
    std::error_code not_captured;
    std::filesystem::copy_file(from / name, to / name, std::filesystem::copy_options::overwrite_existing, not_captured);
    const int descriptor = open((to / name).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (descriptor < 0) throw std::system_error(errno, std::generic_category(), to / name);
    return descriptor;
}

}  // namespace

Simulator::Simulator(const Settings &settings)
    : settings_(settings),
      folder_(settings.text("directory")),
      rom_(read_words(settings.text("rom"))),
      dram_(DramGeometry(settings)),
      dram_rules_(settings),
      serial_(serial_line(settings)),
      noise_(settings.text("seed"), std::stod(settings.text("noise-ones"))),
      counts_(settings.text("counters")),
      window_(settings.number_or("skip", 0), settings.number_or("instructions", Window::kEndless)),
      model_(make_model(settings.text_or_empty("trace"), settings.number("clock-hz"))),
      observer_(std::make_unique<Observer>()),
      limit_cycle_(settings.number_or("start-up-cycles", kNever)),
      limit_counts_from_main_(settings.has("max-cycles")) {
    trace(true);
    if (settings.has("host")) {
        const auto make_host = load<decltype(liteseal_host)>(settings.text("host"), "liteseal_host");
        host_.reset(make_host(settings.text("host-settings").c_str(), this));
        if (!host_) throw std::runtime_error("the host device did not start");
    }
    if (settings.has("observer")) {
        const auto make_observer = load<decltype(liteseal_observer)>(settings.text("observer"), "liteseal_observer");
        observer_.reset(make_observer(*this, settings.text("observer-argument").c_str()));
        if (!observer_) throw std::runtime_error("the observer did not start");
        dram_.watch(*observer_);
    }
    for (const std::string name : {"debugger", "profiler"}) {
        if (!settings.has(name)) continue;
        const auto make_watcher = load<decltype(liteseal_watcher)>(settings.text(name), "liteseal_watcher");
        watchers_.add(make_watcher(settings.text(name + "-argument").c_str()));
    }
    if (settings.has("flash")) flash_board_.emplace(settings);
    if (flash_board_ && !serial_.has_input()) terminal_.emplace();
    inputs_.watched = watchers_.any();
    inputs_.with_host = host_ != nullptr;
    inputs_.serial_connected = serial_.has_input() || terminal_;
}

void Simulator::run() {
    pulse(&Inputs::reset, kResetCycles);
    // Unless the ROM starts a program, the counts are the ROM's.
    if (flash_board_) start_counts(model_->taps());
    while (!ended_ && cycle_ < limit_cycle_ && !stop_signalled) {
        if (cycle_ >= wake_cycle_) {
            wake_cycle_ = kNever;
            observer_->on_wake();
        }
        if (reset_requested_ || reset_signalled) apply_reset();
        pause_cycle_ = std::min({cycle_ + std::min(kPauseCycles, window_.safe_cycles()), wake_cycle_, limit_cycle_});
        do tick();
        while (cycle_ < pause_cycle_);
        if (terminal_) watch_terminal();
        if (!ended_) count();
    }
    if (terminal_) terminal_->release();
    ended_ = true;
    counts_.stop();
    last_pc_ = model_->taps().retired_pc;
    watchers_.tell(&Watcher::on_end);
    watchers_.dismiss();
    if (settings_.has("dump") && !is_snapshot_ && !stop_signalled) write_dump(settings_.text("dump"));
    serial_.finish();
    observer_->on_end();
    write_result();
}

void Simulator::send_serial(uint8_t byte) {
    if (!terminal_) return serial_.send(byte);
    terminal_->send(byte, model_->taps().retired_pc < kSramBase, cycle_);
    if (terminal_->announced_status()) pause_cycle_ = 0;
}

void Simulator::watch_terminal() {
    if (terminal_->announced_status() && (terminal_->rom_spoke_last() || cpu_halts()) && terminal_->accept_ending())
        on_end();
    terminal_->release_if_idle(cycle_);
}

// Whether it comes to spin on one instruction.
bool Simulator::cpu_halts() {
    for (int i = 0; i < kHaltingCycles; i++) tick();
    const Taps before = model_->taps();
    for (int i = 0; i < kHaltedCycles; i++) {
        tick();
        if (model_->taps().retired_pc != before.retired_pc) return false;
    }
    return model_->taps().instructions > before.instructions;
}

void Simulator::deselect_flash() {
    if (!flash_board_) return;
    flash_board_->chip.deselect();
    if (!flash_board_->chip.has_power()) set_cycle_limit(cycle_);
}

std::string Simulator::ending() const {
    if (terminal_ && terminal_->status()) return "{\"exit\": " + std::to_string(*terminal_->status()) + "}";
    return host_ ? host_->ending() : "null";
}

void Simulator::count() {
    const Taps taps = model_->taps();
    const bool was_skipping = window_.state() == Window::kSkipping;
    counts_.sample(cycle_, taps);
    window_.advance(taps.instructions);
    if (was_skipping && window_.state() != Window::kSkipping) start_counts(taps);
    if (window_.state() == Window::kClosed) ended_ = true;
}

void Simulator::start_counts(const Taps &taps) {
    counts_.start(cycle_, taps);
    watchers_.tell(&Watcher::on_counts_start);
}

void Simulator::tick() {
    if (tracing_) model_->traced_tick(cycle_);
    else model_->tick();
    cycle_++;
    if (inputs_.watched) {
        watchers_.end_cycle(counts_.running(), model_->taps());
        // A program that its debugger has killed must not go on to the next pause.
        if (stop_signalled) pause_cycle_ = 0;
    }
}

void Simulator::pulse(bool Inputs::*input, int cycles) {
    inputs_.*input = true;
    model_->drive(inputs_);
    for (int i = 0; i < cycles; i++) tick();
    inputs_.*input = false;
    model_->drive(inputs_);
}

void Simulator::reset() {
    reset_requested_ = true;
    pause_cycle_ = 0;
}

void Simulator::apply_reset() {
    keys_.push_back(model_->taps().key);
    pulse(&Inputs::reset, kResetCycles);
    reset_requested_ = false;
    reset_signalled = 0;
    refused_store_.reset();
    dram_rules_.restart(cycle_);
    note_cache_emptied();
    counts_.counters_were_reset();
    watchers_.tell(&Watcher::on_reset);
    if (host_) host_->reset();
    if (flash_board_) flash_board_->count_reset();
}

void Simulator::command_dram(uint32_t phase, uint32_t code, uint32_t bank, uint32_t address) {
    dram_rules_.command(cycle_, phase, code, bank, address);
    dram_.command(code, bank, address);
}

void Simulator::note_cached(uint32_t slot, uint32_t offset) {
    if (slot >= cached_lines_.size()) cached_lines_.resize(slot + 1, kNoLine);
    cached_lines_[slot] = offset / kLineBytes;
}

bool Simulator::cached(uint32_t offset) const {
    return std::find(cached_lines_.begin(), cached_lines_.end(), offset / kLineBytes) != cached_lines_.end();
}

void Simulator::wake_at(uint64_t cycle) {
    wake_cycle_ = cycle;
    pause_cycle_ = std::min(pause_cycle_, cycle);
}

void Simulator::set_cycle_limit(uint64_t cycle) {
    limit_cycle_ = cycle;
    limit_counts_from_main_ = false;
    pause_cycle_ = std::min(pause_cycle_, cycle);
}

pid_t Simulator::fork_into(const char *directory) {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child != 0) return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    is_snapshot_ = true;
    trace(false);
    folder_ = directory;
    return 0;
}

pid_t Simulator::fork_window(const char *directory, uint64_t skip, uint64_t length) {
    const pid_t child = fork_into(directory);
    if (child == 0) window_ = Window(skip, length);
    return child;
}

pid_t Simulator::snapshot(const char *folder) {
    // Copied before the fork, since the parent goes on writing.
    const int output = continue_stream(folder_, folder, "stdout");
    const int errors = continue_stream(folder_, folder, "stderr");
    const pid_t child = fork_into(folder);
    if (child != 0) {
        close(output);
        close(errors);
        return child;
    }
    watchers_.dismiss();
    serial_ = Serial(Serial::kNothing, output);
    if (host_) host_->detach(output, errors);
    return 0;
}

void Simulator::write_host(uint32_t offset, uint32_t word) {
    if (host_ && !ended_) host_->write(offset, word);
}

void Simulator::note_lock() {
    watchers_.cycle().lock.emplace();
    observer_->on_lock();
}

void Simulator::note_trap(uint32_t cause, uint32_t pc, uint32_t value) {
    watchers_.cycle().trap = Trap{cause, pc, value};
    observer_->on_trap(cause, pc, value);
}

void Simulator::note_refused_store(uint32_t address, uint32_t pc) {
    if (!refused_store_) refused_store_ = RefusedStore{address, pc};
}

void Simulator::on_main() {
    const Taps taps = model_->taps();
    window_.reach_main(taps.instructions);
    start_counts(taps);
    if (window_.state() == Window::kSkipping) counts_.stop();
    pause_cycle_ = 0;
    if (limit_counts_from_main_) set_cycle_limit(cycle_ + settings_.number("max-cycles"));
    observer_->on_main();
}

void Simulator::on_end() {
    count();
    counts_.stop();
    ended_ = true;
    pause_cycle_ = 0;
}

void Simulator::flush() {
    pulse(&Inputs::flush, 1);
    for (int i = 0; i < kFlushDelayCycles; i++) tick();
    while (model_->taps().busy && !stop_signalled) tick();
    for (int i = 0; i < kDrainCycles; i++) tick();
}

std::vector<uint8_t> Simulator::read_root() {
    std::vector<uint8_t> root;
    for (inputs_.root_index = 0; root.size() < settings_.number("root-bytes"); inputs_.root_index++) {
        model_->drive(inputs_);
        tick();
        const std::vector<uint8_t> part = model_->taps().root;
        root.insert(root.end(), part.begin(), part.end());
    }
    return root;
}

void Simulator::write_dump(const std::string &folder) {
    flush();
    dram_.save(folder + "/dram.bin");
    const std::vector<uint8_t> root = read_root();
    write_file(folder_ + "/root.bin", root.data(), root.size());
}

void Simulator::write_result() {
    std::ostringstream json;
    json << "{\"ending\": " << ending() << ", ";
    counts_.write(json);
    json << ", \"skipped\": " << window_.skipped() << ", \"window_closed\": " << (window_.state() == Window::kClosed);
    if (refused_store_)
        json << ", \"refused_store\": {\"address\": " << refused_store_->address << ", \"pc\": " << refused_store_->pc << "}";
    if (terminal_)
        json << ", \"console_tail\": \"" << hex({terminal_->get_tail().begin(), terminal_->get_tail().end()}) << '"';
    const Taps taps = model_->taps();
    json << ", \"violation\": {\"offset\": " << taps.violation_offset << ", \"access\": " << taps.violation_access
         << ", \"cause\": " << taps.violation_cause << "}";
    keys_.push_back(taps.key);
    json << ", \"keys\": [";
    for (size_t i = 0; i < keys_.size(); i++) json << (i ? ", \"" : "\"") << hex(keys_[i]) << '"';
    json << "], \"interrupted\": " << stop_signalled << ", \"pc\": " << last_pc_ << ", \"total_cycles\": " << cycle_
         << ", \"sim_seconds\": " << static_cast<double>(std::clock()) / CLOCKS_PER_SEC << "}\n";
    write_file(folder_ + "/result.json", json.str().data(), json.str().size());
}
