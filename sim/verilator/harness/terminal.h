// Stands at the UART of a SoC without a host device, and makes a command of it.
//
// What the boot ROM says goes to standard error, and what the program says to standard output, with LF line ends.
// Such a program ends by printing "\n[exit N]\n" and halting. That is not output, so text that may yet turn out to
// be it is held back for a moment.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

class Terminal {
public:
    static constexpr int kNothing = -1;

    void send(uint8_t byte, bool from_rom, uint64_t cycle);
    // Called in every cycle in which the UART has room. The end of the input is Ctrl-D, as on a keyboard.
    int receive();

    // The status, if the last thing sent was an ending. It is one if it came from the ROM, or if the CPU now halts.
    std::optional<int> announced_status() const;
    bool rom_spoke_last() const { return from_rom_; }
    // Returns whether the ending is still the last thing sent. If so, it is not output.
    bool accept_ending();
    std::optional<int> status() const { return status_; }
    // Writes what is held back, if nothing has followed it for a while.
    void release_if_idle(uint64_t cycle);
    void release();
    // The last bytes that were written, which hold the trap report of a crash.
    const std::string &get_tail() const { return tail_; }

private:
    void write_out(size_t count);

    bool from_rom_ = true, after_return_ = false;
    std::string held_, tail_;
    uint64_t last_cycle_ = 0;
    unsigned cycles_ = 0;
    std::optional<int> status_;
};
