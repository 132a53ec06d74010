// Which host paths a simulated program may reach.
#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

// A request fails by throwing this, with an errno of the host.
struct Refusal {
    int error;
};

class Sandbox {
public:
    using Path = std::filesystem::path;
    using Visitor = std::function<void(const Path &)>;

    enum class Use {
        read,    // follows a link in the last component
        write,   // so does this
        inspect, // the entry itself, link or not
        change,  // create, rename or remove the entry itself
    };

    void allow(const Path &folder, bool writable);

    // Absolute paths of the program are taken below this folder.
    void set_root(const Path &folder);

    // The real path, free of links and of "..", that `typed` means from the folder `current`.
    // Outside the allowed folders the answer is EACCES, whether or not something is there.
    // `visit` is called for each permitted component, before the host is asked about it.
    Path resolve(const Path &current, const std::string &typed, Use use, const Visitor &visit) const;

    // A real path as the program should see it.
    std::string visible(const Path &real) const;

private:
    bool permits(const Path &real, Use use) const;
    Path walk(Path real, const Path &typed, bool follow_last_link, const Visitor &visit) const;

    struct Folder {
        Path path;
        bool writable;
    };
    std::vector<Folder> folders_;
    // The folders and links on the way to an allowed folder, as the user spelt it. A path may pass these.
    std::set<Path> ways_in_;
    Path root_ = "/";
};

bool is_within(const std::filesystem::path &path, const std::filesystem::path &folder);
