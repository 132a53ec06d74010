// The debugger's half inside the simulator. It decides where to stop, and target.py describes what is said then.
//
// It replays the instructions that the CPU has retired, and stops before one by not returning, which holds the
// whole SoC's clock. The replay waits at each store for the bus to answer. The CPU does not, and hears of a refusal
// too late to tell which store it was.
#include <sys/socket.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "csr.h"
#include "program_state.h"
#include "watcher.h"

namespace {

constexpr uint64_t kCyclesBetweenLooks = 1 << 12;
constexpr uint32_t kStoreFault = 7, kEnvironmentCall = 11;

// A breakpoint or a watchpoint. The kinds are numbered as in gdb's protocol.
struct Point {
    enum Kind { kSoftware, kHardware, kWrite, kRead, kAccess };
    uint32_t kind, address, bytes;

    bool breaks_at(uint32_t pc) const { return kind <= kHardware && address == pc; }
    bool watches(const Retired &access) const {
        const bool wanted = access.is_store() ? kind == kWrite || kind == kAccess : access.is_load() && kind >= kRead;
        return wanted && (access.address - address < bytes || address - access.address < access.access_bytes());
    }
};

struct Event {
    enum Fate { kDone, kUnanswered, kRefused, kRefusedForViolation };
    std::variant<Retired, Trap, Lock> what;
    uint64_t cycles;
    Fate fate = kDone;
};

class Target final : public Watcher {
public:
    Target(int socket, uint32_t entry, uint32_t main_ram, std::string payload_path)
        : socket_(socket), main_ram_(main_ram), payload_path_(std::move(payload_path)), points_{{Point::kSoftware, entry, 4}} {}

    void on_cycle(const Cycle &cycle) override {
        if (!attached_) return;
        cycles_ += cycle.counted;
        if (cycle.trap) events_.push_back({*cycle.trap, cycles_});
        if (cycle.retired)
            events_.push_back({*cycle.retired, cycles_, cycle.retired->is_store() ? Event::kUnanswered : Event::kDone});
        if (cycle.lock) {
            lock_ = cycle.lock;
            events_.push_back({*cycle.lock, cycles_});
        }
        // The replay has got as far as the oldest store that had no answer. A refusal is judged a cycle late,
        // since the lock may follow it.
        const std::optional<Answer> answer = std::exchange(last_answer_, cycle.answer);
        if (answer && answer->kind == Answer::kStore && !events_.empty())
            events_.front().fate = fate_of_store(answer->refused);
        if (++since_look_ == kCyclesBetweenLooks) look_for_a_request();
        for (; !events_.empty() && events_.front().fate != Event::kUnanswered; events_.pop_front())
            std::visit([this](const auto &what) { replay(what); }, events_.front().what);
    }

    void on_counts_start() override { cycles_ = 0; }

    void on_reset() override {
        events_.clear();
        last_answer_.reset();
        state_.forget_from(main_ram_);
        has_started_ = false;
        lock_.reset();
        violation_ = kUnseen;
        interrupted_.reset();
    }

private:
    // Where a step goes on once an interrupt's handler is done.
    struct Place {
        uint32_t pc, stack;
    };

    Event::Fate fate_of_store(bool refused) const {
        if (!refused) return Event::kDone;
        // A fetch can overtake stores, which are then refused through no fault of theirs.
        return lock_ && lock_->access != LITESEAL_ACCESS_FETCH ? Event::kRefusedForViolation : Event::kRefused;
    }

    void replay(const Lock &) {
        if (violation_ == kUnseen) violation_ = kDue;
    }

    void replay(const Retired &retired) {
        const Event::Fate fate = events_.front().fate;
        arrive(retired.pc);
        for (const Point &point : points_) {
            if (!point.watches(retired)) continue;
            stop("watchpoint", retired.pc, {point.kind, std::max(point.address, retired.address)});
            break;
        }
        if (fate == Event::kRefusedForViolation && violation_ == kUnseen) violation_ = kDue;
        report_violation(retired.pc);
        if (fate == Event::kRefused && !lock_) stop("trap", retired.pc, {kStoreFault, retired.address});
        if (fate == Event::kDone) state_.execute(retired);
        last_pc_ = retired.pc;
    }

    void replay(const Trap &trap) {
        if (!trap.is_interrupt()) arrive(trap.pc);
        report_violation(trap.pc);
        if (trap.is_interrupt() && stepping_ && !interrupted_ && violation_ == kUnseen)
            interrupted_ = Place{trap.pc, state_.registers()[kStackPointer]};
        if (!trap.is_interrupt() && trap.cause != kEnvironmentCall && violation_ == kUnseen)
            stop("trap", trap.pc, {trap.cause, trap.value});
    }

    // The boot ROM decrypts an image by DMA, which retires no store. So the plaintext comes from a file.
    void load_payload() {
        std::ifstream payload(payload_path_, std::ios::binary);
        uint32_t address = main_ram_;
        for (char byte; payload.get(byte);) state_.write(address++, static_cast<uint8_t>(byte));
    }

    void arrive(uint32_t pc) {
        if (pc >= main_ram_ && !std::exchange(has_started_, true) && !payload_path_.empty()) load_payload();
        if (interrupted_ && interrupted_->pc == pc && interrupted_->stack == state_.registers()[kStackPointer])
            interrupted_.reset();
        const auto breaks = [pc](const Point &point) { return point.breaks_at(pc); };
        if ((stepping_ && !interrupted_) || std::any_of(points_.begin(), points_.end(), breaks)) stop("breakpoint", pc);
        else if (halt_requested_) stop("halt", pc);
    }

    void report_violation(uint32_t pc) {
        if (violation_ != kDue) return;
        violation_ = kReported;
        stop("violation", pc, {lock_->offset, lock_->access, lock_->cause});
    }

    void look_for_a_request() {
        since_look_ = 0;
        char first;
        if (recv(socket_, &first, 1, MSG_PEEK | MSG_DONTWAIT) < 0) return;
        // A CPU that waits for an interrupt retires nothing, and so arrives nowhere.
        if (halt_requested_ && events_.empty()) stop("halt", last_pc_ + 4);
        else halt_requested_ = true;
    }

    void stop(const char *reason, uint32_t pc, const std::vector<uint32_t> &details = {}) {
        std::ostringstream line;
        line << reason << ' ' << (events_.empty() ? cycles_ : events_.front().cycles);
        for (const uint32_t value : state_.registers()) line << ' ' << value;
        line << ' ' << pc;
        for (const uint32_t value : details) line << ' ' << value;
        say(line.str());
        halt_requested_ = false;
        interrupted_.reset();
        while (attached_ && !obey(std::istringstream(hear()))) {}
    }

    // Returns whether the program is to go on.
    bool obey(std::istringstream words) {
        std::string command;
        words >> command;
        if (command == "read") {
            uint32_t address = 0, count = 0;
            words >> address >> count;
            std::string digits;
            for (; count; count--, address++)
                for (const int shift : {4, 0}) digits += "0123456789abcdef"[state_.read(address) >> shift & 15];
            say(digits);
        }
        if (command != "step" && command != "continue") return false;
        stepping_ = command == "step";
        points_.clear();
        for (Point point; words >> point.kind >> point.address >> point.bytes;) points_.push_back(point);
        return true;
    }

    void say(std::string line) {
        line += '\n';
        attached_ = attached_ && send(socket_, line.data(), line.size(), MSG_NOSIGNAL) == ssize_t(line.size());
    }

    std::string hear() {
        std::string line;
        for (char next; (attached_ = recv(socket_, &next, 1, 0) == 1) && next != '\n';) line += next;
        return line;
    }

    const int socket_;
    const uint32_t main_ram_;
    const std::string payload_path_;
    ProgramState state_;
    std::deque<Event> events_;
    std::optional<Answer> last_answer_;
    std::vector<Point> points_;
    std::optional<Lock> lock_;
    enum { kUnseen, kDue, kReported } violation_ = kUnseen;
    std::optional<Place> interrupted_;
    uint64_t cycles_ = 0, since_look_ = 0;
    uint32_t last_pc_ = 0;
    bool attached_ = true, stepping_ = false, halt_requested_ = false, has_started_ = false;
};

}  // namespace

Watcher *liteseal_watcher(const char *argument) {
    int socket = -1;
    uint32_t entry = 0, main_ram = 0;
    std::string payload_path;
    std::istringstream fields(argument);
    std::getline(fields >> socket >> entry >> main_ram >> std::ws, payload_path);
    return new Target(socket, entry, main_ram, payload_path);
}
