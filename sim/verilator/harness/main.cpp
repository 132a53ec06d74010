// The simulator's entry, and the functions that ports.sv and flash_ports.sv import.
#include <unistd.h>

#include <cstdio>
#include <exception>

#include "simulator.h"

namespace {

// The `DEVICE` of a `bus_port`, as in sim/verilator/system.py.
enum Device { kRom = 0, kHost = 1 };

Simulator *simulator;

}  // namespace

extern "C" {

uint32_t bus_read(int device, uint32_t offset) {
    return device == kRom ? simulator->read_rom(offset) : simulator->read_host(offset);
}

void bus_write(int device, uint32_t offset, uint32_t word) {
    if (device == kHost) simulator->write_host(offset, word);
}

void dram_command(uint32_t phase, uint32_t code, uint32_t bank, uint32_t address) {
    simulator->command_dram(phase, code, bank, address);
}

void dram_software_control(uint8_t software) { simulator->note_software_control(software != 0); }

void dram_write_data(const uint32_t *data, uint32_t mask) {
    simulator->dram_chip().write_data(reinterpret_cast<const uint8_t *>(data), mask);
}

void dram_read_data(uint32_t *data) { simulator->dram_chip().read_data(reinterpret_cast<uint8_t *>(data)); }
void serial_send(uint8_t byte) { simulator->send_serial(byte); }
int serial_receive() { return simulator->receive_serial(); }
uint32_t noise_sample() { return simulator->noise(); }
void soc_locked() { simulator->note_lock(); }
void soc_reset_requested() { simulator->reset(); }
void cache_holds(uint32_t slot, uint32_t offset) { simulator->note_cached(slot, offset); }
void cache_emptied() { simulator->note_cache_emptied(); }
void cpu_trapped(uint32_t cause, uint32_t pc, uint32_t value) { simulator->note_trap(cause, pc, value); }
void cpu_store_refused(uint32_t address, uint32_t pc) { simulator->note_refused_store(address, pc); }

void boot_closed() { simulator->start_program(); }

void flash_deselected() {
    // The pin first rises while the model is being constructed.
    if (simulator) simulator->deselect_flash();
}

uint32_t record_word(uint32_t index) {
    const auto &board = simulator->flash_board();
    return board ? board->record_word(index) : 0;
}

uint32_t get_uart_byte_cycles() {
    const auto &board = simulator->flash_board();
    return board ? board->uart_byte_cycles : 0;
}

void flash_clock_rises(uint8_t io0) {
    if (auto &board = simulator->flash_board()) board->chip.clock_rises(io0);
}

uint32_t flash_clock_falls() {
    auto &board = simulator->flash_board();
    const FlashChip::Outputs outputs = board ? board->chip.clock_falls() : FlashChip::Outputs{};
    return outputs.driven << 2 | outputs.levels;
}

void cpu_retired(uint32_t pc, uint32_t instruction, uint32_t destination, uint32_t result, uint32_t address) {
    simulator->watched_cycle().retired = Retired{pc, instruction, destination, result, address};
}

void cpu_answered(int kind, uint32_t address, uint8_t refused) {
    simulator->watched_cycle().answer = Answer{static_cast<Answer::Kind>(kind), address, refused != 0};
}

}  // extern "C"

int main(int argc, char **argv) {
    std::signal(SIGTERM, [](int) { Simulator::stop_signalled = 1; });
    std::signal(SIGUSR1, [](int) { Simulator::reset_signalled = 1; });
    try {
        const Settings settings(argc, argv);
        Simulator running(settings);
        simulator = &running;
        running.run();
        if (running.is_snapshot()) {
            // The trace file is the parent's, so no destructor may close it.
            std::fflush(nullptr);
            _exit(0);
        }
    } catch (const std::exception &error) {
        std::fprintf(stderr, "simulator: %s\n", error.what());
        return 1;
    }
    return 0;
}
