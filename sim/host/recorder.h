// Records which files a program accesses, in the state that they had before the run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "content.h"
#include "settings.h"

// On the first access to a path, copies its entry from a source tree to a target tree, and logs the access.
// The program runs in one of the two trees: see `Recording` in recording.py. Without the setting
// `access_log`, every method does nothing.
//
// Each `path` is a resolved host path below the sandbox's root. Call `record_*` before the operation.
class Recorder {
public:
    using Path = std::filesystem::path;

    explicit Recorder(Settings &settings);

    // Copies a directory or a symlink. A regular file becomes a sparse placeholder of the same size.
    void record_metadata(const Path &path);
    void record_content(const Path &path);
    void record_listing(const Path &path);
    // The program is about to create, write, rename or remove `path`.
    void record_modification(const Path &path);
    // Records the content of `path` and of everything below it, which the program is about to rename.
    void record_subtree(const Path &path);
    // The program has truncated, removed or renamed `path`, so its earlier content is no longer needed.
    void mark_replaced(const Path &path);

    // On the first call, reads standard input to its end and returns a seekable copy. Otherwise returns null.
    std::shared_ptr<Content> capture_stdin();

private:
    enum class State : uint8_t { unseen, metadata, content, replaced };

    // Returns the state of `path`, or null if it is not recorded.
    State *find_state(const Path &path);
    [[nodiscard]] Path get_source(const Path &path) const;
    [[nodiscard]] Path get_target(const Path &path) const;
    [[nodiscard]] std::vector<Path> list_children(const Path &path) const;
    void copy_metadata(const Path &path) const;
    void log_access(char kind, const Path &path) const;

    Path root_, source_root_, target_root_, log_, stdin_copy_;
    std::vector<Path> directories_;
    int stdin_descriptor_ = 0;
    int64_t max_file_bytes_ = 0;
    std::map<Path, State> states_;
};
