// What surrounds a SoC that boots from flash: the chip, and the owner's record that a bitstream would hold.
#pragma once

#include <array>
#include <cstdint>

#include "flash_chip.h"
#include "settings.h"

class FlashBoard {
public:
    // The chip's array is the file `flash` itself, so that it outlasts the run as it would outlast the power.
    explicit FlashBoard(const Settings &settings);

    FlashChip chip;
    // The duration of a byte on the serial line. 0 is no limit.
    const uint32_t uart_byte_cycles;
    uint32_t record_word(uint32_t index) const { return record_.at(index); }
    void count_reset() { record_[kResetCountIndex]++; }

private:
    // RECORD_RESET_COUNT_INDEX of firmware/boot/boot.h, which `liteseal_boots` reads.
    static constexpr uint32_t kResetCountIndex = 255;

    std::array<uint32_t, 512> record_{};
};
