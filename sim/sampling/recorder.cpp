// The interpreter for the first pass of a sampled run. It logs the replies of the host device, and predicts the
// cycles of each unit of instructions. recording.py reads the files that it writes.
#include <algorithm>
#include <array>
#include <fstream>

#include "memory_path.h"
#include "parameters.h"
#include "session.h"

namespace {

struct HostLog {
    explicit HostLog(const std::filesystem::path &path) : replies(path, std::ios::binary) {}

    void on_read(uint32_t word) {
        replies.write(reinterpret_cast<const char *>(&word), sizeof word);
        reply_count++;
    }

    void on_write(uint32_t word) { request_digest = extend_digest(request_digest, word); }
    void on_main() { main_reply_index = reply_count; }

    std::ofstream replies;
    uint64_t reply_count = 0, main_reply_index = 0, request_digest = 0;
};

void record_program(Arguments arguments) {
    const Parameters parameters(arguments.directory);
    const std::pair<const char *, uint32_t> accelerators[] = {{"has_sm2", CSR_FEATURES_PRESENT_SM2},
                                                              {"has_sm3", CSR_FEATURES_PRESENT_SM3},
                                                              {"has_sm4", CSR_FEATURES_PRESENT_SM4},
                                                              {"has_ascon", CSR_FEATURES_PRESENT_ASCON}};
    for (const auto &[name, flag] : accelerators)
        if (!parameters.get_number(name)) arguments.features.present &= ~flag;

    MemoryPathModel model(parameters);
    HostLog log(parameters.directory / "replies.bin");
    Session session(arguments, model, log);
    auto &soc = session.machine;
    const auto predict_cycles = [&] { return std::array{soc.estimate_cycles() + model.costs.baseline, model.costs.extra}; };
    soc.run_to_main();
    soc.run_to(parameters.get_number("skip"));

    std::ofstream units(parameters.directory / "units.bin", std::ios::binary);
    const uint64_t unit_length = parameters.get_number("unit_length");
    while (!soc.is_halted() && soc.is_reproducible() && soc.get_position() < arguments.limit) {
        const std::array before = predict_cycles();
        soc.run_to(std::min(soc.get_position() + unit_length, arguments.limit));
        const std::array after = predict_cycles();
        const std::array cycles{static_cast<uint32_t>(after[0] - before[0]), static_cast<uint32_t>(after[1] - before[1])};
        units.write(reinterpret_cast<const char *>(cycles.data()), sizeof cycles);
    }

    session.write_result(model.costs.baseline);
    std::ofstream json(parameters.directory / "recording.json");
    json << "{\"reproducible\": " << soc.is_reproducible() << ", \"exhausted\": " << model.timestamps.exhausted
         << ", \"main_reply_index\": " << log.main_reply_index << ", \"request_digest\": " << log.request_digest << "}\n";
    if (!json.flush() || !units.flush() || !log.replies.flush()) throw std::runtime_error("cannot write the recording");
}

}  // namespace

int main(int argc, char **argv) { return run_main(argc, argv, record_program); }
