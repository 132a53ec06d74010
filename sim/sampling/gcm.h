// AES-128-GCM encryption of whole blocks (FIPS 197, SP 800-38D), for simulation only: it is not constant-time.
//
// The engine verifies every line that this seals, so each is a test of the other.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

class Gcm {
public:
    using Block = std::array<uint8_t, 16>;
    // The counter of the block that masks the tag. The pads follow it.
    static constexpr uint32_t kMaskCounter = 1;

    explicit Gcm(std::span<const uint8_t> key) {
        // 3 generates the multiplicative group, so the inverse of 3^n is 3^(255 - n).
        std::array<uint8_t, 256> powers{1};
        for (size_t n = 1; n < powers.size(); n++) powers[n] = powers[n - 1] ^ double_byte(powers[n - 1]);
        sbox_.fill(0x63);
        for (size_t n = 0; n < 255; n++)
            for (int rotation = 0; rotation < 5; rotation++) sbox_[powers[n]] ^= std::rotl(powers[255 - n], rotation);

        std::ranges::copy(key.first<16>(), round_keys_[0].begin());
        uint8_t round_constant = 1;
        for (size_t round = 1; round < round_keys_.size(); round++, round_constant = double_byte(round_constant)) {
            const Block &previous = round_keys_[round - 1];
            Block &next = round_keys_[round];
            for (size_t i = 0; i < next.size(); i++)
                next[i] = previous[i] ^ (i < 4 ? sbox_[previous[12 + (i + 1) % 4]] ^ (i ? 0 : round_constant) : next[i - 4]);
        }

        Element multiple = to_element(encrypt_block({}));
        for (Element &entry : hash_key_multiples_) {
            entry = multiple;
            multiple = multiple >> 1 ^ (multiple & 1 ? Element{0xe1} << 120 : 0);
        }
    }

    // XORs `text` with the pads from `counter` on, under the nonce of `offset` and `timestamp`.
    void apply_pads(uint32_t offset, uint64_t timestamp, uint32_t counter, std::span<uint8_t> text) const {
        for (size_t start = 0; start < text.size(); start += sizeof(Block)) {
            const Block pad = encrypt_block(to_block(Element{offset} << 96 | Element{timestamp} << 32 | counter++));
            for (size_t i = 0; i < pad.size(); i++) text[start + i] ^= pad[i];
        }
    }

    // Encrypts `text` in place, and returns its tag.
    Block seal(uint32_t offset, uint64_t timestamp, std::span<uint8_t> text) const {
        apply_pads(offset, timestamp, kMaskCounter + 1, text);
        Element hash = 0;
        for (size_t start = 0; start < text.size(); start += sizeof(Block))
            hash = multiply_by_hash_key(hash ^ to_element(text.subspan(start, sizeof(Block))));
        Block tag = to_block(multiply_by_hash_key(hash ^ Element{8} * text.size()));
        apply_pads(offset, timestamp, kMaskCounter, tag);
        return tag;
    }

private:
    // A block as a big-endian number.
    using Element = unsigned __int128;

    static uint8_t double_byte(uint8_t byte) { return static_cast<uint8_t>(byte << 1 ^ (byte >> 7) * 0x1b); }

    static Element to_element(std::span<const uint8_t> bytes) {
        Element element = 0;
        for (const uint8_t byte : bytes) element = element << 8 | byte;
        return element;
    }

    static Block to_block(Element element) {
        Block block{};
        for (size_t i = block.size(); i--; element >>= 8) block[i] = static_cast<uint8_t>(element);
        return block;
    }

    Block encrypt_block(Block state) const {
        for (size_t round = 0; round < 10; round++) {
            Block shifted{};
            for (size_t i = 0; i < state.size(); i++) shifted[i] = sbox_[state[i * 5 % 16] ^ round_keys_[round][i * 5 % 16]];
            state = shifted;
            for (size_t column = 0; round < 9 && column < state.size(); column += 4) {
                const uint8_t *bytes = &shifted[column], sum = bytes[0] ^ bytes[1] ^ bytes[2] ^ bytes[3];
                for (size_t row = 0; row < 4; row++) state[column + row] ^= sum ^ double_byte(bytes[row] ^ bytes[(row + 1) % 4]);
            }
        }
        for (size_t i = 0; i < state.size(); i++) state[i] ^= round_keys_[10][i];
        return state;
    }

    Element multiply_by_hash_key(Element factor) const {
        Element product = 0;
        for (const Element &multiple : hash_key_multiples_) {
            product ^= multiple & -(factor >> 127);
            factor <<= 1;
        }
        return product;
    }

    std::array<uint8_t, 256> sbox_{};
    std::array<Block, 11> round_keys_{};
    // H times x^n.
    std::array<Element, 128> hash_key_multiples_{};
};
