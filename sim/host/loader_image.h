// Converts an ELF to the list of blocks that the simulator's boot ROM reads from the host device.
#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

// A little-endian ELF32 file. Every method throws std::out_of_range if the file is truncated.
class ElfFile {
public:
    explicit ElfFile(const std::filesystem::path &path)
    {
        std::ostringstream content;
        content << std::ifstream(path, std::ios::binary).rdbuf();
        content_ = content.str();
    }

    [[nodiscard]] Elf32_Ehdr read_header() const { return read_struct<Elf32_Ehdr>(0); }

    [[nodiscard]] std::vector<Elf32_Phdr> read_load_segments() const
    {
        const Elf32_Ehdr header = read_header();
        std::vector<Elf32_Phdr> segments;
        for (size_t index = 0; index < header.e_phnum; index++) {
            const auto segment = read_struct<Elf32_Phdr>(header.e_phoff + index * header.e_phentsize);
            check_range(segment.p_offset, segment.p_filesz);
            if (segment.p_type == PT_LOAD && segment.p_memsz != 0)
                segments.push_back(segment);
        }
        return segments;
    }

    // The entry point, then an address, a word count and the words of each segment, then a zero word.
    [[nodiscard]] std::string build_loader_image() const
    {
        std::string image = pack_word(read_header().e_entry);
        for (const Elf32_Phdr &segment : read_load_segments()) {
            if (segment.p_filesz == 0)
                continue;
            const uint32_t misalignment = segment.p_paddr % 4;
            std::string data = std::string(misalignment, '\0') + content_.substr(segment.p_offset, segment.p_filesz);
            data.resize((data.size() + 3) / 4 * 4);
            image += pack_word(segment.p_paddr - misalignment) + pack_word(static_cast<uint32_t>(data.size() / 4));
            image += data;
        }
        return image + pack_word(0);
    }

private:
    static std::string pack_word(uint32_t word) { return {reinterpret_cast<const char *>(&word), sizeof word}; }

    void check_range(size_t offset, size_t size) const
    {
        if (size != 0 && offset + size > content_.size())
            throw std::out_of_range("truncated ELF");
    }

    template <typename Struct> [[nodiscard]] Struct read_struct(size_t offset) const
    {
        Struct value{};
        check_range(offset, sizeof value);
        std::memcpy(&value, &content_[offset], sizeof value);
        return value;
    }

    std::string content_;
};
