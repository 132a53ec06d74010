// Which chain of calls led to each instruction.
//
// It keeps no stack, which `longjmp`, an exception or a switch of tasks would put out of step. Each call leaves a
// note of its node under the caller's name and stack pointer, and whatever comes back to that pair finds the note.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

class CallTree {
public:
    static constexpr uint32_t kRoot = 0, kNoFunction = ~0u;
    // How control leaves an instruction. A trap is a call.
    enum Transfer { kOnward, kCall, kReturn };

    struct Node {
        uint32_t parent, function, depth;
    };

    // A parent comes before its children.
    const std::vector<Node> &nodes() const { return nodes_; }
    uint32_t current() const { return current_; }

    void leave(Transfer transfer, uint32_t stack_pointer) {
        transfer_ = transfer;
        if (transfer == kCall) callers_[pair(nodes_[current_].function, stack_pointer)] = current_;
    }

    // Returns whether that has started `function` anew.
    bool arrive(uint32_t function, uint32_t stack_pointer) {
        const Transfer transfer = transfer_;
        transfer_ = kOnward;
        if (transfer == kReturn) {
            const auto caller = callers_.find(pair(function, stack_pointer));
            current_ = caller == callers_.end() ? child(kRoot, function) : caller->second;
            return caller == callers_.end();
        }
        // A function that calls itself stays in its node.
        if (function == nodes_[current_].function) return transfer == kCall;
        current_ = transfer == kCall ? child(current_, function) : jump(function);
        return true;
    }

private:
    // Recursion through several functions has no bound, but the tree must have one.
    static constexpr uint32_t kDeepest = 100, kMostNodes = 100'000;

    static uint64_t pair(uint32_t first, uint32_t second) { return uint64_t{first} << 32 | second; }

    // A tail call counts as a call, unless it closes a loop.
    uint32_t jump(uint32_t function) {
        for (uint32_t node = current_; node != kRoot; node = nodes_[node].parent)
            if (nodes_[node].function == function) return node;
        return child(current_, function);
    }

    uint32_t child(uint32_t parent, uint32_t function) {
        if (nodes_[parent].depth == kDeepest) parent = nodes_[parent].parent;
        if (nodes_.size() >= kMostNodes && !children_.count(pair(parent, function))) parent = kRoot;
        const auto [found, is_new] = children_.try_emplace(pair(parent, function), nodes_.size());
        if (is_new) nodes_.push_back({parent, function, nodes_[parent].depth + 1});
        return found->second;
    }

    std::vector<Node> nodes_{{kRoot, kNoFunction, 0}};
    std::unordered_map<uint64_t, uint32_t> children_, callers_;
    uint32_t current_ = kRoot;
    Transfer transfer_ = kOnward;
};
