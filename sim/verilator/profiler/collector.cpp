// Charges every counted cycle to a chain of calls, and every event of the memory path to a part of memory too.
//
// A cycle goes to the instruction that retires next, which is the one that the CPU is waiting for. collector.py
// writes the map that this starts from, and reads what it leaves.
#include <algorithm>
#include <array>
#include <fstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "call_tree.h"
#include "watcher.h"

namespace {

constexpr uint32_t kJal = 0x6f, kJalr = 0x67, kRet = 0x00008067, kMret = 0x30200073;
// The opcodes with a constant and with two registers end alike.
constexpr uint32_t kArithmetic = 0x13;
// The columns of `Costs`. Those from kEvents on are the bits of `Cycle::events`.
enum Column { kCalls, kCycles, kInstructions, kEvents };
// The first owners of data. Symbols follow.
enum Owner { kCode, kStack };

using Costs = std::vector<uint64_t>;

// Gives each address an owner, from a list of the addresses at which that changes. The first of them is 0.
class AddressMap {
public:
    explicit AddressMap(std::istream &numbers) {
        size_t count = 0;
        numbers >> count;
        starts_.resize(count);
        owners_.resize(count);
        for (size_t i = 0; i < count; i++) numbers >> starts_[i] >> owners_[i];
        starts_.push_back(uint64_t{1} << 32);
    }

    uint32_t owner(uint32_t address) {
        if (address < starts_[last_] || address >= starts_[last_ + 1])
            last_ = std::upper_bound(starts_.begin(), starts_.end(), address) - starts_.begin() - 1;
        return owners_[last_];
    }

private:
    std::vector<uint64_t> starts_;
    std::vector<uint32_t> owners_;
    size_t last_ = 0;
};

// What has happened, while it is not yet known for whom.
class Account {
public:
    void add_events(uint64_t events) {
        for (size_t column = kEvents; events; events >>= 1, column++)
            if (events & 1) add(column);
    }

    void add(size_t column) {
        unsettled_[column]++;
        columns_ = std::max(columns_, column + 1);
    }

    void settle(uint32_t payer) {
        if (payer >= rows_.size()) rows_.resize(payer + 1);
        Costs &row = rows_[payer];
        if (row.size() < columns_) row.resize(columns_);
        for (size_t column = 0; column < columns_; column++) row[column] += std::exchange(unsettled_[column], 0);
        columns_ = 0;
    }

    // A JSON list of rows. Zeros at the end of either are left out.
    void write(std::ostream &json) const {
        json << '[';
        for (const Costs &row : rows_) {
            json << (&row == rows_.data() ? "[" : ", [");
            for (size_t column = 0; column < row.size(); column++) json << (column ? ", " : "") << row[column];
            json << ']';
        }
        json << ']';
    }

private:
    std::array<uint64_t, kEvents + 64> unsettled_{};
    size_t columns_ = 0;
    std::vector<Costs> rows_;
};

class Collector final : public Watcher {
public:
    Collector(std::istream &&map, std::string output) : functions_(map), data_(map), output_(std::move(output)) {
        map >> ram_start_ >> ram_end_;
        stack_bottom_ = ram_end_;
    }

    void on_cycle(const Cycle &cycle) override {
        counted_ = cycle.counted;
        if (counted_) {
            by_node_.add(kCycles);
            by_node_.add_events(cycle.events);
            by_owner_.add_events(cycle.events);
        }
        if (cycle.answer && cycle.answer->address >= ram_start_ && cycle.answer->address < ram_end_)
            by_owner_.settle(last_owner_ = owner_of(*cycle.answer));
        if (cycle.trap) {
            arrive(cycle.trap->pc);
            by_node_.settle(tree_.current());
            tree_.leave(CallTree::kCall, stack_pointer_);
        }
        if (cycle.retired) retire(*cycle.retired);
    }

    void on_counts_start() override { by_node_ = by_owner_ = Account(); }

    void on_reset() override { tree_.leave(CallTree::kReturn, stack_pointer_); }

    void on_end() override {
        by_node_.settle(tree_.current());
        by_owner_.settle(last_owner_);
        std::ofstream json(output_);
        json << "{\"nodes\": [";
        for (const CallTree::Node &node : tree_.nodes())
            json << (node.depth ? ", [" : "[") << node.parent << ", " << node.function << ']';
        json << "], \"by_node\": ";
        by_node_.write(json);
        json << ", \"by_owner\": ";
        by_owner_.write(json);
        if (!(json << "}\n").flush()) throw std::runtime_error("cannot write " + output_);
    }

private:
    void arrive(uint32_t pc) {
        if (tree_.arrive(functions_.owner(pc), stack_pointer_) && counted_) by_node_.add(kCalls);
    }

    void retire(const Retired &retired) {
        arrive(retired.pc);
        if (counted_) by_node_.add(kInstructions);
        by_node_.settle(tree_.current());
        if (retired.destination == kStackPointer) move_stack_pointer(retired);
        if (retired.destination == kReturnAddress && (retired.opcode() == kJal || retired.opcode() == kJalr))
            tree_.leave(CallTree::kCall, stack_pointer_);
        else if (retired.instruction == kRet || retired.instruction == kMret)
            tree_.leave(CallTree::kReturn, stack_pointer_);
    }

    // The stack is what sp has reached from the end of RAM by arithmetic. A task's own is a variable like any other.
    void move_stack_pointer(const Retired &retired) {
        const bool is_arithmetic = retired.opcode() % 0x20 == kArithmetic && retired.first_source() == kStackPointer;
        if (is_arithmetic && stack_pointer_ >= stack_bottom_ && retired.result >= ram_start_)
            stack_bottom_ = std::min(stack_bottom_, retired.result);
        stack_pointer_ = retired.result;
    }

    uint32_t owner_of(const Answer &answer) {
        if (answer.kind == Answer::kFetch) return kCode;
        return answer.address >= stack_bottom_ ? uint32_t{kStack} : data_.owner(answer.address);
    }

    AddressMap functions_, data_;
    const std::string output_;
    CallTree tree_;
    Account by_node_, by_owner_;
    uint32_t ram_start_ = 0, ram_end_ = 0, stack_bottom_ = 0, stack_pointer_ = 0, last_owner_ = kCode;
    bool counted_ = false;
};

}  // namespace

// `folder` is the run's.
Watcher *liteseal_watcher(const char *folder) {
    return new Collector(std::ifstream(std::string(folder) + "/profile.map"), std::string(folder) + "/costs.json");
}
