// The host device as a simulator sees it: files, streams, arguments and the program's image.
//
// It is a shared library, so that Verilator's models and Renode use the same code and a change to it
// rebuilds no model. firmware/runtime/host_protocol.h describes the side that programs see.
#pragma once

#include <cstdint>

// What the device tells the simulator. Each call comes from inside `Host::read`.
struct HostListener {
    virtual ~HostListener() = default;
    virtual void on_main() = 0;
    virtual void on_mark(uint32_t number, uint32_t address) = 0;
    virtual void on_trap(uint32_t cause, uint32_t pc, uint32_t value) = 0;
    // The program has exited, or has trapped for good. The simulator should stop.
    virtual void on_end() = 0;
};

struct Host {
    virtual ~Host() = default;

    // One whole-word bus access, `offset` bytes into the device.
    virtual uint32_t read(uint32_t offset) = 0;
    virtual void write(uint32_t offset, uint32_t word) = 0;

    // The SoC was reset: files are closed, standard input is rewound if it can be, output goes on.
    virtual void reset() = 0;

    // For a fork()ed copy: its output goes to these descriptors, and its changes to files stay in memory.
    virtual void detach(int output, int errors) = 0;

    // How the program ended, if it has, as the JSON object that `result_from` reads.
    virtual const char *ending() = 0;
};

// `settings` is the file that `write_settings` wrote. Returns null, after a message, if it is unusable.
extern "C" Host *liteseal_host(const char *settings, HostListener *listener);
