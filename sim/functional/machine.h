// The SoC as the interpreter sees it: the CPU's caches, the memories, the host device and the start-up registers.
#pragma once

#include <liteseal/csr.h>
#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <map>
#include <string>
#include <system_error>

#include "cpu.h"

// The values of the `features` page.
struct Features {
    uint32_t ram_bytes, clock_hz, cache_bytes;
    // By default every device is reported, so that a program takes the same path as on the real SoC.
    uint32_t present = ~uint32_t{CSR_FEATURES_PRESENT_PROTECTION};
};

// The directory of one of VexRiscv's direct-mapped caches. A hit also proves that the address has memory.
struct FirstLevelCache {
    static constexpr uint32_t kLineBytes = 32, kSlots = 128, kInvalid = ~0u;

    FirstLevelCache() { lines.fill(kInvalid); }
    bool contains(uint32_t address) const { return lines[address / kLineBytes % kSlots] == address / kLineBytes; }
    void insert(uint32_t address) { lines[address / kLineBytes % kSlots] = address / kLineBytes; }

    std::array<uint32_t, kSlots> lines{};
};

// `MemoryModel` has `fetch`, `load` and `store`, which get the offsets in main RAM that pass the CPU's caches,
// and `flush`. `HostDevice` has `read` and `write`.
template <typename MemoryModel, typename HostDevice> class FunctionalSoc {
public:
    FunctionalSoc(const Features &features, const std::string &rom_path, MemoryModel &model, HostDevice &host)
        : features_(features), model_(model), host_(host) {
        // A guest address is an offset into this reservation, of which only the three memories are accessible.
        void *reservation = mmap(nullptr, size_t{LITESEAL_RAM_BASE} + features.ram_bytes, PROT_NONE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (reservation == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
        memory_ = static_cast<uint8_t *>(reservation);
        map_memory(LITESEAL_ROM_BASE, kRomBytes);
        map_memory(LITESEAL_SRAM_BASE, LITESEAL_SRAM_BYTES);
        map_memory(LITESEAL_RAM_BASE, features.ram_bytes);
        std::ifstream(rom_path).read(reinterpret_cast<char *>(memory_ + LITESEAL_ROM_BASE), kRomBytes);
    }

    Cpu<FunctionalSoc> cpu{*this, LITESEAL_ROM_BASE, LITESEAL_MISA};
    FirstLevelCache instruction_cache, data_cache;
    // The last value that was stored to each register of the `features` and `seal` pages.
    std::map<uint32_t, uint32_t> device_stores;
    // The program has accessed a device that only the RTL has, which ended the run.
    bool used_unmodelled_device = false;
    // Whether `status` of the `seal` page was read. Its `busy` bit is always 0 here.
    bool read_seal_status = false;

    // Runs until the host device calls `enter_main` or `halt`.
    void run_to_main() {
        run_while(UINT64_MAX, [this] { return !in_main_; });
        main_instructions_ = cpu.instructions;
        cpu.used_unmodelled_csr = used_timed_register_ = false;
    }

    // Runs until `get_position` returns `position`, or until `halt`.
    void run_to(uint64_t position) {
        run_while(main_instructions_ + position, [] { return true; });
    }

    void enter_main() {
        in_main_ = true;
        cpu.stop();
    }

    void halt() {
        halted_ = true;
        cpu.stop();
    }

    bool is_halted() const { return halted_; }
    // The number of instructions that have retired since `main`.
    uint64_t get_position() const { return cpu.instructions - main_instructions_; }
    // Whether the RTL would have retired the same instructions since `main`, with the same results.
    bool is_reproducible() const { return !cpu.used_unmodelled_csr && !used_timed_register_; }
    // An estimate of the cycles since reset, without the stalls that `MemoryModel` knows.
    uint64_t estimate_cycles() const { return cpu.instructions + cpu.penalty_cycles + kRefillCycles * refill_count_; }
    const uint8_t *get_bytes(uint32_t address) const { return memory_ + address; }

    // The CPU's side.
    [[gnu::always_inline]] uint32_t fetch(uint32_t address) {
        if (!instruction_cache.contains(address)) [[unlikely]] {
            if (!refill_instructions(address)) throw Fault{Fault::kFetch, address};
        }
        return get_word(address);
    }

    [[gnu::always_inline]] void prefetch(uint32_t address) {
        if (!instruction_cache.contains(address)) [[unlikely]] refill_instructions(address);
    }

    [[gnu::always_inline]] uint32_t load(uint32_t address) {
        if (!data_cache.contains(address)) [[unlikely]] {
            if (!refill_data(address)) return load_device(address);
        }
        return get_word(address);
    }

    [[gnu::always_inline]] void store(uint32_t address, uint32_t value, uint32_t mask) {
        if (is_in_ram(address)) [[likely]] model_.store(address - LITESEAL_RAM_BASE);
        else if (!has_memory(address)) return store_device(address, value);
        get_word(address) = (get_word(address) & ~mask) | (value & mask);
    }

    void fence(uint32_t instruction) {
        if (instruction == LITESEAL_EMPTY_INSTRUCTION_CACHE) instruction_cache = {};
        if (instruction == LITESEAL_EMPTY_DATA_CACHE) data_cache = {};
    }

    // The instruction at `pc` is about to add to sp. `la sp, symbol` may pass the limit on its way.
    [[gnu::always_inline]] void check_stack(uint32_t pc, uint32_t old_sp, uint32_t new_sp) {
        if (int32_t(new_sp) > int32_t(stack_limit_) || int32_t(old_sp) <= int32_t(stack_limit_) || !stack_limit_) return;
        constexpr uint32_t kLuiSp = 0x137, kAuipcSp = 0x117;
        const uint32_t previous = has_memory(pc - 4) ? get_word(pc - 4) & 0xfff : 0;
        if (previous != kLuiSp && previous != kAuipcSp) throw Fault{LITESEAL_MCAUSE_STACK_OVERFLOW, new_sp};
    }

    void needs_hardware() {
        used_unmodelled_device = true;
        halt();
    }

private:
    static constexpr uint32_t kRomBytes = 128 << 10, kPageBytes = 0x800, kDevices = CSR_FEATURES_BASE & 0xffff0000;
    static constexpr uint64_t kRefillCycles = 14, kDeviceCycles = 5;

    void map_memory(uint32_t address, size_t byte_count) {
        if (mprotect(memory_ + address, byte_count, PROT_READ | PROT_WRITE))
            throw std::system_error(errno, std::generic_category(), "mprotect");
    }

    template <typename Condition> void run_while(uint64_t end, Condition condition) {
        while (!halted_ && condition() && cpu.instructions < end) {
            if (run_cpu(end)) continue;
            // The handler's first instruction has trapped, so none will ever retire.
            if (cpu.instructions == last_trap_instructions_) halt();
            last_trap_instructions_ = cpu.instructions;
        }
    }

    [[gnu::noinline]] bool run_cpu(uint64_t end) { return cpu.run(end); }

    uint32_t &get_word(uint32_t address) { return *reinterpret_cast<uint32_t *>(memory_ + address); }
    bool is_in_ram(uint32_t address) const { return address - LITESEAL_RAM_BASE < features_.ram_bytes; }

    bool has_memory(uint32_t address) const {
        return is_in_ram(address) || address - LITESEAL_SRAM_BASE < LITESEAL_SRAM_BYTES || address - LITESEAL_ROM_BASE < kRomBytes;
    }

    // Returns false if `address` has no memory.
    bool refill(FirstLevelCache &cache, uint32_t address) {
        if (!has_memory(address)) return false;
        cache.insert(address);
        refill_count_++;
        return true;
    }

    [[gnu::noinline]] bool refill_instructions(uint32_t address) {
        if (is_in_ram(address)) model_.fetch(address - LITESEAL_RAM_BASE);
        return refill(instruction_cache, address);
    }

    [[gnu::noinline]] bool refill_data(uint32_t address) {
        if (is_in_ram(address)) model_.load(address - LITESEAL_RAM_BASE);
        return refill(data_cache, address);
    }

    [[gnu::noinline]] uint32_t load_device(uint32_t address) {
        cpu.penalty_cycles += kDeviceCycles;
        if (address - LITESEAL_HOST_BASE < kPageBytes) return host_.read(address - LITESEAL_HOST_BASE);
        switch (address) {
        case CSR_FEATURES_PRESENT: return features_.present;
        case CSR_FEATURES_MAIN_RAM_BYTES: return features_.ram_bytes;
        case CSR_FEATURES_CLOCK_HZ: return features_.clock_hz;
        case CSR_FEATURES_CACHE_BYTES: return features_.cache_bytes;
        case CSR_FEATURES_STACK_LIMIT: return stack_limit_;
        case CSR_SEAL_STATUS:
            read_seal_status = true;
            if (!(features_.present & CSR_FEATURES_PRESENT_SEAL)) return 0;
            return CSR_SEAL_STATUS_READY | (features_.present & CSR_FEATURES_PRESENT_PROTECTION ? CSR_SEAL_STATUS_PROTECTED : 0);
        // `sleep` reads the timer's enable bit. A store to it ends the run, so it has its reset value.
        case CSR_TIMER0_EN: case CSR_FEATURES_EV_PENDING: case CSR_SEAL_VIOLATION: return 0;
        default:
            check_device(address, Fault::kLoad);
            used_timed_register_ = true;
            return 0;
        }
    }

    [[gnu::noinline]] void store_device(uint32_t address, uint32_t value) {
        if (address - LITESEAL_HOST_BASE < kPageBytes) return host_.write(address - LITESEAL_HOST_BASE, value);
        check_device(address, Fault::kStore);
        if (address == CSR_FEATURES_STACK_LIMIT) stack_limit_ = value;
        if (address != CSR_SEAL_CONTROL) {
            device_stores[address] = value;
        } else if (value & CSR_SEAL_CONTROL_FLUSH) {
            // The program then polls `busy`, for a number of instructions that only the RTL knows.
            used_timed_register_ = true;
            model_.flush();
        }
    }

    void check_device(uint32_t address, Fault::Cause cause) {
        if ((address & 0xffff0000) != kDevices) throw Fault{cause, address};
        if (address - CSR_FEATURES_BASE >= kPageBytes && address - CSR_SEAL_BASE >= kPageBytes) needs_hardware();
    }

    const Features features_;
    MemoryModel &model_;
    HostDevice &host_;
    uint8_t *memory_ = nullptr;
    uint32_t stack_limit_ = 0;
    uint64_t main_instructions_ = 0, refill_count_ = 0, last_trap_instructions_ = UINT64_MAX;
    bool in_main_ = false, halted_ = false, used_timed_register_ = false;
};
