// The simulator's plug-in that carries out a plan. It is given a folder, reads `plan` there and
// writes `events`, one a row: cycle since power-on, kind, three numbers. `attacks/events.py` reads them.
#include <sys/stat.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>
#include <iostream>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <system_error>
#include <utility>

#include "bus_recorder.h"
#include "faulty_dram.h"
#include "observer.h"
#include "plan.h"

namespace {

// A program in a loop could otherwise fill the disk with events of these kinds.
constexpr size_t MOST_OF_A_KIND = 1000;
// After a lock, a handler that needs DRAM traps for ever. One that lies on chip needs only a few traps.
constexpr size_t MOST_TRAPS_WHILE_LOCKED = 8;

// A step, and what has become of it.
struct Armed {
    const Step *step;
    size_t trial;
    size_t index;
    std::vector<uint64_t> transfers;   // completed, for each watched line or tag
    uint64_t fired = 0;                // its place in the order of firing, from 1
    std::vector<std::vector<uint8_t>> saved = {};  // by a record, for each span
};

class Injector final : public Observer {
public:
    Injector(Machine &machine, std::string folder)
        : machine_(machine),
          folder_(std::move(folder)),
          plan_(read_plan(folder_ + "/plan", machine.dram_bytes())),
          dram_(machine.dram(), plan_.zones) {
        if (plan_.record_bus) bus_.emplace(folder_ + "/bus");
        for (size_t trial = 0; trial < plan_.trials.size(); trial++) {
            std::vector<Armed> &steps = trials_.emplace_back();
            for (const Step &step : plan_.trials[trial])
                steps.push_back({&step, trial, steps.size(), std::vector<uint64_t>(step.watched.size())});
        }
        if (!plan_.windows.empty()) machine_.trace(false);
        for (Window window : plan_.windows) {
            alarms_.emplace(window.open, [this] { machine_.trace(true); });
            alarms_.emplace(window.close, [this] { machine_.trace(false); });
        }
        ring_alarms();
    }

    void on_main() override {
        log("main");
        traps_while_locked_.reset();
        if (std::exchange(started_, true)) return;
        for (std::vector<Armed> &steps : trials_)
            for (Armed &armed : steps) arm(armed);
        ring_alarms();
    }

    void on_wake() override { ring_alarms(); }

    void on_mark(uint32_t number, uint32_t address) override {
        uint64_t nth = ++marks_seen_[number];
        auto due = [&](const Armed *armed) { return armed->step->number == number && armed->step->nth == nth; };
        if (has_room("mark") || nth == 1 || std::any_of(at_marks_.begin(), at_marks_.end(), due))
            log("mark", number, nth, address);
        for (Armed *armed : at_marks_)
            if (due(armed)) fire(*armed);
    }

    void on_read(uint32_t offset, uint8_t *bytes, size_t count) override {
        Range word{offset, static_cast<uint32_t>(count)};
        watch(When::BeforeRead, word);
        if (offset % LINE_BYTES == 0 || offset != next_read_) read_is_logged_ = false;
        next_read_ = word.end();
        if (dram_.faulty() && dram_.read(word, bytes) && !std::exchange(read_is_logged_, true))
            if (has_room("bad-read")) log("bad-read", offset);
        if (!awaited_lines_.empty() && awaited_lines_.erase(offset)) log("line-read", offset);
        if (bus_) bus_->add(machine_.cycle(), 'r', word, bytes);
    }

    bool on_write(uint32_t offset, uint8_t *bytes, size_t count) override {
        Range word{offset, static_cast<uint32_t>(count)};
        watch(When::BeforeWrite, word);
        if (bus_) bus_->add(machine_.cycle(), 'w', word, bytes);
        if (dram_.faulty()) {
            dram_.write(word, bytes);
            log_damage();
        } else {
            std::copy_n(bytes, count, machine_.dram() + offset);
        }
        watch(When::AfterWrite, word);
        return false;
    }

    void on_lock() override {
        log("lock");
        traps_while_locked_ = 0;
    }

    void on_trap(uint32_t mcause, uint32_t mepc, uint32_t mtval) override {
        if (traps_while_locked_ || has_room("trap")) log("trap", mcause, mepc, mtval);
        if (traps_while_locked_ && ++*traps_while_locked_ == MOST_TRAPS_WHILE_LOCKED) {
            log("stuck");
            machine_.set_cycle_limit(machine_.cycle());
        }
    }

    void on_end() override {
        log("end");
        bus_.reset();
        std::ofstream(folder_ + "/events") << events_.str();
    }

private:
    void arm(Armed &armed) {
        if (armed.step->when == When::Cycle)
            alarms_.emplace(machine_.cycle() + armed.step->number, [this, &armed] { fire(armed); });
        else
            (armed.step->when == When::Mark ? at_marks_ : at_transfers_).push_back(&armed);
    }

    void ring_alarms() {
        while (!alarms_.empty() && alarms_.begin()->first <= machine_.cycle())
            alarms_.extract(alarms_.begin()).mapped()();
        if (!alarms_.empty()) machine_.wake_at(alarms_.begin()->first);
    }

    // A transfer counts once its last byte has passed, so a read that the engine gives up does not.
    void watch(When when, Range word) {
        for (Armed *armed : at_transfers_) {
            const Step &step = *armed->step;
            if (step.when != when || armed->fired) continue;
            bool one_begun = false, all_complete = true;
            for (size_t i = 0; i < step.watched.size(); i++) {
                Range unit = plan_.zones.unit_of(step.watched[i]);
                one_begun |= word.holds(unit.offset) && armed->transfers[i] + 1 >= step.nth;
                armed->transfers[i] += word.holds(unit.end() - 1);
                all_complete &= armed->transfers[i] >= step.nth;
            }
            if (when == When::AfterWrite ? all_complete : one_begun) fire(*armed);
        }
    }

    void fire(Armed &armed) {
        if (own_trial_ && *own_trial_ != armed.trial) return;
        armed.fired = ++steps_fired_;
        const Step &step = *armed.step;
        if (plan_.snapshots && !own_trial_) {
            // A record leaves the run clean, so the snapshot waits for the step that does not.
            if (step.action == Action::Record) return act(armed);
            if (!enter_snapshot(armed.trial)) return;
        }
        log("step", armed.index, machine_.cached(step.line));
        act(armed);
        if (step.action != Action::Record && !step.spans.empty()) awaited_lines_.insert(step.line);
        log_damage();
    }

    // Returns true in the snapshot, and false in the clean run once the snapshot has ended.
    bool enter_snapshot(size_t trial) {
        std::string folder = folder_ + "/" + std::to_string(trial);
        if (mkdir(folder.c_str(), 0700) != 0 && errno == EEXIST) return false;
        pid_t child = machine_.snapshot(folder.c_str());
        if (child < 0) {
            std::cerr << "no snapshot: " << std::generic_category().message(errno) << '\n';
            std::_Exit(EXIT_FAILURE);
        }
        if (child == 0) {
            own_trial_ = trial;
            folder_ = folder;
            return true;
        }
        while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
        }
        return false;
    }

    void act(Armed &armed) {
        const Step &step = *armed.step;
        switch (step.action) {
        case Action::Spoof:
        case Action::Relocate:
        case Action::Replay:
            forge(armed);
            break;
        case Action::Record:
            for (const Span &span : step.spans) armed.saved.push_back(dram_.copy(span));
            break;
        case Action::Drop:
            for (const Span &span : step.spans) dram_.drop_next_write(span);
            break;
        case Action::Alias:
            for (const Span &span : step.spans) dram_.alias(span);
            break;
        case Action::Reset:
            machine_.reset();
            break;
        case Action::Nothing:
            break;
        }
    }

    void forge(const Armed &armed) {
        // Every source is read before any byte is changed, because the two may overlap.
        std::vector<std::pair<uint32_t, std::vector<uint8_t>>> changes;
        for (const Span &span : armed.step->spans) {
            Forgery forgery = forgery_for(armed, span);
            if (armed.step->in_flight)
                dram_.forge_next_read(span, forgery);
            else
                forgery(span, changes.emplace_back(span.offset, dram_.copy(span)).second.data());
        }
        for (const auto &[offset, bytes] : changes) dram_.overwrite(offset, bytes);
    }

    Forgery forgery_for(const Armed &armed, const Span &span) {
        if (armed.step->action == Action::Spoof)
            return [&span](Range range, uint8_t *bytes) {
                for (uint32_t i = 0; i < range.size; i++)
                    bytes[i] ^= span.pattern[(range.offset - span.offset + i) % span.pattern.size()];
            };
        if (armed.step->action == Action::Relocate)
            return [this, &span](Range range, uint8_t *bytes) {
                std::copy_n(machine_.dram() + span.source + (range.offset - span.offset), range.size, bytes);
            };
        const Armed *record = latest_record(armed, span);
        if (!record) log("unrecorded", armed.index);
        return [record](Range range, uint8_t *bytes) {
            for (size_t i = 0; record && i < record->saved.size(); i++) {
                const Span &saved = record->step->spans[i];
                if (Range both = saved.overlap(range); both.size)
                    std::copy_n(&record->saved[i][both.offset - saved.offset], both.size,
                                bytes + (both.offset - range.offset));
            }
        };
    }

    const Armed *latest_record(const Armed &replay, const Span &span) const {
        const Armed *latest = nullptr;
        for (size_t index : span.records) {
            const Armed &record = trials_[replay.trial].at(index);
            if (record.fired > (latest ? latest->fired : 0)) latest = &record;
        }
        return latest;
    }

    void log_damage() {
        bool damaged = dram_.damaged_lines() > 0;
        if (std::exchange(damaged_, damaged) != damaged) log(damaged ? "damaged" : "overwritten");
    }

    bool has_room(const std::string &kind) { return ++logged_[kind] <= MOST_OF_A_KIND; }

    void log(const char *kind, uint64_t first = 0, uint64_t second = 0, uint64_t third = 0) {
        events_ << machine_.cycle() << ' ' << kind << ' ' << first << ' ' << second << ' ' << third << '\n';
    }

    Machine &machine_;
    std::string folder_;
    Plan plan_;
    FaultyDram dram_;
    std::optional<BusRecorder> bus_;

    std::vector<std::vector<Armed>> trials_;
    std::vector<Armed *> at_marks_, at_transfers_;
    std::multimap<uint64_t, std::function<void()>> alarms_;
    std::map<uint32_t, uint64_t> marks_seen_;
    std::optional<size_t> own_trial_;  // set in a snapshot
    std::optional<size_t> traps_while_locked_;
    uint64_t steps_fired_ = 0;
    bool started_ = false;

    std::ostringstream events_;
    std::map<std::string, size_t> logged_;
    std::set<uint32_t> awaited_lines_;  // aimed at, and not read since
    uint32_t next_read_ = 0;
    bool read_is_logged_ = false;
    bool damaged_ = false;
};

}  // namespace

extern "C" Observer *liteseal_observer(Machine &machine, const char *folder) { return new Injector(machine, folder); }
