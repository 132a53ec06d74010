// The settings file of the host device, which `format_settings` in device.py writes.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

// Names, each with its values in order. The file holds them in pairs, each part ending in a NUL.
class Settings {
public:
    explicit Settings(const std::filesystem::path &path)
    {
        std::ifstream file(path, std::ios::binary);
        for (std::string name, value; getline(file, name, '\0') && getline(file, value, '\0');)
            values_[name].push_back(value);
    }

    const std::vector<std::string> &all(const std::string &name) { return values_[name]; }
    const std::string &text(const std::string &name, size_t index = 0) { return all(name).at(index); }
    int number(const std::string &name, size_t index = 0) { return std::stoi(text(name, index)); }

private:
    std::map<std::string, std::vector<std::string>> values_;
};
