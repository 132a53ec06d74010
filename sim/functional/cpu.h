// An interpreter of RV32IM in machine mode, without interrupts. It retires the same instructions as VexRiscv.
//
// `Bus` has `fetch`, `load` and `store`, which throw a `Fault` where there is no memory, and `needs_hardware`.
// A bus that models the SoC also has `prefetch`, for a fetch on a mispredicted path, `fence` and `check_stack`.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "decoder.h"

struct Fault {
    enum Cause {
        kMisalignedFetch = 0, kFetch = 1, kIllegal = 2, kBreakpoint = 3, kMisalignedLoad = 4, kLoad = 5,
        kMisalignedStore = 6, kStore = 7, kCall = 11
    };
    uint32_t cause, value;
};

template <typename Bus> class Cpu {
public:
    Cpu(Bus &bus, uint32_t pc, uint32_t misa = 0) : bus_(bus), pc_(pc) {
        csr_[kMstatus] = kFromMachineMode;
        csr_[kMisa] = misa;
    }

    // Retired instructions, and an estimate of the cycles that jumps and divisions add to them.
    uint64_t instructions = 0, penalty_cycles = 0;
    // Set by an access to a CSR whose value in the RTL is not known here, such as `mcycle`.
    bool used_unmodelled_csr = false;

    uint32_t get_pc() const { return pc_; }
    uint32_t get_register(uint32_t index) const { return x_[index]; }
    uint32_t get_csr(uint32_t number) const { return csr_[number]; }

    // Runs until `instructions` equals `end`, or until `stop` or a trap. Returns false after a trap.
    bool run(uint64_t end) {
        uint32_t pc = pc_;
        uint64_t count = instructions;
        bool trapped = false;
        try {
            Decoded *const decoded_by_pc = decoded_.data();
            for (end_ = end; count < end_; count++) {
                const uint32_t word = bus_.fetch(pc);
                Decoded &decoded = decoded_by_pc[pc / 4 % kDecodedCount];
                if (decoded.word != word) [[unlikely]] decoded = decode_instruction(word);
                pc = execute(decoded, pc, count);
            }
        } catch (const Fault &fault) {
            pc = enter_trap(fault, pc);
            trapped = true;
        }
        pc_ = pc;
        instructions = count;
        return !trapped;
    }

    void step() { run(instructions + 1); }
    // Ends `run` after the current instruction.
    void stop() { end_ = 0; }

private:
    enum Opcode { kFence = 0x0f, kSystem = 0x73 };
    enum Csr {
        kMstatus = 0x300, kMisa = 0x301, kMie = 0x304, kMtvec = 0x305, kMscratch = 0x340, kMepc = 0x341, kMcause = 0x342, kMtval = 0x343,
        kMip = 0x344, kMcycle = 0xb00, kMinstret = 0xb02, kIrqMask = 0xbc0, kCycle = 0xc00, kTime = 0xc01, kInstret = 0xc02,
        kHighHalf = 0x80
    };
    static constexpr uint32_t kEcall = 0x73, kEbreak = 0x100073, kMret = 0x30200073;
    static constexpr uint32_t kEnabled = 0x8, kWasEnabled = 0x80, kFromMachineMode = 0x1800, kInterruptEnables = 0x888;
    static constexpr uint32_t kJumpCycles = 2, kMispredictionCycles = 2, kDivisionCycles = 33;
    static constexpr uint32_t kDecodedCount = 1 << 15;

    // Returns the address of the next instruction. The operations are in the order of their frequency.
    [[gnu::always_inline]] uint32_t execute(const Decoded &decoded, uint32_t pc, uint64_t retired_count) {
        const uint32_t operation = decoded.operation, constant = decoded.constant, a = x_[decoded.first], b = x_[decoded.second];
        const auto get_mask = [](int8_t mask) { return uint32_t(int32_t{mask}); };
        const auto is_less = [&](uint32_t other) { return (a ^ get_mask(decoded.mask) << 31) < (other ^ get_mask(decoded.mask) << 31); };
        const auto get_kind = [&] { return extract_bits(decoded.word, 12, 3); };
        uint32_t result = 0;
        if (operation & Decoded::kAdd) [[likely]] {
            result = a + (b ^ get_mask(decoded.mask)) + constant;
        } else if (operation & Decoded::kLoadWord) {
            result = load(2, a + constant);
        } else if (operation & Decoded::kBranch) {
            if (!(decoded.destination >> (is_less(b) + 2 * (a == b)) & 1)) return pc + 4;
            // VexRiscv predicts that only backward branches are taken.
            if (int32_t(constant) >= 0) mispredict(pc);
            return jump(pc + constant);
        } else if (operation & Decoded::kShift) {
            const uint32_t distance = (b + constant) % 32, sign = -(a >> 31) & get_mask(decoded.mask);
            result = (a << distance & get_mask(decoded.other_mask)) | (((a ^ sign) >> distance ^ sign) & ~get_mask(decoded.other_mask));
        } else if (operation & Decoded::kLogic) {
            result = (a & (b + constant) & get_mask(decoded.mask)) | ((a ^ (b + constant)) & get_mask(decoded.other_mask));
        } else if (operation & Decoded::kStoreWord) {
            store(2, a + constant, b);
            return pc + 4;
        } else if (operation & Decoded::kLoadPart) {
            result = load(get_kind(), a + constant);
        } else if (operation & Decoded::kJump) {
            if (decoded.other_mask) mispredict(pc);
            const uint32_t target = jump(((decoded.other_mask ? a : pc) + constant) & ~1u);
            x_[decoded.destination] = pc + 4;
            return target;
        } else if (operation & Decoded::kStorePart) {
            store(get_kind(), a + constant, b);
            return pc + 4;
        } else if (operation & Decoded::kAdjustStack) {
            result = a + (b ^ get_mask(decoded.mask)) + constant;
            if constexpr (requires { bus_.check_stack(pc, a, result); }) bus_.check_stack(pc, a, result);
        } else if (operation & Decoded::kCompare) {
            result = is_less(b + constant);
        } else if (operation & Decoded::kMultiply) {
            result = get_kind() & 4 ? divide(get_kind(), a, b) : multiply(get_kind(), a, b);
        } else if (operation & Decoded::kAddPc) {
            result = pc + constant;
        } else {
            return execute_system(decoded, pc, retired_count);
        }
        x_[decoded.destination] = result;
        return pc + 4;
    }

    [[gnu::always_inline]] uint32_t jump(uint32_t target) {
        if (target % 4) throw Fault{Fault::kMisalignedFetch, target};
        penalty_cycles += kJumpCycles;
        return target;
    }

    // The two instructions after the one at `pc` reach the decode stage, where a miss starts a refill.
    [[gnu::always_inline]] void mispredict(uint32_t pc) {
        penalty_cycles += kMispredictionCycles;
        if constexpr (requires { bus_.prefetch(pc); }) bus_.prefetch(pc + 8);
    }

    static uint32_t multiply(uint32_t kind, uint32_t a, uint32_t b) {
        const uint64_t wide_a = kind == 3 ? int64_t{a} : int32_t(a), wide_b = kind & 2 ? int64_t{b} : int32_t(b);
        return uint32_t(wide_a * wide_b >> (kind ? 32 : 0));
    }

    // In 64 bits, the one quotient that overflows needs no case of its own.
    uint32_t divide(uint32_t kind, uint32_t a, uint32_t b) {
        penalty_cycles += kDivisionCycles;
        const int64_t wide_a = kind & 1 ? int64_t{a} : int32_t(a), wide_b = kind & 1 ? int64_t{b} : int32_t(b);
        if (!b) return kind & 2 ? a : ~0u;
        return uint32_t(kind & 2 ? wide_a % wide_b : wide_a / wide_b);
    }

    [[gnu::always_inline]] uint32_t load(uint32_t kind, uint32_t address) {
        if (address & ((1u << kind % 4) - 1)) throw Fault{Fault::kMisalignedLoad, address};
        const uint32_t word = bus_.load(address & ~3u);
        if (kind & 2) return word;
        const uint32_t unused_bits = kind & 1 ? 16 : 24, value = word >> address % 4 * 8 << unused_bits;
        return kind & 4 ? value >> unused_bits : uint32_t(int32_t(value) >> unused_bits);
    }

    [[gnu::always_inline]] void store(uint32_t kind, uint32_t address, uint32_t value) {
        if (address & ((1u << kind) - 1)) throw Fault{Fault::kMisalignedStore, address};
        const uint32_t mask = kind == 0 ? 0xff : kind == 1 ? 0xffff : ~0u, shift = address % 4 * 8;
        bus_.store(address & ~3u, value << shift, mask << shift);
    }

    [[gnu::noinline]] uint32_t execute_system(const Decoded &decoded, uint32_t pc, uint64_t retired_count) {
        const uint32_t word = decoded.word, opcode = extract_bits(word, 0, 7), kind = extract_bits(word, 12, 3);
        if (opcode == kFence) {
            if constexpr (requires { bus_.fence(word); }) bus_.fence(word);
        } else if (opcode != kSystem) {
            throw Fault{Fault::kIllegal, word};
        } else if (kind) {
            x_[decoded.destination] = exchange_csr(word, kind & 4 ? decoded.first : x_[decoded.first], retired_count);
        } else {
            return execute_privileged(word, pc);
        }
        return pc + 4;
    }

    uint32_t execute_privileged(uint32_t word, uint32_t pc) {
        if (word == kEcall) throw Fault{Fault::kCall, word};
        if (word == kEbreak) throw Fault{Fault::kBreakpoint, pc};
        if (word != kMret) bus_.needs_hardware();
        csr_[kMstatus] = (csr_[kMstatus] & kWasEnabled) >> 4 | kWasEnabled;
        return csr_[kMepc];
    }

    uint32_t exchange_csr(uint32_t word, uint32_t operand, uint64_t retired_count) {
        const uint32_t number = word >> 20, operation = extract_bits(word, 12, 2);
        const auto counter = uint32_t(retired_count >> (number & kHighHalf ? 32 : 0));
        uint32_t writable = ~0u;
        switch (number) {
        // The runtime emulates `time`.
        case kTime: case kTime | kHighHalf: throw Fault{Fault::kIllegal, word};
        case kMinstret: case kMinstret | kHighHalf: case kInstret: case kInstret | kHighHalf:
            used_unmodelled_csr |= operation == 1 || operand;
            return counter;
        case kMcycle: case kMcycle | kHighHalf: case kCycle: case kCycle | kHighHalf:
            used_unmodelled_csr = true;
            return counter;
        case kMisa: return csr_[kMisa];
        case kMstatus: writable = kEnabled | kWasEnabled | kFromMachineMode; break;
        case kMie: writable = kInterruptEnables; break;
        case kMtvec: case kMscratch: case kMepc: case kMcause: case kMtval: case kIrqMask: break;
        default: used_unmodelled_csr = true;
        }
        const uint32_t old = csr_[number];
        csr_[number] = writable & (operation == 1 ? operand : operation == 2 ? old | operand : old & ~operand);
        if (csr_[kMip]) bus_.needs_hardware();
        return old;
    }

    uint32_t enter_trap(const Fault &fault, uint32_t pc) {
        csr_[kMepc] = pc;
        csr_[kMcause] = fault.cause;
        csr_[kMtval] = fault.value;
        csr_[kMstatus] = (csr_[kMstatus] & kEnabled) << 4 | kFromMachineMode;
        return csr_[kMtvec] & ~3u;
    }

    Bus &bus_;
    uint32_t pc_;
    uint64_t end_ = 0;
    std::array<uint32_t, Decoded::kDiscard + 1> x_{};
    // An entry is valid for any address that holds its `word`, so a store to code invalidates nothing.
    std::vector<Decoded> decoded_ = std::vector<Decoded>(kDecodedCount);
    std::array<uint32_t, 4096> csr_{};
};
