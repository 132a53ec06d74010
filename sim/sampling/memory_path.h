// An untimed model of the memory path: the contents of its caches, and every timestamp counter.
//
// This file and memory_path.py hold all that sampling knows of cores/memory. The interpreter updates the model
// on every access, and a checkpoint copies it into the RTL's memories, so no window starts with a cold cache.
// A wrong row format makes the engine lock or the registers differ. A wrong replacement policy only biases the
// estimates, which `liteseal bench --validate-sampling` shows.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "parameters.h"
#include "rtl_memories.h"

// Rough costs in cycles. They only decide where windows are placed, and how many.
struct Costs {
    static constexpr uint64_t kStore = 1, kFill = 40, kWriteback = 25;
    static constexpr uint64_t kTagMiss = 14, kTagPrefetch = 3, kTagWrite = 4, kBlockFill = 55, kBlockWriteback = 55, kReseal = 110;
    // The stalls without protection, and those that protection adds.
    uint64_t baseline = 0, extra = 0;
};

// As cores/memory/engine/tag_cache.py and tag_prefetcher.py. An entry is the index of the line whose tag it has.
class TagCacheModel {
public:
    TagCacheModel(const Parameters &parameters, Costs &costs)
        : costs_(costs), offsets_(parameters.map_table("tag_offsets_0")), ways_(parameters.get_word("tag_ways")),
          sets_(parameters.get_word("tag_sets")), stride_bits_(parameters.get_word("tag_stride_bits")),
          name_bits_(parameters.get_word("tag_name_bits")), entries_(size_t{sets_} * ways_, kInvalid) {}

    void read(uint32_t line, uint32_t prefetch_count, bool writes_pending) {
        if (offsets_.empty()) return;
        const bool missed = insert(line);
        costs_.extra += missed * Costs::kTagMiss;
        if (!sets_ || (missed && writes_pending)) return;
        for (uint32_t next = line + 1; next <= line + prefetch_count && next < offsets_.size(); next++)
            costs_.extra += insert(next) * Costs::kTagPrefetch;
    }

    void write(uint32_t line) {
        if (offsets_.empty()) return;
        costs_.extra += Costs::kTagWrite;
        insert(line);
    }

    void clear() { std::ranges::fill(entries_, kInvalid); }

    // `get_tag` returns the bytes that DRAM has for the tag of a line.
    void install(const std::vector<ExposedMemory> &memories, auto get_tag) const {
        if (!sets_) return;
        const RtlMemory directory(memories, "*.tags.cache.directory"), tags(memories, "*.tags.cache.tags");
        for (size_t set = 0; set < sets_; set++) {
            RowWriter row = directory.write_row(set);
            for (size_t slot = set * ways_; slot < (set + 1) * ways_; slot++) {
                // The ways are rotated, because the RTL's next victim is way 0.
                const uint32_t line = entries_[set * ways_ + (slot + victim_way_) % ways_];
                row.append(line == kInvalid ? 0 : (offsets_[line] >> stride_bits_) / sets_, name_bits_).append(line != kInvalid, 1);
                if (line != kInvalid) tags.write_bytes(slot << stride_bits_, get_tag(line), size_t{1} << stride_bits_);
            }
        }
    }

private:
    static constexpr uint32_t kInvalid = ~0u;

    // Returns whether the tag was missing.
    bool insert(uint32_t line) {
        if (!sets_) return true;
        const std::span set(&entries_[size_t{offsets_[line] >> stride_bits_ & (sets_ - 1)} * ways_], ways_);
        if (std::ranges::contains(set, line)) return false;
        set[victim_way_++ & (ways_ - 1)] = line;
        return true;
    }

    Costs &costs_;
    const std::span<const uint32_t> offsets_;
    const uint32_t ways_, sets_, stride_bits_, name_bits_;
    std::vector<uint32_t> entries_;
    uint32_t victim_way_ = 0;
};

// As cores/memory/engine/timestamps.py and sequencer.py. Level 0 is the data, and the last level is the root.
class TimestampModel {
public:
    TimestampModel(const Parameters &parameters, Costs &costs, TagCacheModel &tags)
        : costs_(costs), tags_(tags), root_level_(parameters.get_word("root_level")), minor_bits_(parameters.get_word("minor_bits")),
          root_minor_bits_(parameters.get_word("root_minor_bits")), stored_minor_bits_(parameters.get_word("stored_minor_bits")),
          major_bits_(parameters.get_word("major_bits")), index_bits_(parameters.get_word("block_index_bits")),
          root_saturates_(parameters.get_word("root_saturates")), slots_(parameters.get_word("timestamp_slots")) {
        levels_.resize(root_level_ + 1);
        for (uint32_t level = 1; level <= root_level_; level++) {
            levels_[level].blocks.resize(parameters.get_word("blocks_" + std::to_string(level)));
            if (level < root_level_) levels_[level].slot_indices = parameters.map_table("slots_" + std::to_string(level));
        }
    }

    // A major counter has overflowed, which locks the engine.
    bool exhausted = false;

    // Brings the block with the timestamp of member `index` of `level` on chip.
    void fetch_parent(uint32_t level, uint32_t index) {
        if (level + 1 >= root_level_) return;
        Slot &slot = get_parent_slot(level, index);
        if (slot.level && slot.index == index / kArity) return;
        evict(slot);
        fetch_parent(level + 1, index / kArity);
        slot = {level + 1, index / kArity, false};
        costs_.extra += Costs::kBlockFill;
    }

    void increment(uint32_t level, uint32_t index) {
        if (!root_level_) return;
        fetch_parent(level, index);
        const bool in_root = level + 1 == root_level_;
        if (!in_root) get_parent_slot(level, index).dirty = true;
        Block &block = levels_[level + 1].blocks[index / kArity];
        uint16_t &minor = block.minors[index % kArity];
        if (minor + 1u < 1u << (in_root ? root_minor_bits_ : minor_bits_)) {
            minor++;
        } else if (!in_root || !root_saturates_) {
            exhausted |= ++block.major >> major_bits_;
            for (uint32_t child = 0; child < kArity; child++) {
                if (!block.minors[child]) continue;
                block.minors[child] = 1;
                costs_.extra += Costs::kReseal;
                if (!level) tags_.write(index - index % kArity + child);
            }
        }
    }

    void flush() {
        for (Slot &slot : slots_) evict(slot);
    }

    // Returns 0 if member `index` of `level` has never been written back.
    uint64_t get_timestamp(uint32_t level, uint32_t index) const {
        const Block &block = levels_[level + 1].blocks[index / kArity];
        return block.minors[index % kArity] ? block.major << minor_bits_ | block.minors[index % kArity] : 0;
    }

    // Writes the plaintext of a block, as DRAM stores it, to `text`.
    void pack_block(uint32_t level, uint32_t index, std::span<uint8_t> text) const {
        const Block &block = levels_[level].blocks[index];
        RowWriter writer(text);
        for (uint32_t row = 0; row < kRows; row++) {
            append_minors(writer, block, row, stored_minor_bits_);
            writer.append(block.major >> row * kMajorBitsPerRow, kMajorBitsPerRow);
        }
    }

    void install(const std::vector<ExposedMemory> &memories) const {
        if (!root_level_) return;
        const CounterRam root(memories, "root", root_minor_bits_);
        for (size_t index = 0; const Block &block : levels_.back().blocks) root.write_block(index++, block);
        if (slots_.empty()) return;
        const CounterRam cached(memories, "cached", minor_bits_);
        const RtlMemory directory(memories, "*.timestamps.directory");
        for (size_t index = 0; const Slot &slot : slots_) {
            if (slot.level) cached.write_block(index, levels_[slot.level].blocks[slot.index]);
            directory.write_row(index++).append(slot.index, index_bits_).append(slot.level != 0, 1).append(slot.dirty, 1);
        }
    }

private:
    static constexpr uint32_t kArity = 32, kRows = 4, kColumns = kArity / kRows, kMajorBitsPerRow = 16;

    struct Block {
        uint64_t major;
        std::array<uint16_t, kArity> minors;
    };

    struct Level {
        std::vector<Block> blocks;
        std::span<const uint32_t> slot_indices;
    };

    // Level 0 marks an empty slot.
    struct Slot {
        uint32_t level, index;
        bool dirty;
    };

    struct CounterRam {
        CounterRam(const std::vector<ExposedMemory> &memories, const std::string &name, uint32_t minor_bits)
            : majors(memories, "*.timestamps." + name + ".majors"), minors(memories, "*.timestamps." + name + ".minors*"),
              minor_bits(minor_bits) {}

        void write_block(size_t index, const Block &block) const {
            majors.write_row(index).append(block.major, std::bit_width(block.major));
            for (uint32_t row = 0; row < kRows; row++) {
                RowWriter writer = minors.write_row(index * kRows + row);
                append_minors(writer, block, row, minor_bits);
            }
        }

        RtlMemory majors, minors;
        uint32_t minor_bits;
    };

    static void append_minors(RowWriter &writer, const Block &block, uint32_t row, uint32_t minor_bits) {
        for (uint32_t column = 0; column < kColumns; column++) writer.append(block.minors[row * kColumns + column], minor_bits);
    }

    Slot &get_parent_slot(uint32_t level, uint32_t index) { return slots_[levels_[level + 1].slot_indices[index / kArity]]; }

    void evict(Slot &slot) {
        if (slot.dirty) increment(slot.level, slot.index);
        costs_.extra += slot.dirty * Costs::kBlockWriteback;
        slot = {};
    }

    Costs &costs_;
    TagCacheModel &tags_;
    // `root_level_` is 0 without protection.
    const uint32_t root_level_, minor_bits_, root_minor_bits_, stored_minor_bits_, major_bits_, index_bits_;
    const bool root_saturates_;
    std::vector<Level> levels_;
    std::vector<Slot> slots_;
};

// The write-back cache of cores/memory/cache, or LiteX's own L2, and the engine behind it.
class MemoryPathModel {
public:
    explicit MemoryPathModel(const Parameters &parameters)
        : tags(parameters, costs), timestamps(parameters, costs, tags), is_stock_(parameters.get_word("stock")),
          line_shift_(parameters.get_word("line_shift")), sets_(parameters.get_word("sets")), ways_(parameters.get_word("ways")),
          name_bits_(parameters.get_word("name_bits")), code_prefetch_count_(parameters.get_word("code_prefetch_lines")),
          data_prefetch_count_(parameters.get_word("data_prefetch_lines")), entries_(size_t{sets_} * ways_) {}

    Costs costs;
    TagCacheModel tags;
    TimestampModel timestamps;

    void fetch(uint32_t offset) { refill(offset, code_prefetch_count_); }
    void load(uint32_t offset) { refill(offset, data_prefetch_count_); }

    void store(uint32_t offset) {
        costs.baseline += Costs::kStore;
        if (offset >> line_shift_ != last_entry_->line) access(offset, data_prefetch_count_);
        last_entry_->dirty = true;
    }

    void flush() {
        for (Entry &entry : entries_) {
            write_back(entry);
            entry = {};
        }
        timestamps.flush();
        tags.clear();
    }

    // `ram` is the program's view of main RAM, which starts at the bus address `ram_base`.
    void install(const std::vector<ExposedMemory> &memories, const uint8_t *ram, uint32_t ram_base, auto get_tag) const {
        if (is_stock_) return install_stock_cache(memories, ram, ram_base);
        const RtlMemory directory(memories, "*.cache.directory.sets"), data(memories, "*.cache.data_array.rows");
        for (size_t set = 0; set < sets_; set++) {
            const std::span ways(&entries_[set * ways_], ways_);
            RowWriter row = directory.write_row(set);
            for (const Entry &entry : ways) row.append(entry.line / sets_, name_bits_);
            for (const Entry &entry : ways) row.append(entry.line != kInvalid, 1);
            for (const Entry &entry : ways) row.append(entry.dirty, 1);
            for (size_t way = 0; way < ways_; way++) {
                for (size_t other = way + 1; other < ways_; other++) row.append(ways[way].last_use > ways[other].last_use, 1);
                if (ways[way].line != kInvalid)
                    data.write_bytes((way * sets_ + set) << line_shift_, ram + (ways[way].line << line_shift_), size_t{1} << line_shift_);
            }
        }
        tags.install(memories, get_tag);
        timestamps.install(memories);
    }

private:
    static constexpr uint32_t kInvalid = ~0u;

    struct Entry {
        uint32_t line = kInvalid;
        bool dirty = false;
        uint64_t last_use = 0;
    };

    // A line of the CPU's caches spans two of LiteX's L2.
    void refill(uint32_t offset, uint32_t prefetch_count) {
        constexpr uint32_t kCpuLineBytes = 32;
        for (uint32_t part = 0; part < kCpuLineBytes; part += 1u << line_shift_)
            access(offset - offset % kCpuLineBytes + part, prefetch_count);
    }

    [[gnu::noinline]] void access(uint32_t offset, uint32_t prefetch_count) {
        const uint32_t line = offset >> line_shift_;
        const std::span set(&entries_[size_t{line & (sets_ - 1)} * ways_], ways_);
        auto entry = std::ranges::find(set, line, &Entry::line);
        if (entry == set.end()) {
            entry = std::ranges::min_element(set, {}, &Entry::last_use);
            costs.baseline += Costs::kFill;
            // The fill overtakes the write-back of its victim.
            timestamps.fetch_parent(0, line);
            tags.read(line, prefetch_count, entry->dirty);
            write_back(*entry);
            *entry = {.line = line};
        }
        entry->last_use = ++access_count_;
        last_entry_ = &*entry;
    }

    void write_back(const Entry &entry) {
        if (!entry.dirty) return;
        costs.baseline += Costs::kWriteback;
        timestamps.increment(0, entry.line);
        tags.write(entry.line);
    }

    // LiteX's cache has one memory for each byte of a line. It has no valid bits, but no address of RAM has tag 0.
    void install_stock_cache(const std::vector<ExposedMemory> &memories, const uint8_t *ram, uint32_t ram_base) const {
        const RtlMemory directory(memories, "*soc.tag_mem");
        for (size_t set = 0; const Entry &entry : entries_) {
            const uint32_t name = entry.line == kInvalid ? 0 : ((ram_base >> line_shift_) + entry.line) / sets_;
            directory.write_row(set++).append(name, name_bits_).append(entry.dirty, 1);
        }
        for (uint32_t byte = 0; byte < 1u << line_shift_; byte++) {
            const RtlMemory data(memories, "*soc.data_mem_grain" + std::to_string(byte));
            for (size_t set = 0; set < sets_; set++)
                if (entries_[set].line != kInvalid) data.write_bytes(set, ram + (entries_[set].line << line_shift_) + byte, 1);
        }
    }

    const bool is_stock_;
    const uint32_t line_shift_, sets_, ways_, name_bits_, code_prefetch_count_, data_prefetch_count_;
    std::vector<Entry> entries_;
    Entry *last_entry_ = entries_.data();
    uint64_t access_count_ = 0;
};
