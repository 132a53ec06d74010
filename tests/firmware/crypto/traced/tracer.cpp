// Runs the library's RV32 code on the interpreter, and shows it its own memory accesses: see protocol.h.
//
// Usage: tracer IMAGE ENTRY. IMAGE is the initial content of RAM.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <vector>

#include "cpu.h"
#include "protocol.h"

namespace {

class Tracer {
public:
    Tracer(const char *image_path, uint32_t entry) : cpu_(*this, entry) {
        std::ifstream(image_path, std::ios::binary).read(reinterpret_cast<char *>(ram_.data()), TRACER_RAM_BYTES);
    }

    int run() {
        while (!exit_status_) cpu_.step();
        return *exit_status_;
    }

    uint32_t fetch(uint32_t address) {
        record_address(address);
        instruction_ = get_word(address);
        return instruction_;
    }

    uint32_t load(uint32_t word_address) {
        if (word_address == TRACER_CONSOLE) return static_cast<uint32_t>(std::getchar());
        if (word_address == TRACER_ADDRESS_HASH) {
            const auto hash = static_cast<uint32_t>(address_hash_ >> 32);
            address_hash_ = 0;
            return hash;
        }
        // The CPU asks for whole words, so the exact bytes come from the instruction.
        const uint32_t address = cpu_.get_register(instruction_ >> 15 & 31) + (static_cast<int32_t>(instruction_) >> 20);
        const uint32_t width = 1U << (instruction_ >> 12 & 3), value = get_word(word_address);
        record_address(address);
        for (uint32_t byte = address; byte < address + width && byte - TRACER_RAM_BASE < TRACER_RAM_BYTES; byte++)
            record_read(byte);
        return value;
    }

    void store(uint32_t word_address, uint32_t value, uint32_t mask) {
        if (word_address == TRACER_CONSOLE) {
            std::putchar(static_cast<int>(value));
        } else if (word_address == TRACER_FLIP_AFTER_READ) {
            flip_address_ = value;
        } else if (word_address == TRACER_EXIT) {
            exit_status_ = static_cast<int>(value);
        } else {
            record_address(word_address);
            record_address(mask);
            uint32_t &word = get_word(word_address);
            word = (word & ~mask) | (value & mask);
        }
    }

    void needs_hardware() { exit_status_ = EXIT_FAILURE; }

private:
    // A trap jumps to address 0, and so also ends here.
    uint32_t &get_word(uint32_t address) {
        if (address - TRACER_RAM_BASE < TRACER_RAM_BYTES) return ram_[(address - TRACER_RAM_BASE) / 4];
        if (address - TRACER_READ_COUNTS < TRACER_RAM_BYTES) return read_counts_[(address - TRACER_READ_COUNTS) / 4];
        (void)std::fprintf(stderr, "access to unmapped address %#x\n", address);
        exit_status_ = EXIT_FAILURE;
        return ram_[0];
    }

    void record_address(uint32_t address) {
        address_hash_ = (address_hash_ ^ address_hash_ >> 32 ^ address) * 0x9e3779b97f4a7c15;
    }

    void record_read(uint32_t address) {
        uint8_t &count = reinterpret_cast<uint8_t *>(read_counts_.data())[address - TRACER_RAM_BASE];
        count = static_cast<uint8_t>(std::min(count + 1, UINT8_MAX));
        if (address != flip_address_) return;
        get_word(address) ^= 1U << address % 4 * 8;
        flip_address_ = 0;
    }

    std::vector<uint32_t> ram_ = std::vector<uint32_t>(TRACER_RAM_BYTES / 4), read_counts_ = ram_;
    Cpu<Tracer> cpu_;
    uint64_t address_hash_ = 0;
    uint32_t instruction_ = 0, flip_address_ = 0;
    std::optional<int> exit_status_;
};

}  // namespace

int main(int argc, char **argv) {
    return argc == 3 ? Tracer(argv[1], std::strtoul(argv[2], nullptr, 0)).run() : EXIT_FAILURE;
}
