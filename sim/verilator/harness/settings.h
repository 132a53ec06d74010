// The harness's command line, which sim/verilator/settings.py writes: pairs of `--name value`.
#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>

class Settings {
public:
    Settings(int argc, char **argv) {
        for (int i = 1; i + 1 < argc; i += 2) values_[argv[i]] = argv[i + 1];
    }

    bool has(const std::string &name) const { return values_.count("--" + name) != 0; }

    const std::string &text(const std::string &name) const {
        if (!has(name)) throw std::runtime_error("the simulator needs --" + name);
        return values_.at("--" + name);
    }

    std::string text_or_empty(const std::string &name) const { return has(name) ? text(name) : ""; }
    uint64_t number(const std::string &name) const { return std::stoull(text(name)); }
    uint64_t number_or(const std::string &name, uint64_t otherwise) const {
        return has(name) ? number(name) : otherwise;
    }

private:
    std::map<std::string, std::string> values_;
};
