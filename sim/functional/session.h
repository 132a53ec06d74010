// One run of the interpreter with the real host device.
//
// __init__.py gives the command line, and reads the result.json that this writes.
#pragma once

#include <dlfcn.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>

#include "host.h"
#include "host_protocol.h"
#include "machine.h"

struct Arguments {
    Arguments(int argc, char **argv) {
        enum Index { kLibrary = 1, kSettings, kDirectory, kRamBytes, kClockHz, kCacheBytes, kLimit, kStdinIsUnknown, kCount };
        if (argc != kCount) throw std::invalid_argument("wrong number of arguments");
        const auto parse_word = [&](Index index) { return static_cast<uint32_t>(std::stoul(argv[index])); };
        library = argv[kLibrary];
        settings = argv[kSettings];
        directory = argv[kDirectory];
        features = {parse_word(kRamBytes), parse_word(kClockHz), parse_word(kCacheBytes)};
        if (const uint64_t count = std::stoull(argv[kLimit])) limit = count;
        stdin_is_unknown = parse_word(kStdinIsUnknown);
    }

    std::string library, settings, directory;
    Features features{};
    // In instructions from `main`. The command line has 0 for no limit.
    uint64_t limit = UINT64_MAX / 2;
    bool stdin_is_unknown = false;
};

// `HostLog` is notified of the accesses to the host device: `on_read`, `on_write` and `on_main`.
template <typename MemoryModel, typename HostLog> class Session final : public HostListener {
public:
    Session(const Arguments &arguments, MemoryModel &model, HostLog &log)
        : machine(arguments.features, arguments.directory + "/rom.bin", model, *this), arguments_(arguments), log_(log) {
        if (arguments.stdin_is_unknown) replace_stdin_with_probe();
        void *library = dlopen(arguments.library.c_str(), RTLD_NOW);
        const auto make_host = library ? reinterpret_cast<decltype(&liteseal_host)>(dlsym(library, "liteseal_host")) : nullptr;
        host_ = make_host ? make_host(arguments.settings.c_str(), this) : nullptr;
        if (!host_) throw std::runtime_error("the host device did not start");
    }

    FunctionalSoc<MemoryModel, Session> machine;

    void write_result(uint64_t stall_cycles) {
        const char *needs = needs_stdin_ ? "input" : machine.used_unmodelled_device ? "hardware" : "";
        std::ofstream json(arguments_.directory + "/result.json");
        json << "{\"ending\": " << host_->ending() << ", \"needs\": \"" << needs << "\", \"instructions\": "
             << machine.get_position() << ", \"cycles\": " << machine.estimate_cycles() + stall_cycles << "}\n";
        if (!json.flush()) throw std::runtime_error("cannot write result.json");
    }

    uint32_t read(uint32_t offset) {
        const uint32_t word = host_->read(offset);
        log_.on_read(word);
        if (arguments_.stdin_is_unknown && offset == HOST_RESULT && is_probe_consumed()) halt_for_stdin();
        return word;
    }

    void write(uint32_t offset, uint32_t word) {
        // A program may query the size of its input before it reads any. The descriptor is the first argument.
        if (arguments_.stdin_is_unknown && is_size_query_ && word == STDIN_FILENO) halt_for_stdin();
        is_size_query_ = offset == HOST_CALL && (word == HOST_SEEK || word == HOST_FSTAT);
        log_.on_write(word);
        host_->write(offset, word);
    }

    void on_main() override {
        log_.on_main();
        machine.enter_main();
    }

    void on_mark(uint32_t, uint32_t) override {}
    void on_trap(uint32_t, uint32_t, uint32_t) override {}
    void on_end() override { machine.halt(); }

private:
    // One byte in a pipe shows whether standard input has been read, under whichever name or descriptor.
    static void replace_stdin_with_probe() {
        int ends[2];
        if (pipe(ends) || ::write(ends[1], "?", 1) != 1 || close(ends[1]) || dup2(ends[0], STDIN_FILENO) < 0)
            throw std::runtime_error("cannot replace standard input with a pipe");
    }

    static bool is_probe_consumed() {
        int unread_bytes = 0;
        return !ioctl(STDIN_FILENO, FIONREAD, &unread_bytes) && !unread_bytes;
    }

    void halt_for_stdin() {
        needs_stdin_ = true;
        machine.halt();
    }

    const Arguments &arguments_;
    HostLog &log_;
    Host *host_ = nullptr;
    bool is_size_query_ = false, needs_stdin_ = false;
};

// Calls `run` with the parsed command line, and returns the exit status.
template <typename Function> int run_main(int argc, char **argv, Function run) {
    try {
        run(Arguments(argc, argv));
        return EXIT_SUCCESS;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "interpreter: %s\n", error.what());
        return EXIT_FAILURE;
    }
}
