// The registers and the memory as the program knows them, rebuilt from the instructions that retire.
//
// Every byte of RAM was put there by a store, the loader's included. So this copy has all of the plaintext without
// asking a cache or the engine, and still has it when a violation has erased the key.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "watcher.h"

class ProgramState {
public:
    const std::array<uint32_t, 32> &registers() const { return registers_; }

    uint8_t read(uint32_t address) const {
        const auto page = pages_.find(address / kPageBytes);
        return page == pages_.end() ? 0 : page->second[address % kPageBytes];
    }

    void write(uint32_t address, uint8_t byte) { pages_[address / kPageBytes][address % kPageBytes] = byte; }

    void execute(const Retired &retired) {
        if (retired.is_store()) remember(retired, registers_[retired.second_source()]);
        // Without protection, a load can bring what no store has written.
        if (retired.is_load() && retired.destination) remember(retired, retired.result);
        if (retired.destination) registers_[retired.destination] = retired.result;
    }

    void forget_from(uint32_t address) {
        for (auto page = pages_.begin(); page != pages_.end();)
            page = page->first >= address / kPageBytes ? pages_.erase(page) : std::next(page);
    }

private:
    static constexpr uint32_t kPageBytes = 4096;

    // An access is aligned, so it stays within a page.
    void remember(const Retired &access, uint32_t value) {
        uint8_t *bytes = &pages_[access.address / kPageBytes][access.address % kPageBytes];
        for (uint32_t i = 0; i < access.access_bytes(); i++) bytes[i] = static_cast<uint8_t>(value >> 8 * i);
    }

    std::array<uint32_t, 32> registers_{};
    std::unordered_map<uint32_t, std::array<uint8_t, kPageBytes>> pages_;
};
