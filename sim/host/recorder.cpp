#include "recorder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <system_error>
#include <utility>

#include "sandbox.h"

namespace fs = std::filesystem;

namespace {

// The first byte of a log record. `AccessKind` in recording.py has the same values.
constexpr char ABSENT = 'a', METADATA = 'm', CONTENT = 'c', LISTING = 'l', MODIFICATION = 'w';
constexpr size_t STDIN_CHUNK_BYTES = 1 << 20;

// Runs `action`, and exits if it fails. The program must not see a recording error as its own I/O error.
void run_or_exit(const fs::path &path, const std::function<void()> &action)
{
    int error = 0;
    try {
        action();
        return;
    } catch (const Refusal &refusal) {
        error = refusal.error;
    } catch (const std::system_error &system_error) {
        error = system_error.code().value();
    }
    std::fprintf(stderr, "cannot record %s: %s\n", path.c_str(), std::strerror(error));
    _exit(EXIT_FAILURE);
}

std::shared_ptr<Content> open_file(const fs::path &path, int flags)
{
    return std::make_shared<Content>(static_cast<int>(checked(open(path.c_str(), flags | O_CLOEXEC, 0666))), false);
}

fs::path replace_root(const fs::path &path, const fs::path &old_root, const fs::path &new_root)
{
    return path == old_root ? new_root : new_root / path.lexically_relative(old_root);
}

} // namespace

Recorder::Recorder(Settings &settings)
{
    if (settings.all("access_log").empty())
        return;
    root_ = fs::canonical(settings.text("root"));
    source_root_ = settings.text("source_root");
    target_root_ = settings.text("target_root");
    log_ = settings.text("access_log");
    stdin_descriptor_ = settings.number("stream");
    max_file_bytes_ = settings.number("max_file_bytes");
    for (const std::string &directory : settings.all("recorded_directory"))
        directories_.push_back(replace_root(directory, "/", root_));
    for (const std::string &path : settings.all("stdin_copy"))
        stdin_copy_ = path;
}

Recorder::Path Recorder::get_source(const Path &path) const
{
    return replace_root(path, root_, source_root_);
}

Recorder::Path Recorder::get_target(const Path &path) const
{
    return replace_root(path, root_, target_root_);
}

Recorder::State *Recorder::find_state(const Path &path)
{
    if (std::ranges::none_of(directories_, [&](const Path &directory) { return is_within(path, directory); }))
        return nullptr;
    // The entries of a directory that the program created or renamed are its own.
    for (Path parent = path; parent.has_relative_path();) {
        parent = parent.parent_path();
        if (auto entry = states_.find(parent); entry != states_.end() && entry->second == State::replaced)
            return nullptr;
    }
    return &states_[path];
}

void Recorder::log_access(char kind, const Path &path) const
{
    std::ofstream log(log_, std::ios::app | std::ios::binary);
    if (!(log << kind << replace_root(path, root_, "/").native() << '\0' << std::flush))
        throw Refusal{errno};
}

void Recorder::copy_metadata(const Path &path) const
{
    const Path source = get_source(path), target = get_target(path);
    if (fs::exists(fs::symlink_status(target)))
        return;
    fs::create_directories(target.parent_path());
    if (fs::is_symlink(source)) {
        std::error_code error;
        Path destination = fs::weakly_canonical(source.parent_path() / fs::read_symlink(source), error);
        if (error)
            destination = source;
        if (is_within(destination, source_root_))
            destination = replace_root(destination, source_root_, "/");
        fs::create_symlink(destination.lexically_relative(replace_root(path, root_, "/").parent_path()), target);
    } else if (fs::is_directory(source)) {
        fs::create_directory(target);
    } else if (fs::is_regular_file(source) && access(source.c_str(), R_OK) == 0) {
        open_file(target, O_WRONLY | O_CREAT)->resize(static_cast<int64_t>(fs::file_size(source)));
        const utimbuf epoch{};
        checked(utime(target.c_str(), &epoch));
    }
}

void Recorder::record_metadata(const Path &path)
{
    State *state = find_state(path);
    if (state == nullptr || *state != State::unseen)
        return;
    std::error_code ignored;
    const bool exists = fs::exists(fs::symlink_status(get_source(path), ignored));
    *state = exists ? State::metadata : State::replaced;
    run_or_exit(path, [&] {
        log_access(exists ? METADATA : ABSENT, path);
        if (exists)
            copy_metadata(path);
    });
}

void Recorder::record_content(const Path &path)
{
    record_metadata(path);
    State *state = find_state(path);
    const Path source = get_source(path), target = get_target(path);
    if (state == nullptr || *state != State::metadata || !fs::is_regular_file(fs::symlink_status(target)) ||
        !fs::is_regular_file(source))
        return;
    *state = State::content;
    run_or_exit(path, [&] { log_access(CONTENT, path); });
    // The reader of the log reports the limit.
    if (std::cmp_greater(fs::file_size(source), max_file_bytes_))
        throw Refusal{EFBIG};
    run_or_exit(path, [&] { open_file(target, O_WRONLY)->copy_from(*open_file(source, O_RDONLY)); });
}

std::vector<Recorder::Path> Recorder::list_children(const Path &path) const
{
    std::vector<Path> children;
    std::error_code ignored;
    if (fs::is_directory(fs::symlink_status(get_source(path), ignored))) {
        for (const auto &child : fs::directory_iterator(get_source(path), ignored))
            children.push_back(path / child.path().filename());
    }
    return children;
}

void Recorder::record_listing(const Path &path)
{
    record_metadata(path);
    if (const State *state = find_state(path); state == nullptr || *state == State::replaced)
        return;
    const std::vector<Path> children = list_children(path);
    if (fs::is_directory(fs::symlink_status(get_source(path))))
        run_or_exit(path, [&] { log_access(LISTING, path); });
    for (const Path &child : children)
        record_metadata(child);
}

void Recorder::record_subtree(const Path &path)
{
    if (find_state(path) == nullptr)
        return;
    record_content(path);
    record_listing(path);
    record_modification(path);
    for (const Path &child : list_children(path))
        record_subtree(child);
}

void Recorder::record_modification(const Path &path)
{
    if (find_state(path) != nullptr)
        run_or_exit(path, [&] { log_access(MODIFICATION, path); });
}

void Recorder::mark_replaced(const Path &path)
{
    if (State *state = find_state(path))
        *state = State::replaced;
}

std::shared_ptr<Content> Recorder::capture_stdin()
{
    std::shared_ptr<Content> copy;
    if (stdin_copy_.empty())
        return copy;
    run_or_exit(stdin_copy_, [&] {
        copy = open_file(stdin_copy_, O_RDWR | O_CREAT);
        // Reading as a stream advances the file offset, which the program shares with its caller.
        const Content input(static_cast<int>(checked(dup(stdin_descriptor_))), true);
        for (int64_t size = 0; size <= max_file_bytes_;) {
            const std::string chunk = input.read(0, STDIN_CHUNK_BYTES);
            if (chunk.empty())
                break;
            copy->write(size, chunk);
            size += static_cast<int64_t>(chunk.size());
        }
    });
    stdin_copy_.clear();
    return copy;
}
