// The seam for plug-ins. A plug-in is a shared library that defines `liteseal_observer`. It needs
// only this header and model.h, so one model serves every plug-in.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model.h"

// What a plug-in may do to the running simulator.
class Machine {
public:
    // The DRAM array, in the order of dram.bin.
    virtual uint8_t *dram() = 0;
    virtual size_t dram_bytes() const = 0;
    // Whether the write-back cache holds the line of this offset in DRAM. Never, on the stock SoC.
    virtual bool cached(uint32_t offset) const = 0;
    // Cycles since power-on. A reset does not set it back.
    virtual uint64_t cycle() const = 0;
    // Asks for one call of `on_wake` at that cycle, in place of any earlier request.
    virtual void wake_at(uint64_t cycle) = 0;
    // Ends the run at that cycle, as --max-cycles does.
    virtual void set_cycle_limit(uint64_t cycle) = 0;
    // Resets the whole SoC after this cycle. DRAM keeps its bytes, and the program is loaded again.
    virtual void reset() = 0;
    // Opens or closes the window of the trace file. It is open from the start unless closed here.
    virtual void trace(bool on) = 0;
    // Forks, and returns what fork() does. The child runs on, changes no file of the parent's, and
    // leaves its result and its whole output in `folder`, which must exist.
    virtual pid_t snapshot(const char *folder) = 0;
    // Forks, and returns what fork() does. After its next `HostListener::on_main`, the child lets `skip`
    // instructions retire, measures `length` more, and writes its result to `directory`. It keeps the watchers.
    virtual pid_t fork_window(const char *directory, uint64_t skip, uint64_t length) = 0;
    virtual Taps read_taps() const = 0;
    virtual std::vector<ExposedMemory> list_memories() = 0;

protected:
    ~Machine() = default;
};

// What a plug-in is told. The SoC stands still during each call.
class Observer {
public:
    virtual ~Observer() = default;

    // A read or write command has selected a word, which neither has accessed yet.
    virtual void on_select(uint32_t /*offset*/, size_t /*count*/) {}
    // A word on its way from the array to the chip. It may be changed.
    virtual void on_read(uint32_t /*offset*/, uint8_t * /*bytes*/, size_t /*count*/) {}
    // A word on its way to the array, masked bytes filled in. It may be changed; false drops it.
    virtual bool on_write(uint32_t /*offset*/, uint8_t * /*bytes*/, size_t /*count*/) { return true; }
    virtual void on_main() {}
    // `address` is 0 unless the program passed one.
    virtual void on_mark(uint32_t /*number*/, uint32_t /*address*/) {}
    virtual void on_wake() {}
    // The engine has locked.
    virtual void on_lock() {}
    // The CPU enters its trap handler, for an exception or an interrupt.
    virtual void on_trap(uint32_t /*mcause*/, uint32_t /*mepc*/, uint32_t /*mtval*/) {}
    // The run is over, also in a snapshot.
    virtual void on_end() {}
};

extern "C" Observer *liteseal_observer(Machine &machine, const char *argument);
