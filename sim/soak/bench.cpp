// The testbench of the memory path for bench.py: a Wishbone master, a LiteDRAM native port with
// random stalls, and monitors. It reaches the Verilated model only through pointers to its ports.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace {

// A port of the model: `size` bytes, little-endian.
struct Wire {
    uint8_t *bytes = nullptr;
    size_t size = 0;

    uint32_t get() const {
        uint32_t value = 0;
        std::memcpy(&value, bytes, size);
        return value;
    }
    void set(uint32_t value) const { std::memcpy(bytes, &value, size); }
};

// As `BenchState` in bench.py.
struct State {
    uint64_t cycles;
    uint32_t stall_percent, latency;
    // The current access. It is complete when `acknowledged` reaches `words`.
    uint32_t address, words, acknowledged, errors, write, fetch, select, data[16];
    // Failure counts of the assertions that are checked in every cycle.
    uint32_t writes_after_lock, data_without_ack, data_not_ready;
};

// As `LogEntry` in bench.py.
struct Entry {
    enum Kind : uint32_t { READ, WRITE, SEAL } kind;
    uint32_t offset;
    uint64_t cycle;
    uint8_t nonce[12];
};

struct Command {
    bool write;
    uint64_t offset, due;
};

struct Snapshot {
    State state;
    std::deque<Command> commands;
    // The bytes of DRAM that have been overwritten since, as they were.
    std::vector<std::pair<uint64_t, uint8_t>> journal;
};

constexpr size_t COMMAND_QUEUE = 12;
constexpr uint32_t INCREMENTING_BURST = 2, END_OF_BURST = 7;

class Bench {
  public:
    using Tick = void (*)(void *model, uint64_t cycles);

    Bench(State &state, void *model, Tick tick, uint8_t *dram, uint64_t seed)
        : state(state), model(model), tick(tick), dram(dram), random(seed) {}

    std::map<std::string, Wire> wires;
    std::vector<Entry> log;
    bool log_dram = false;
    // LiteDRAM shares the engine's reset, and drops the commands it had accepted.
    void reset() {
        commands.clear();
        saved.reset();
    }

    void save() { saved = {state, commands, {}}; }

    void restore() {
        for (auto &journal = saved->journal; !journal.empty(); journal.pop_back())
            dram[journal.back().first] = journal.back().second;
        state = saved->state;
        commands = saved->commands;
        log.clear();
    }

    void write(uint64_t offset, uint8_t byte) {
        if (saved) saved->journal.emplace_back(offset, dram[offset]);
        dram[offset] = byte;
    }

    void cycle() {
        drive_bus();
        drive_dram();
        tick(model, 0);
        watch_bus();
        watch_dram();
        if (seal_started.get()) {
            log.push_back({Entry::SEAL, 0, state.cycles, {}});
            std::memcpy(log.back().nonce, seal_nonce.bytes, seal_nonce.size);
        }
        tick(model, 1);
        state.cycles++;
    }

    bool accessing() const { return state.acknowledged < state.words; }

  private:
    bool stalls() { return random() % 100 < state.stall_percent; }

    void drive_bus() {
        cyc.set(accessing());
        stb.set(accessing());
        if (!accessing()) return;
        adr.set(state.address / 4 + state.acknowledged);
        we.set(state.write);
        fetch.set(state.fetch);
        sel.set(state.select);
        dat_w.set(state.data[state.acknowledged]);
        const bool last = state.acknowledged + 1 == state.words;
        cti.set(state.words == 1 ? 0 : last ? END_OF_BURST : INCREMENTING_BURST);
    }

    void watch_bus() {
        if (dat_r.get() && (!ack.get() || err.get())) state.data_without_ack++;
        if (!ack.get()) return;
        if (!accessing()) {
            state.data_without_ack++;
            return;
        }
        state.errors += err.get();
        if (!state.write) state.data[state.acknowledged] = dat_r.get();
        state.acknowledged++;
    }

    // Commands are served in order, one a cycle at best. The data lines hold noise between responses.
    void drive_dram() {
        const bool serving = !commands.empty() && commands.front().due <= state.cycles && !stalls();
        cmd_ready.set(commands.size() < COMMAND_QUEUE && !stalls());
        wdata_ready.set(serving && commands.front().write);
        rdata_valid.set(serving && !commands.front().write);
        if (rdata_valid.get()) std::memcpy(rdata.bytes, dram + commands.front().offset, rdata.size);
        else std::memset(rdata.bytes, static_cast<int>(random()), rdata.size);
    }

    void watch_dram() {
        if (wdata_ready.get()) {
            // LiteDRAM takes the data whether it is valid or not.
            state.data_not_ready += !wdata_valid.get();
            for (size_t byte = 0; byte < wdata.size; byte++)
                if (wdata_we.bytes[byte / 8] >> byte % 8 & 1) write(commands.front().offset + byte, wdata.bytes[byte]);
        }
        if (wdata_ready.get() || rdata_valid.get()) {
            const Command served = commands.front();
            commands.pop_front();
            if (log_dram)
                log.push_back({served.write ? Entry::WRITE : Entry::READ, uint32_t(served.offset), state.cycles, {}});
        }
        if (!cmd_valid.get()) return;
        state.writes_after_lock += cmd_we.get() && locked.get();
        if (cmd_ready.get())
            commands.push_back({cmd_we.get() != 0, uint64_t{cmd_addr.get()} * rdata.size, state.cycles + state.latency});
    }

    State &state;
    void *model;
    Tick tick;
    uint8_t *dram;
    std::minstd_rand random;
    std::deque<Command> commands;
    std::optional<Snapshot> saved;

    Wire &cyc = wires["bus.cyc"], &stb = wires["bus.stb"], &we = wires["bus.we"], &adr = wires["bus.adr"];
    Wire &sel = wires["bus.sel"], &cti = wires["bus.cti"], &fetch = wires["bus.fetch"];
    Wire &dat_w = wires["bus.dat_w"], &dat_r = wires["bus.dat_r"], &ack = wires["bus.ack"], &err = wires["bus.err"];
    Wire &cmd_valid = wires["dram.cmd.valid"], &cmd_ready = wires["dram.cmd.ready"];
    Wire &cmd_we = wires["dram.cmd.we"], &cmd_addr = wires["dram.cmd.addr"];
    Wire &wdata_valid = wires["dram.wdata.valid"], &wdata_ready = wires["dram.wdata.ready"];
    Wire &wdata = wires["dram.wdata.data"], &wdata_we = wires["dram.wdata.we"];
    Wire &rdata_valid = wires["dram.rdata.valid"], &rdata = wires["dram.rdata.data"];
    Wire &locked = wires["locked"], &seal_started = wires["taps.seal.started"], &seal_nonce = wires["taps.seal.nonce"];
};

}  // namespace

extern "C" {

Bench *bench_open(State *state, void *model, Bench::Tick tick, uint8_t *dram, uint64_t seed) {
    return new Bench(*state, model, tick, dram, seed);
}

void bench_close(Bench *bench) { delete bench; }

void bench_wire(Bench *bench, const char *name, uint8_t *bytes, uint64_t size) { bench->wires[name] = {bytes, size}; }

void bench_reset(Bench *bench) { bench->reset(); }

void bench_save(Bench *bench) { bench->save(); }

void bench_restore(Bench *bench) { bench->restore(); }

void bench_tamper(Bench *bench, uint64_t offset, const uint8_t *bytes, uint64_t size) {
    for (uint64_t i = 0; i < size; i++) bench->write(offset + i, bytes[i]);
}

void bench_log_dram(Bench *bench, bool on) { bench->log_dram = on; }

// Runs `cycles` cycles; or fewer, if an access is under way and ends, or if `wire` is given and shows `value`.
void bench_run(Bench *bench, uint64_t cycles, const uint8_t *wire, int value) {
    const bool until_answered = bench->accessing();
    for (; cycles && (!until_answered || bench->accessing()) && (!wire || *wire != value); cycles--) bench->cycle();
}

// Moves up to `most` of the oldest entries of the log into `entries`.
uint64_t bench_take_log(Bench *bench, Entry *entries, uint64_t most) {
    const uint64_t count = std::min<uint64_t>(most, bench->log.size());
    std::copy_n(bench->log.begin(), count, entries);
    bench->log.erase(bench->log.begin(), bench->log.begin() + static_cast<std::ptrdiff_t>(count));
    return count;
}
}
