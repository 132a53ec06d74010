#include "files.h"

#include <fcntl.h>
#include <unistd.h>
#include <utime.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "host_protocol.h"

namespace fs = std::filesystem;
using Use = Sandbox::Use;

namespace {

constexpr uint64_t FNV_PRIME = 0x100000001b3;
constexpr unsigned PERMISSION_BITS = 0777;
constexpr unsigned MODIFYING_FLAGS = HOST_FOR_WRITING | HOST_CREATE | HOST_EXCLUSIVE | HOST_EMPTY | HOST_APPEND;
const std::map<std::string, int> STREAM_NAMES = {{"/dev/stdin", 0}, {"/dev/stdout", 1}, {"/dev/stderr", 2}};

std::shared_ptr<Content> open_on_host(const fs::path &real, unsigned flags, unsigned mode = 0)
{
    int access = !(flags & HOST_FOR_WRITING) ? O_RDONLY : flags & HOST_FOR_READING ? O_RDWR : O_WRONLY;
    int options = (flags & HOST_CREATE ? O_CREAT : 0) | (flags & HOST_EXCLUSIVE ? O_EXCL : 0) |
                  (flags & HOST_EMPTY ? O_TRUNC : 0) | (flags & HOST_SYNCHRONOUS ? O_SYNC : 0) |
                  O_NOFOLLOW | O_NOCTTY | O_CLOEXEC;
    int descriptor = static_cast<int>(checked(::open(real.c_str(), access | options, mode & PERMISSION_BITS)));
    return std::make_shared<Content>(descriptor, false);
}

// Gives this process the file mode creation mask `mask` until the end of the scope.
struct ScopedUmask {
    explicit ScopedUmask(unsigned mask) : previous(umask(mask)) {}
    ~ScopedUmask() { umask(previous); }
    const mode_t previous;
};

bool is_temporary(const fs::path &path)
{
    return path.parent_path() == HOST_TEMPORARY_FOLDER;
}

} // namespace

Files::Files(Sandbox sandbox, Recorder recorder, const Path &folder, const std::array<int, 3> &streams)
    : sandbox_(std::move(sandbox)), recorder_(std::move(recorder)), first_folder_(fs::canonical(folder)),
      input_start_(std::max<int64_t>(lseek(streams[0], 0, SEEK_CUR), 0))
{
    for (int stream = 0; stream < 3; stream++) {
        unsigned flags = stream == STDIN_FILENO ? HOST_FOR_READING : HOST_FOR_WRITING;
        streams_[stream] = std::make_shared<OpenFile>(OpenFile{nullptr, flags});
        redirect(stream, streams[stream]);
    }
    reset();
}

void Files::reset()
{
    current_ = first_folder_;
    streams_[STDIN_FILENO]->position = input_start_;
    descriptors_.assign(streams_.begin(), streams_.end());
    descriptors_.resize(DESCRIPTORS);
    close_on_exec_.reset();
    creation_mask_ = ScopedUmask(PERMISSION_BITS).previous;
}

void Files::redirect(int stream, int host_descriptor)
{
    int copy = fcntl(host_descriptor, F_DUPFD_CLOEXEC, 3);
    streams_[stream]->content = copy < 0 ? open_on_host("/dev/null", streams_[stream]->flags)
                                         : std::make_shared<Content>(copy, stream != STDIN_FILENO);
}

void Files::keep_writes_private()
{
    private_writes_ = true;
    for (auto &file : descriptors_) {
        if (!file || file->path.empty() || !(file->flags & HOST_FOR_WRITING) || file->content->in_memory())
            continue;
        try {
            file->content = private_copy(file->path);
        } catch (const Refusal &) {
            // It has lost its name since it was opened.
            auto copy = std::make_shared<Content>();
            if (file->flags & HOST_FOR_READING)
                copy->copy_from(*file->content);
            file->content = copy;
        }
    }
}

Files::Path Files::resolve(const std::string &path, Use use)
{
    if (is_temporary(path))
        return path;
    Path real = sandbox_.resolve(current_, path, use, [&](const Path &component) { recorder_.record_metadata(component); });
    if (use == Use::write || use == Use::change)
        recorder_.record_modification(real);
    return real;
}

Files::OpenFile &Files::opened(int descriptor, unsigned needed_flags)
{
    size_t index = static_cast<size_t>(descriptor);
    if (index >= DESCRIPTORS || !descriptors_[index] || (~descriptors_[index]->flags & needed_flags))
        throw Refusal{EBADF};
    return *descriptors_[index];
}

// As `opened`, for a request that depends on the file's content or size.
Files::OpenFile &Files::get_input(int descriptor, unsigned needed_flags)
{
    OpenFile &file = opened(descriptor, needed_flags);
    if (&file == streams_[STDIN_FILENO].get()) {
        if (auto copy = recorder_.capture_stdin()) {
            file.content = copy;
            file.position = input_start_ = 0;
        }
    }
    return file;
}

int Files::install(std::shared_ptr<OpenFile> file, unsigned flags)
{
    auto slot = std::find(descriptors_.begin(), descriptors_.end(), nullptr);
    if (slot == descriptors_.end())
        throw Refusal{EMFILE};
    *slot = std::move(file);
    close_on_exec_[static_cast<size_t>(slot - descriptors_.begin())] = flags & HOST_CLOSE_ON_EXEC;
    return static_cast<int>(slot - descriptors_.begin());
}

bool Files::is_private(const Path &real) const
{
    return private_writes_ || is_temporary(real);
}

struct stat Files::entry(const Path &real) const
{
    auto found = private_files_.find(real);
    if (found != private_files_.end() && found->second)
        return found->second->status();
    if (found != private_files_.end() || is_temporary(real))
        throw Refusal{ENOENT};
    struct stat status {};
    checked(lstat(real.c_str(), &status));
    return status;
}

std::shared_ptr<Content> Files::private_copy(const Path &real)
{
    if (!S_ISREG(entry(real).st_mode))
        throw Refusal{EISDIR};
    if (!private_files_.count(real)) {
        auto copy = std::make_shared<Content>();
        copy->copy_from(*open_on_host(real, HOST_FOR_READING));
        private_files_[real] = copy;
    }
    return private_files_[real];
}

std::shared_ptr<Content> Files::open_private(const Path &real, unsigned flags, unsigned mode)
{
    try {
        entry(real);
    } catch (const Refusal &) {
        if (!(flags & HOST_CREATE))
            throw;
        auto content = std::make_shared<Content>();
        content->change_mode(mode & PERMISSION_BITS & ~creation_mask_);
        return private_files_[real] = content;
    }
    if ((flags & HOST_CREATE) && (flags & HOST_EXCLUSIVE))
        throw Refusal{EEXIST};
    if (!(flags & (HOST_FOR_WRITING | HOST_EMPTY)) && !private_files_.count(real))
        return open_on_host(real, HOST_FOR_READING);
    auto content = private_copy(real);
    if (flags & HOST_EMPTY)
        content->resize(0);
    return content;
}

int Files::open(const std::string &path, unsigned flags, unsigned mode)
{
    if (STREAM_NAMES.count(path))
        return install(streams_[STREAM_NAMES.at(path)], flags);
    if (path == "/dev/null")
        return install(std::make_shared<OpenFile>(OpenFile{open_on_host(path, flags), flags}), flags);
    Path real = resolve(path, flags & MODIFYING_FLAGS ? Use::write : Use::read);
    if ((flags & HOST_NO_FOLLOW) && resolve(path, Use::inspect) != real)
        throw Refusal{ELOOP};
    if ((flags & HOST_DIRECTORY) && !S_ISDIR(entry(real).st_mode))
        throw Refusal{ENOTDIR};
    if (!(flags & HOST_EMPTY))
        recorder_.record_content(real);
    ScopedUmask scoped_umask(creation_mask_);
    auto content = is_private(real) ? open_private(real, flags, mode) : open_on_host(real, flags, mode);
    if (flags & HOST_EMPTY)
        recorder_.mark_replaced(real);
    return install(std::make_shared<OpenFile>(OpenFile{content, flags, real}), flags);
}

void Files::close(int descriptor)
{
    opened(descriptor);
    descriptors_[static_cast<size_t>(descriptor)] = nullptr;
}

int Files::duplicate(int descriptor, int wanted)
{
    opened(descriptor);
    auto file = descriptors_[static_cast<size_t>(descriptor)];
    if (wanted < 0)
        return install(file);
    if (static_cast<size_t>(wanted) >= DESCRIPTORS)
        throw Refusal{EBADF};
    descriptors_[static_cast<size_t>(wanted)] = file;
    if (wanted != descriptor)
        close_on_exec_.reset(static_cast<size_t>(wanted));
    return wanted;
}

std::string Files::read(int descriptor, size_t count)
{
    OpenFile &file = get_input(descriptor, HOST_FOR_READING);
    std::string bytes = file.content->read(file.position, count);
    file.position += static_cast<int64_t>(bytes.size());
    return bytes;
}

void Files::write(int descriptor, const std::string &bytes)
{
    OpenFile &file = opened(descriptor, HOST_FOR_WRITING);
    if (file.flags & HOST_APPEND)
        file.position = file.content->status().st_size;
    file.content->write(file.position, bytes);
    if (!file.path.empty()) {
        for (unsigned char byte : bytes)
            written_digest_ = (written_digest_ ^ byte) * FNV_PRIME;
    }
    file.position += static_cast<int64_t>(bytes.size());
}

int64_t Files::seek(int descriptor, int64_t offset, int whence)
{
    OpenFile &file = get_input(descriptor);
    if (!file.content->seekable())
        throw Refusal{ESPIPE};
    if (whence == SEEK_CUR)
        offset += file.position;
    else if (whence == SEEK_END)
        offset += file.content->status().st_size;
    else if (whence != SEEK_SET)
        throw Refusal{EINVAL};
    if (offset < 0 || offset > INT32_MAX)
        throw Refusal{offset < 0 ? EINVAL : EOVERFLOW};
    return file.position = offset;
}

void Files::truncate(int descriptor, int64_t size)
{
    opened(descriptor, HOST_FOR_WRITING).content->resize(size);
}

void Files::change_mode(int descriptor, unsigned mode)
{
    // Only opening it for writing has shown that the program may change the file.
    OpenFile &file = opened(descriptor);
    if (!(file.flags & HOST_FOR_WRITING))
        throw Refusal{EPERM};
    file.content->change_mode(mode & PERMISSION_BITS);
}

void Files::synchronize(int descriptor)
{
    opened(descriptor).content->synchronize();
}

unsigned Files::update_flags(int descriptor, unsigned mask, unsigned values)
{
    OpenFile &file = opened(descriptor);
    auto close_on_exec = close_on_exec_[static_cast<size_t>(descriptor)];
    unsigned previous = (file.flags & ~HOST_CLOSE_ON_EXEC) | (close_on_exec ? HOST_CLOSE_ON_EXEC : 0);
    // The access mode never changes: the sandbox has checked it.
    mask &= HOST_APPEND | HOST_CLOSE_ON_EXEC;
    file.flags = (previous & ~mask) | (values & mask);
    close_on_exec = file.flags & HOST_CLOSE_ON_EXEC;
    return previous;
}

unsigned Files::set_creation_mask(unsigned mask)
{
    return std::exchange(creation_mask_, mask & PERMISSION_BITS);
}

int Files::available(int descriptor)
{
    return get_input(descriptor, HOST_FOR_READING).content->available();
}

bool Files::is_terminal(int descriptor)
{
    return opened(descriptor).content->is_terminal();
}

struct stat Files::status(int descriptor)
{
    OpenFile &file = get_input(descriptor);
    if (file.content->seekable() || !file.path.empty())
        return file.content->status();
    // Every stream looks the same, so that redirecting one does not change what a program does.
    struct stat device {};
    device.st_mode = S_IFCHR | 0666;
    return device;
}

struct stat Files::status(const std::string &path, bool follow_link)
{
    if (STREAM_NAMES.count(path) || path == "/dev/null") {
        int descriptor = open(path, HOST_FOR_READING, 0);
        struct stat result = status(descriptor);
        close(descriptor);
        return result;
    }
    return entry(resolve(path, follow_link ? Use::read : Use::inspect));
}

void Files::rename(const std::string &from, const std::string &to)
{
    Path source = resolve(from, Use::change), target = resolve(to, Use::change);
    if (is_private(source) != is_private(target))
        throw Refusal{EXDEV};
    if (is_private(source)) {
        auto content = private_copy(source);
        private_files_[source] = nullptr;
        private_files_[target] = content;
    } else {
        recorder_.record_subtree(source);
        recorder_.record_listing(target);
        checked(::rename(source.c_str(), target.c_str()));
        recorder_.mark_replaced(source);
        recorder_.mark_replaced(target);
    }
}

void Files::remove(const std::string &path)
{
    Path real = resolve(path, Use::change);
    entry(real);
    recorder_.record_listing(real);
    if (is_private(real))
        private_files_[real] = nullptr;
    else
        checked(::remove(real.c_str()));
    recorder_.mark_replaced(real);
}

void Files::make_folder(const std::string &path, unsigned mode)
{
    Path real = resolve(path, Use::change);
    if (is_private(real))
        throw Refusal{fs::exists(real) ? EEXIST : EROFS};
    ScopedUmask scoped_umask(creation_mask_);
    checked(mkdir(real.c_str(), mode & PERMISSION_BITS));
}

void Files::change_mode(const std::string &path, unsigned mode)
{
    Path real = resolve(path, Use::write);
    entry(real);
    if (!is_private(real))
        checked(chmod(real.c_str(), mode & PERMISSION_BITS));
    else if (S_ISREG(entry(real).st_mode))
        private_copy(real)->change_mode(mode & PERMISSION_BITS);
    else
        throw Refusal{EROFS};
}

void Files::change_times(const std::string &path, time_t read_at, time_t written_at)
{
    Path real = resolve(path, Use::write);
    entry(real);
    recorder_.record_content(real);
    utimbuf times{read_at, written_at};
    if (!is_private(real))
        checked(utime(real.c_str(), &times));
    else if (S_ISREG(entry(real).st_mode))
        private_copy(real)->set_modification_time(written_at);
    else
        throw Refusal{EROFS};
}

void Files::change_folder(const std::string &path)
{
    Path real = resolve(path, Use::read);
    if (!S_ISDIR(entry(real).st_mode))
        throw Refusal{ENOTDIR};
    current_ = real;
}

std::set<std::string> Files::list(const std::string &path)
{
    Path real = resolve(path, Use::read);
    recorder_.record_listing(real);
    std::set<std::string> names = {".", ".."};
    for (const auto &child : fs::directory_iterator(real))
        names.insert(child.path().filename());
    for (const auto &[file, content] : private_files_) {
        if (file.parent_path() == real && content)
            names.insert(file.filename());
        else if (file.parent_path() == real)
            names.erase(file.filename());
    }
    return names;
}
