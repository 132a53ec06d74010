// Decodes RV32IM into a few general operations, so that the interpreter selects one with few branches.
#pragma once

#include <cstdint>

inline uint32_t extract_bits(uint32_t word, int low, int count) { return word >> low & ((1u << count) - 1); }

struct alignas(16) Decoded {
    // One bit each. A compiler turns comparisons with consecutive numbers into an indirect jump, which costs more
    // than a whole instruction on a host that disables their prediction.
    enum Operation : uint16_t {
        kSystem = 0,
        kAdd = 1 << 0, kLoadWord = 1 << 1, kBranch = 1 << 2, kStoreWord = 1 << 3, kShift = 1 << 4, kLogic = 1 << 5,
        kJump = 1 << 6, kLoadPart = 1 << 7, kStorePart = 1 << 8, kCompare = 1 << 9, kMultiply = 1 << 10,
        kAdjustStack = 1 << 11, kAddPc = 1 << 12
    };
    // Results for x0 go to this extra register.
    static constexpr uint8_t kDiscard = 32, kStackPointer = 2;
    // The bits of a branch's `destination` that make it taken, by how its first operand compares with its second.
    static constexpr uint8_t kIfGreater = 1, kIfLess = 2, kIfEqual = 4;

    uint32_t word = 0, constant = 0;
    uint16_t operation = kSystem;
    // An unused source is x0.
    uint8_t destination = 0, first = 0, second = 0;
    // 0 or -1. For kAdd and kAdjustStack, `mask` inverts the second operand. For kLogic, `mask` enables the AND of the
    // operands and `other_mask` their XOR. Otherwise `mask` means signed, and `other_mask` a left shift or a jalr.
    int8_t mask = 0, other_mask = 0;
};

// Completes `decoded` for an instruction of the opcodes OP and OP-IMM.
inline void decode_arithmetic(Decoded &decoded, bool has_two_registers) {
    const uint32_t kind = extract_bits(decoded.word, 12, 3);
    const bool is_alternative = extract_bits(decoded.word, 30, 1);
    if (has_two_registers && extract_bits(decoded.word, 25, 1)) {
        decoded.operation = Decoded::kMultiply;
    } else if (kind == 0) {
        const bool adjusts_stack = decoded.destination == Decoded::kStackPointer && decoded.first == Decoded::kStackPointer;
        decoded.operation = adjusts_stack ? Decoded::kAdjustStack : Decoded::kAdd;
        if (has_two_registers && is_alternative) decoded.mask = -1, decoded.constant = 1;
    } else if (kind == 1 || kind == 5) {
        decoded.operation = Decoded::kShift;
        decoded.mask = is_alternative ? -1 : 0;
        decoded.other_mask = kind == 1 ? -1 : 0;
    } else if (kind < 4) {
        decoded.operation = Decoded::kCompare;
        decoded.mask = kind == 2 ? -1 : 0;
    } else {
        decoded.operation = Decoded::kLogic;
        decoded.mask = kind != 4 ? -1 : 0;
        decoded.other_mask = kind != 7 ? -1 : 0;
    }
}

[[gnu::noinline]] inline Decoded decode_instruction(uint32_t word) {
    enum Opcode {
        kLoad = 0x03, kImmediate = 0x13, kAuipc = 0x17, kStore = 0x23, kRegisters = 0x33, kLui = 0x37, kBranch = 0x63,
        kJalr = 0x67, kJal = 0x6f
    };
    const auto bits = [word](int low, int count) { return extract_bits(word, low, count); };
    // The word's sign, from bit `low` upward.
    const auto sign = [word](int low) { return -(word >> 31) << low; };
    const uint32_t opcode = bits(0, 7), kind = bits(12, 3);
    Decoded decoded{.word = word, .constant = sign(11) | bits(20, 11)};
    decoded.destination = bits(7, 5) ? bits(7, 5) : Decoded::kDiscard;
    if (opcode != kLui && opcode != kJal) decoded.first = bits(15, 5);
    if (opcode == kRegisters || opcode == kStore || opcode == kBranch) decoded.second = bits(20, 5);
    switch (opcode) {
    case kRegisters: decoded.constant = 0; [[fallthrough]];
    case kImmediate: decode_arithmetic(decoded, opcode == kRegisters); break;
    case kLui: case kAuipc:
        decoded.operation = opcode == kLui ? Decoded::kAdd : Decoded::kAddPc;
        decoded.constant = word & ~0xfffu;
        break;
    case kLoad: decoded.operation = kind == 2 ? Decoded::kLoadWord : Decoded::kLoadPart; break;
    case kStore:
        decoded.operation = kind == 2 ? Decoded::kStoreWord : Decoded::kStorePart;
        decoded.constant = (decoded.constant & ~31u) | bits(7, 5);
        break;
    case kBranch:
        decoded.operation = Decoded::kBranch;
        decoded.constant = sign(12) | bits(7, 1) << 11 | bits(25, 6) << 5 | bits(8, 4) << 1;
        decoded.destination = (kind < 4 ? Decoded::kIfEqual : Decoded::kIfLess) ^ (kind & 1 ? 7 : 0);
        decoded.mask = kind < 6 ? -1 : 0;
        break;
    case kJal: decoded.constant = sign(20) | bits(12, 8) << 12 | bits(20, 1) << 11 | bits(21, 10) << 1; [[fallthrough]];
    case kJalr:
        decoded.operation = Decoded::kJump;
        decoded.other_mask = opcode == kJalr ? -1 : 0;
        break;
    default: break;
    }
    return decoded;
}
