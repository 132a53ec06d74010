// A board for the boot ROM's portable C: the simulator's flash chip at its pins, main RAM, and a serial port.
//
// It reads commands from standard input and answers each with a line. See host.py.
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>

#include <liteseal/attestation.h>

#include "../../../firmware/rom/rom.h"
#include "../../../sim/verilator/harness/flash_chip.h"

namespace {

using Bytes = std::vector<uint8_t>;

Bytes flash, record, ram, serial_input;
size_t serial_position;
std::string said;
FlashFaults faults;
std::optional<FlashChip> chip;
uint8_t wires;
bool closed;
liteseal_slot running_slot;
uint32_t running_version;
const handover *running_handover;
std::jmp_buf power_failure;

Bytes from_hex(const std::string &text) {
    const auto digit = [](char letter) { return letter <= '9' ? letter - '0' : letter - 'a' + 10; };
    Bytes bytes(text.size() / 2);
    for (size_t i = 0; i < bytes.size(); i++) bytes[i] = digit(text[2 * i]) << 4 | digit(text[2 * i + 1]);
    return bytes;
}

template <typename Text>
std::string hex(const Text &bytes, size_t count) {
    std::string text = "-";
    for (size_t i = 0; i < count; i++)
        for (const int shift : {4, 0}) text += "0123456789abcdef"[static_cast<uint8_t>(bytes[i]) >> shift & 15];
    return text;
}

// One clock. Returns the two wires as they were when it rose. A wire that nobody drives is high.
uint8_t pulse(bool io0) {
    const uint8_t sampled = wires;
    chip->clock_rises(io0);
    const FlashChip::Outputs outputs = chip->clock_falls();
    wires = (outputs.levels | ~outputs.driven) & 3;
    return sampled;
}

// Returns what was started, or 0. Main RAM is as small as the tests allow, so that the sanitizer sees an overrun.
int reset(bool from_serial) {
    static boot attempt;
    std::fill(ram.begin(), ram.end(), 0);
    closed = liteseal_update_is_pending = false;
    attempt = {};
    attempt.ram = ram.data();
    liteseal_read_record(0, &attempt.owner, sizeof attempt.owner);
    if (!(from_serial ? rom_load_from_serial : rom_load_from_flash)(&attempt)) return 0;
    running_slot = attempt.slot;
    running_version = attempt.manifest.version;
    running_handover = rom_create_handover(&attempt);
    closed = true;
    return 1 + attempt.on_trial;
}

int update(const Bytes &image, size_t piece) {
    liteseal_update update;
    liteseal_update_begin(&update);
    for (size_t done = 0; done < image.size(); done += piece)
        liteseal_update_write(&update, image.data() + done, std::min(piece, image.size() - done));
    return liteseal_update_finish(&update);
}

// Runs C code. Returns -1 if the power fails meanwhile.
template <typename Work>
int powered(Work work) {
    if (setjmp(power_failure)) return -1;
    return work();
}

std::string answer(const std::string &command, std::istream &arguments) {
    std::string text;
    uint64_t number = 0;
    if (command == "new") {
        size_t ram_bytes;
        arguments >> number >> ram_bytes >> text;
        flash.assign(number, 0xff);
        ram = Bytes(ram_bytes);
        record = from_hex(text);
    } else if (command == "write") {
        arguments >> number >> text;
        const Bytes bytes = from_hex(text);
        std::copy(bytes.begin(), bytes.end(), flash.begin() + number);
    } else if (command == "read") {
        size_t count;
        arguments >> number >> count;
        return hex(flash.data() + number, count);
    } else if (command == "exchange") {
        arguments >> text;
        Bytes bytes = from_hex(text);
        liteseal_spi_select();
        for (uint8_t &byte : bytes) byte = liteseal_spi_exchange(byte);
        liteseal_spi_deselect();
        return hex(bytes, bytes.size());
    } else if (command == "power") {
        arguments >> faults.cut_at >> faults.cut_progress >> faults.seed >> faults.unstable_offset >>
            faults.first_read_is_wrong >> faults.write_protected;
        chip.emplace(flash.data(), flash.size(), faults);
    } else if (command == "boot" || command == "serial") {
        arguments >> text;
        serial_input = from_hex(text);
        serial_position = 0;
        said.clear();
        const bool from_serial = command == "serial";
        const int started = powered([=] { return reset(from_serial); });
        size_t used = ram.size();
        while (used && !ram[used - 1]) used--;
        return std::to_string(started) + " " + std::to_string(running_slot) + " " + std::to_string(running_version) +
               " " + hex(ram, used) + " " + hex(said, said.size());
    } else if (command == "handover") {
        return hex(reinterpret_cast<const uint8_t *>(running_handover), running_handover ? sizeof(handover) : 0);
    } else if (command == "attest") {
        arguments >> number >> text;
        const Bytes challenge = from_hex(text);
        Bytes evidence(number);
        size_t length = 1;
        const int status =
            liteseal_create_attestation(challenge.data(), challenge.size(), evidence.data(), evidence.size(), &length);
        return std::to_string(status) + " " + hex(evidence, length);
    } else if (command == "failed") {
        uint32_t version;
        return liteseal_get_failed_update(&version) ? std::to_string(version) : "";
    } else if (command == "update" || command == "confirm") {
        arguments >> number >> text;
        const Bytes image = from_hex(text);
        const bool confirming = command == "confirm";
        const int status = powered([&] { return confirming ? liteseal_confirm() : update(image, number); });
        return status < 0 ? "power cut" : liteseal_boot_strerror(static_cast<liteseal_boot_status>(status));
    }
    return "";
}

}  // namespace

extern "C" {

void liteseal_spi_select() { wires = 3; }

uint8_t liteseal_spi_exchange(uint8_t byte) {
    for (int bit = 0; bit < 8; bit++) byte = static_cast<uint8_t>(byte << 1 | pulse(byte >> 7) >> 1);
    return byte;
}

void liteseal_spi_turn_around() { liteseal_spi_exchange(0); }

void liteseal_spi_fetch(void *aligned, size_t words) {
    for (uint8_t *byte = static_cast<uint8_t *>(aligned), *end = byte + 4 * words; byte != end; byte++)
        for (int pair = 0; pair < 4; pair++) *byte = static_cast<uint8_t>(*byte << 2 | pulse(true));
}

void liteseal_spi_deselect() {
    chip->deselect();
    if (!chip->has_power()) std::longjmp(power_failure, 1);
}

void liteseal_read_record(unsigned index, void *aligned, size_t bytes) {
    if (closed && index >= RECORD_BOOT_KEY_INDEX) std::memset(aligned, 0, bytes);
    else std::memcpy(aligned, &record.at(4 * index), bytes);
}

const handover *liteseal_get_handover() { return running_handover; }
bool liteseal_has_flash() { return true; }
uint32_t liteseal_main_ram_bytes() { return ram.size(); }
void liteseal_set_deadline(uint32_t) {}
liteseal_slot liteseal_boot_slot() { return running_slot; }
uint32_t liteseal_boot_version() { return running_version; }
void rom_send(uint8_t byte) { said += static_cast<char>(byte); }
int rom_receive() { return serial_position < serial_input.size() ? serial_input[serial_position++] : -1; }
const sm2_backend *sm2_fastest() { return &sm2_software; }
const sm3_backend *sm3_fastest() { return &sm3_software; }
const sm4_backend *sm4_fastest() { return &sm4_software; }

}  // extern "C"

int main() {
    for (std::string line, command; std::getline(std::cin, line);) {
        std::istringstream words(line);
        words >> command;
        std::cout << answer(command, words) << std::endl;
    }
}
