// The DRAM contents of a checkpoint. Each part is sealed when the RTL first accesses it, so that restoring a
// checkpoint takes no longer for a large program than for a small one.
//
// The offsets are tables computed by cores/memory/layout.py. They only need to ascend with the index.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "gcm.h"
#include "memory_path.h"
#include "parameters.h"

class DramImage {
public:
    // `ram` is the program's view of main RAM. Neither it nor `timestamps` may change after the first `prepare`.
    DramImage(const Parameters &parameters, const TimestampModel &timestamps, std::span<const uint8_t> ram,
              std::span<const uint8_t> key, std::span<uint8_t> dram)
        : timestamps_(timestamps), ram_(ram), dram_(dram), gcm_(key), tag_bytes_(parameters.get_word("tag_bytes")),
          is_prepared_(dram.size() / kGranuleBytes) {
        for (uint32_t level = 0; level < parameters.get_word("root_level"); level++) {
            const std::string suffix = "_" + std::to_string(level);
            levels_.push_back({parameters.map_table("text_offsets" + suffix), parameters.map_table("tag_offsets" + suffix),
                               parameters.get_word("text_bytes" + suffix)});
        }
    }

    // Must be called before each access to the DRAM word at `offset`.
    void prepare(uint32_t offset) {
        if (is_prepared_[offset / kGranuleBytes]) return;
        is_prepared_[offset / kGranuleBytes] = true;
        const uint32_t start = offset - offset % kGranuleBytes;
        if (levels_.empty() && start < ram_.size()) std::copy_n(&ram_[start], kGranuleBytes, &dram_[start]);
        for (uint32_t level = 0; level < levels_.size(); level++) {
            write_members(level, start, &Member::text, levels_[level].text_offsets, levels_[level].text_bytes);
            write_members(level, start, &Member::tag, levels_[level].tag_offsets, tag_bytes_);
        }
    }

    // Returns the tag of a data line. It is valid until the next call.
    const uint8_t *compute_line_tag(uint32_t line) {
        last_member_ = seal_member(0, line);
        return last_member_.tag.data();
    }

private:
    // At least a DRAM word.
    static constexpr uint32_t kGranuleBytes = 64;

    struct Level {
        // `tag_offsets` is empty if the scheme does not authenticate this level.
        std::span<const uint32_t> text_offsets, tag_offsets;
        uint32_t text_bytes;
    };

    // A data line or a timestamp block, as DRAM stores it.
    struct Member {
        using Bytes = std::array<uint8_t, 64>;
        Bytes text{}, tag{};
    };

    // Writes the bytes of `part` that are in the granule at `start`, for each member of `level` that has any.
    void write_members(uint32_t level, uint32_t start, Member::Bytes Member::*part, std::span<const uint32_t> offsets,
                       uint32_t byte_count) {
        const uint32_t end = start + kGranuleBytes;
        auto offset = std::ranges::partition_point(offsets, [&](uint32_t first) { return first + byte_count <= start; });
        for (; offset != offsets.end() && *offset < end; ++offset) {
            const Member member = seal_member(level, static_cast<uint32_t>(offset - offsets.begin()));
            for (uint32_t byte = std::max(start, *offset); byte < std::min(end, *offset + byte_count); byte++)
                dram_[byte] = (member.*part)[byte - *offset];
        }
    }

    Member seal_member(uint32_t level, uint32_t index) const {
        Member member;
        const uint64_t timestamp = timestamps_.get_timestamp(level, index);
        if (!timestamp) return member;
        const std::span text(member.text.data(), levels_[level].text_bytes);
        const uint32_t offset = levels_[level].text_offsets[index];
        if (level) timestamps_.pack_block(level, index, text);
        else std::ranges::copy(ram_.subspan(index * text.size(), text.size()), text.begin());
        // Without tags, lines are only encrypted, and blocks are plaintext.
        if (!levels_[level].tag_offsets.empty()) std::copy_n(gcm_.seal(offset, timestamp, text).begin(), tag_bytes_, member.tag.begin());
        else if (!level) gcm_.apply_pads(offset, timestamp, Gcm::kMaskCounter, text);
        return member;
    }

    const TimestampModel &timestamps_;
    const std::span<const uint8_t> ram_;
    const std::span<uint8_t> dram_;
    const Gcm gcm_;
    const uint32_t tag_bytes_;
    // Empty without protection.
    std::vector<Level> levels_;
    std::vector<bool> is_prepared_;
    Member last_member_;
};
