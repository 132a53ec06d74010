// The files and descriptors of a simulated program.
#pragma once

#include <array>
#include <bitset>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "content.h"
#include "recorder.h"
#include "sandbox.h"

// Every method throws a Refusal where the system call would fail.
class Files {
public:
    using Path = Sandbox::Path;

    // `streams` are the host's descriptors for standard input, output and error.
    Files(Sandbox sandbox, Recorder recorder, const Path &folder, const std::array<int, 3> &streams);

    // Back to the state in which a program starts.
    void reset();
    void redirect(int stream, int host_descriptor);
    // From now on, changes to files stay in this process's memory.
    void keep_writes_private();

    // FNV-1a of every byte written to a file, in order, which tells two runs' files apart.
    uint64_t written_digest() const { return written_digest_; }

    int open(const std::string &path, unsigned flags, unsigned mode);
    void close(int descriptor);
    int duplicate(int descriptor, int wanted);
    std::string read(int descriptor, size_t count);
    void write(int descriptor, const std::string &bytes);
    int64_t seek(int descriptor, int64_t offset, int whence);
    void truncate(int descriptor, int64_t size);
    void change_mode(int descriptor, unsigned mode);
    void synchronize(int descriptor);
    // Sets the host_open_flags in `mask` to `values`, and returns all flags as they were.
    unsigned update_flags(int descriptor, unsigned mask, unsigned values);
    // Returns the previous mask. The first is that of this process.
    unsigned set_creation_mask(unsigned mask);
    bool is_terminal(int descriptor);
    int available(int descriptor);
    struct stat status(int descriptor);

    struct stat status(const std::string &path, bool follow_link);
    void rename(const std::string &from, const std::string &to);
    void remove(const std::string &path);
    void make_folder(const std::string &path, unsigned mode);
    void change_mode(const std::string &path, unsigned mode);
    void change_times(const std::string &path, time_t read_at, time_t written_at);
    void change_folder(const std::string &path);
    std::string current_folder() const { return sandbox_.visible(current_); }
    std::set<std::string> list(const std::string &path);

private:
    static constexpr size_t DESCRIPTORS = 256;

    struct OpenFile {
        std::shared_ptr<Content> content;
        unsigned flags;
        Path path{}; // empty for a stream or a device
        int64_t position = 0;
    };

    Path resolve(const std::string &path, Sandbox::Use use);
    OpenFile &opened(int descriptor, unsigned needed_flags = 0);
    OpenFile &get_input(int descriptor, unsigned needed_flags = 0);
    int install(std::shared_ptr<OpenFile> file, unsigned flags = 0);
    struct stat entry(const Path &real) const;
    bool is_private(const Path &real) const;
    std::shared_ptr<Content> open_private(const Path &real, unsigned flags, unsigned mode);
    std::shared_ptr<Content> private_copy(const Path &real);

    Sandbox sandbox_;
    Recorder recorder_;
    Path first_folder_, current_;
    int64_t input_start_;
    std::array<std::shared_ptr<OpenFile>, 3> streams_;
    std::vector<std::shared_ptr<OpenFile>> descriptors_;
    std::bitset<DESCRIPTORS> close_on_exec_;
    unsigned creation_mask_ = 0;
    uint64_t written_digest_ = 0xcbf29ce484222325;
    bool private_writes_ = false;
    // Files that hide the host's. A null one has been removed.
    std::map<Path, std::shared_ptr<Content>> private_files_;
};
