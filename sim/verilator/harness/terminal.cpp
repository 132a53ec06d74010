#include "terminal.h"

#include <poll.h>
#include <unistd.h>

#include <string_view>

namespace {

constexpr std::string_view kOpening = "\n[exit ", kClosing = "]\n";
constexpr size_t kMostDigits = 3, kTailBytes = 64;
// Several times the longest pause within an ending, and still too short for a person to notice.
constexpr uint64_t kIdleCycles = 32768;
constexpr unsigned kCyclesPerByte = 512;
constexpr int kEndOfText = 4;

enum class Match { kNo, kStart, kWhole };

Match match_ending(std::string_view text) {
    if (text.substr(0, kOpening.size()) != kOpening.substr(0, text.size())) return Match::kNo;
    if (text.size() <= kOpening.size()) return Match::kStart;
    text.remove_prefix(kOpening.size());
    const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    text.remove_prefix(digits);
    if (digits == 0 || digits > kMostDigits || text != kClosing.substr(0, text.size())) return Match::kNo;
    return text == kClosing ? Match::kWhole : Match::kStart;
}

}  // namespace

void Terminal::send(uint8_t byte, bool from_rom, uint64_t cycle) {
    if (from_rom != from_rom_) release();
    from_rom_ = from_rom;
    last_cycle_ = cycle;
    if (after_return_ && byte != '\n') held_ += '\r';
    after_return_ = byte == '\r';
    if (!after_return_) held_ += static_cast<char>(byte);
    size_t start = 0;
    while (match_ending(std::string_view(held_).substr(start)) == Match::kNo) start++;
    write_out(start);
}

int Terminal::receive() {
    pollfd input{STDIN_FILENO, POLLIN, 0};
    if (++cycles_ % kCyclesPerByte != 0 || poll(&input, 1, 0) != 1) return kNothing;
    uint8_t byte;
    return read(STDIN_FILENO, &byte, 1) == 1 ? byte : kEndOfText;
}

std::optional<int> Terminal::announced_status() const {
    if (after_return_ || match_ending(held_) != Match::kWhole) return std::nullopt;
    return std::stoi(held_.substr(kOpening.size()));
}

bool Terminal::accept_ending() {
    status_ = announced_status();
    if (status_) held_.clear();
    return status_.has_value();
}

void Terminal::release_if_idle(uint64_t cycle) {
    if (cycle - last_cycle_ > kIdleCycles) release();
}

void Terminal::release() {
    if (after_return_) held_ += '\r';
    after_return_ = false;
    write_out(held_.size());
}

void Terminal::write_out(size_t count) {
    if (count == 0) return;
    [[maybe_unused]] const ssize_t written = write(from_rom_ ? STDERR_FILENO : STDOUT_FILENO, held_.data(), count);
    tail_.append(held_, 0, count);
    if (tail_.size() > kTailBytes) tail_.erase(0, tail_.size() - kTailBytes);
    held_.erase(0, count);
}
