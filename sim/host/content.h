// The bytes behind a descriptor: a file or stream of the host, or a file that exists only in memory.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>

// Positions are passed in, never kept by the kernel, so that fork()ed copies do not share them.
class Content {
public:
    // An empty file in memory.
    Content() = default;
    // Takes over the descriptor. A stream is not seekable, even if it is a regular file.
    Content(int descriptor, bool stream);
    ~Content();
    Content(const Content &) = delete;
    Content &operator=(const Content &) = delete;

    bool seekable() const { return seekable_; }
    bool in_memory() const { return descriptor_ < 0; }
    bool is_terminal() const;
    struct stat status() const;
    // How many bytes `read` may ask for without waiting. At the end of a stream, that is any number.
    int available() const;

    // Returns fewer than `count` bytes only at the end or from a terminal. A program therefore does
    // the same work however a pipe happens to chunk its input.
    std::string read(int64_t position, size_t count) const;
    void write(int64_t position, const std::string &bytes);
    void copy_from(const Content &other);
    void resize(int64_t size);
    // These two fail for a stream.
    void change_mode(unsigned mode);
    void synchronize();
    // For a file in memory.
    void set_modification_time(time_t time) { modification_time_ = time; }

private:
    int descriptor_ = -1;
    bool seekable_ = true;
    std::string memory_;
    unsigned mode_ = 0644;
    time_t modification_time_ = 0;
};

// Returns a system call's result, or throws its errno.
int64_t checked(int64_t result);
