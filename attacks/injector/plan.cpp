// A plan is words apart by white space: the fields of plan.h in order, each list after its length.
#include "plan.h"

#include <fstream>
#include <map>
#include <stdexcept>
#include <string>

namespace {

const std::map<std::string, When> TRIGGERS = {
    {"mark", When::Mark},
    {"cycle", When::Cycle},
    {"before-read", When::BeforeRead},
    {"before-write", When::BeforeWrite},
    {"after-write", When::AfterWrite},
};

const std::map<std::string, Action> ACTIONS = {
    {"spoof", Action::Spoof},   {"relocate", Action::Relocate}, {"record", Action::Record},
    {"replay", Action::Replay}, {"drop", Action::Drop},         {"alias", Action::Alias},
    {"reset", Action::Reset},   {"nothing", Action::Nothing},
};

class Reader {
public:
    Reader(std::istream &text, size_t dram_bytes) : text_(text), dram_bytes_(dram_bytes) {}

    void read(Plan &plan) { read_each(plan.zones, plan.snapshots, plan.record_bus, plan.windows, plan.trials); }

private:
    template <typename... Fields>
    void read_each(Fields &...fields) {
        (read(fields), ...);
    }

    template <typename Word>
    void read(Word &word) {
        if (!(text_ >> word)) throw std::runtime_error("the injector's plan is cut short");
    }

    template <typename Item>
    void read(std::vector<Item> &items) {
        items.resize(next<size_t>());
        for (Item &item : items) read(item);
    }

    template <typename Word>
    Word next() {
        Word word{};
        read(word);
        return word;
    }

    void read(uint8_t &byte) { byte = static_cast<uint8_t>(next<unsigned>()); }
    void read(When &when) { when = TRIGGERS.at(next<std::string>()); }
    void read(Action &action) { action = ACTIONS.at(next<std::string>()); }
    void read(Window &window) { read_each(window.open, window.close); }
    void read(Zone &zone) { read_each(zone.offset, zone.stride, zone.size); }
    void read(Zones &zones) { read_each(zones.blocks, zones.tags); }

    void read(Span &span) {
        read_each(span.offset, span.size, span.source, span.pattern, span.records);
        if (size_t{std::max(span.offset, span.source)} + span.size > dram_bytes_)
            throw std::runtime_error("the injector's plan leaves the DRAM");
    }

    void read(Step &step) {
        read_each(step.when, step.number, step.nth, step.watched);
        read_each(step.action, step.in_flight, step.line, step.spans);
    }

    std::istream &text_;
    size_t dram_bytes_;
};

}  // namespace

Plan read_plan(const std::string &path, size_t dram_bytes) {
    std::ifstream text(path);
    Plan plan;
    Reader(text, dram_bytes).read(plan);
    return plan;
}
