#include "content.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>

#include "sandbox.h"

namespace {

constexpr size_t CHUNK_BYTES = 1 << 16;
// For all files in memory together.
constexpr int64_t MOST_BYTES_IN_MEMORY = 256 << 20;
int64_t bytes_in_memory = 0;

// Repeats a transfer that a signal, or a descriptor that does not block, cut short.
template <typename Transfer> size_t patiently(int descriptor, short event, Transfer transfer)
{
    for (;;) {
        ssize_t count = transfer();
        if (count < 0 && errno == EPIPE) {
            // Nobody reads any more. The program ends as it would on Unix, even where the signal is ignored.
            std::signal(SIGPIPE, SIG_DFL);
            std::raise(SIGPIPE);
        }
        if (count >= 0 || (errno != EINTR && errno != EAGAIN))
            return static_cast<size_t>(checked(count));
        pollfd watched{descriptor, event, 0};
        poll(&watched, 1, -1);
    }
}

} // namespace

int64_t checked(int64_t result)
{
    if (result < 0)
        throw Refusal{errno};
    return result;
}

Content::Content(int descriptor, bool stream) : descriptor_(descriptor)
{
    seekable_ = !stream && S_ISREG(status().st_mode);
}

Content::~Content()
{
    if (!in_memory())
        close(descriptor_);
    bytes_in_memory -= static_cast<int64_t>(memory_.size());
}

void Content::copy_from(const Content &other)
{
    int64_t size = other.status().st_size;
    mode_ = other.status().st_mode & ~S_IFMT;
    resize(size);
    for (int64_t done = 0; done < size; done += static_cast<int64_t>(CHUNK_BYTES))
        write(done, other.read(done, CHUNK_BYTES));
}

bool Content::is_terminal() const
{
    return !seekable_ && isatty(descriptor_);
}

struct stat Content::status() const
{
    struct stat status {};
    if (in_memory()) {
        status.st_mode = S_IFREG | mode_;
        status.st_mtime = modification_time_;
        status.st_size = static_cast<off_t>(memory_.size());
        status.st_ino = reinterpret_cast<uintptr_t>(this);
    } else {
        checked(fstat(descriptor_, &status));
    }
    return status;
}

int Content::available() const
{
    if (seekable_ || in_memory())
        return INT_MAX;
    pollfd watched{descriptor_, POLLIN, 0};
    if (poll(&watched, 1, 0) <= 0)
        return 0;
    int waiting = 0;
    ioctl(descriptor_, FIONREAD, &waiting);
    return waiting > 0 ? waiting : INT_MAX;
}

std::string Content::read(int64_t position, size_t count) const
{
    if (in_memory())
        return memory_.substr(std::min(static_cast<size_t>(position), memory_.size()), count);
    std::string bytes;
    while (bytes.size() < count) {
        size_t done = bytes.size(), wanted = std::min(count - done, CHUNK_BYTES);
        bytes.resize(done + wanted);
        size_t got = patiently(descriptor_, POLLIN, [&] {
            return seekable_ ? pread(descriptor_, &bytes[done], wanted, position + static_cast<off_t>(done))
                             : ::read(descriptor_, &bytes[done], wanted);
        });
        bytes.resize(done + got);
        if (got == 0 || is_terminal())
            break;
    }
    return bytes;
}

void Content::write(int64_t position, const std::string &bytes)
{
    if (in_memory()) {
        resize(std::max(position + static_cast<int64_t>(bytes.size()), status().st_size));
        memory_.replace(static_cast<size_t>(position), bytes.size(), bytes);
        return;
    }
    for (size_t done = 0; done < bytes.size();) {
        done += patiently(descriptor_, POLLOUT, [&] {
            size_t left = bytes.size() - done;
            return seekable_ ? pwrite(descriptor_, &bytes[done], left, position + static_cast<off_t>(done))
                             : ::write(descriptor_, &bytes[done], left);
        });
    }
}

void Content::change_mode(unsigned mode)
{
    if (!seekable_)
        throw Refusal{EPERM};
    mode_ = mode;
    if (!in_memory())
        checked(fchmod(descriptor_, mode));
}

void Content::synchronize()
{
    if (in_memory())
        return;
    if (!seekable_ && !S_ISDIR(status().st_mode))
        throw Refusal{EINVAL};
    checked(fsync(descriptor_));
}

void Content::resize(int64_t size)
{
    if (size < 0 || !seekable_)
        throw Refusal{EINVAL};
    if (!in_memory()) {
        checked(ftruncate(descriptor_, size));
        return;
    }
    int64_t growth = size - static_cast<int64_t>(memory_.size());
    if (growth > MOST_BYTES_IN_MEMORY - bytes_in_memory)
        throw Refusal{ENOSPC};
    bytes_in_memory += growth;
    memory_.resize(static_cast<size_t>(size));
    if (growth < 0)
        memory_.shrink_to_fit();
}
