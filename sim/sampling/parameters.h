// The numbers and tables that the Python of this package writes to a run's directory.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <span>
#include <string>
#include <system_error>

class Parameters {
public:
    explicit Parameters(const std::filesystem::path &directory) : directory(directory) {
        std::ifstream file(directory / "parameters.txt");
        for (std::string name; file >> name;) file >> numbers_[name];
    }

    const std::filesystem::path directory;

    uint64_t get_number(const std::string &name) const { return numbers_.at(name); }
    uint32_t get_word(const std::string &name) const { return static_cast<uint32_t>(get_number(name)); }

    // The table stays mapped until the process exits.
    template <typename Element = uint32_t> std::span<const Element> map_table(const std::string &name) const {
        const std::filesystem::path path = directory / (name + ".bin");
        const size_t byte_count = std::filesystem::file_size(path);
        if (!byte_count) return {};
        const int descriptor = open(path.c_str(), O_RDONLY);
        if (descriptor < 0) throw std::system_error(errno, std::generic_category(), path);
        void *bytes = mmap(nullptr, byte_count, PROT_READ, MAP_SHARED, descriptor, 0);
        close(descriptor);
        if (bytes == MAP_FAILED) throw std::system_error(errno, std::generic_category(), path);
        return {static_cast<const Element *>(bytes), byte_count / sizeof(Element)};
    }

private:
    std::map<std::string, uint64_t> numbers_;
};

// Adds `word` to `digest`, a multiplicative hash of the words that a program has written to the host device.
inline uint64_t extend_digest(uint64_t digest, uint32_t word) { return (digest + word + 1) * 0x9e3779b97f4a7c15; }
