// The host device: decodes a program's requests, and remembers how it ended.
#include "host.h"

#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "files.h"
#include "host_protocol.h"
#include "loader_image.h"
#include "message.h"
#include "settings.h"

namespace {

constexpr size_t MOST_LOGGED_PATHS = 10000;
constexpr int REGISTERS = 32;

Files files_from(Settings &settings)
{
    Sandbox sandbox;
    sandbox.set_root(settings.text("root"));
    for (const std::string &folder : settings.all("writable"))
        sandbox.allow(folder, true);
    for (const std::string &folder : settings.all("readable"))
        sandbox.allow(folder, false);
    std::array<int, 3> streams{};
    for (size_t index = 0; index < streams.size(); index++)
        streams[index] = settings.number("stream", index);
    return Files(sandbox, Recorder(settings), settings.text("cwd"), streams);
}

// Linux and newlib agree on the numbers up to ERANGE.
int newlib_errno(int error)
{
    static const std::map<int, int> later = {
        {ENOSYS, 88}, {ENOTEMPTY, 90}, {ENAMETOOLONG, 91}, {ELOOP, 92}, {EDQUOT, 132}, {EOVERFLOW, 139}};
    if (error <= ERANGE)
        return error;
    return later.count(error) ? later.at(error) : EIO;
}

template <typename Strings> std::string joined(const Strings &strings)
{
    std::string text;
    for (const std::string &string : strings)
        text += string + '\0';
    return text;
}

class Device final : public Host {
public:
    Device(Settings settings, HostListener &listener)
        : settings_(std::move(settings)), listener_(listener), files_(files_from(settings_)),
          image_(ElfFile(settings_.text("program")).build_loader_image()), instruction_clock_(settings_.number("instruction_clock")),
          seconds_(static_cast<uint32_t>(std::stoul(settings_.text("seconds"))))
    {
        if (settings_.number("private_writes"))
            files_.keep_writes_private();
    }

    uint32_t read(uint32_t offset) override
    {
        if (offset != HOST_RESULT)
            return offset == HOST_DATA ? reply_.take() : 0;
        try {
            return static_cast<uint32_t>(serve());
        } catch (const Refusal &refusal) {
            return static_cast<uint32_t>(-newlib_errno(refusal.error));
        } catch (const std::system_error &error) {
            return static_cast<uint32_t>(-newlib_errno(error.code().value()));
        }
    }

    void write(uint32_t offset, uint32_t word) override
    {
        if (offset == HOST_DATA) {
            request_.put(word);
        } else if (offset == HOST_CALL) {
            call_ = word;
            request_.clear();
            reply_.clear();
        }
    }

    void reset() override
    {
        boots_++;
        outcome_.clear();
        files_.reset();
    }

    void detach(int output, int errors) override
    {
        files_.redirect(STDOUT_FILENO, output);
        files_.redirect(STDERR_FILENO, errors);
        files_.keep_writes_private();
    }

    // Paths are bytes, not text, so they go as hex.
    const char *ending() override
    {
        std::ostringstream json;
        json << "{" << outcome_ << "\"files_digest\": " << files_.written_digest() << ", \"paths\": [" << std::hex << std::setfill('0');
        for (const std::string &path : paths_) {
            json << (path == *paths_.begin() ? "\"" : ", \"");
            for (unsigned char byte : path)
                json << std::setw(2) << unsigned{byte};
            json << "\"";
        }
        json_ = json.str() + "]}";
        return json_.c_str();
    }

private:
    int64_t serve()
    {
        switch (call_) {
        case HOST_LOAD:
            reply_.put_bytes(image_);
            return reply_.take();
        case HOST_START:
            reply_.put(boots_);
            reply_.put(seconds_);
            return (boots_ == 1 ? HOST_MEMORY_IS_ZERO : 0) | (instruction_clock_ ? HOST_INSTRUCTION_CLOCK : 0);
        case HOST_ARGUMENTS:
            reply_.put(static_cast<uint32_t>(settings_.all("argument").size()));
            reply_.put(static_cast<uint32_t>(settings_.all("variable").size()));
            return reply_with(joined(settings_.all("argument")) + joined(settings_.all("variable")));
        case HOST_MAIN:
            listener_.on_main();
            return 0;
        case HOST_MARK: {
            uint32_t number = request_.take();
            listener_.on_mark(number, request_.take());
            return 0;
        }
        case HOST_EXIT:
            outcome_ = "\"exit\": " + std::to_string(request_.take() & 0xff) + ", ";
            listener_.on_end();
            return 0;
        case HOST_TRAP:
            record_trap();
            listener_.on_end();
            return 0;
        case HOST_GETCWD: {
            uint32_t address = request_.take();
            std::string folder = files_.current_folder() + '\0';
            if (folder.size() > request_.take())
                throw Refusal{ERANGE};
            return reply_with(folder, address);
        }
        case HOST_UMASK:
            return files_.set_creation_mask(request_.take());
        case HOST_CLOSE:
        case HOST_READ:
        case HOST_WRITE:
        case HOST_SEEK:
        case HOST_FSTAT:
        case HOST_ISATTY:
        case HOST_AVAILABLE:
        case HOST_DUP:
        case HOST_TRUNCATE:
        case HOST_FCHMOD:
        case HOST_FSYNC:
        case HOST_FLAGS:
            return serve_descriptor(request_.take_signed());
        default:
            return serve_path(take_path());
        }
    }

    int64_t serve_descriptor(int descriptor)
    {
        switch (call_) {
        case HOST_READ: {
            uint32_t address = request_.take();
            return reply_with(files_.read(descriptor, request_.take()), address);
        }
        case HOST_WRITE: {
            std::string bytes = request_.take_bytes();
            files_.write(descriptor, bytes);
            return static_cast<int64_t>(bytes.size());
        }
        case HOST_SEEK: {
            int32_t offset = request_.take_signed();
            return files_.seek(descriptor, offset, request_.take_signed());
        }
        case HOST_FSTAT:
            return reply_with(files_.status(descriptor));
        case HOST_ISATTY:
            return files_.is_terminal(descriptor);
        case HOST_AVAILABLE:
            return files_.available(descriptor);
        case HOST_DUP:
            return files_.duplicate(descriptor, request_.take_signed());
        case HOST_TRUNCATE:
            files_.truncate(descriptor, request_.take_signed());
            return 0;
        case HOST_FCHMOD:
            files_.change_mode(descriptor, request_.take());
            return 0;
        case HOST_FSYNC:
            files_.synchronize(descriptor);
            return 0;
        case HOST_FLAGS: {
            uint32_t mask = request_.take();
            return files_.update_flags(descriptor, mask, request_.take());
        }
        default:
            files_.close(descriptor);
            return 0;
        }
    }

    int64_t serve_path(const std::string &path)
    {
        switch (call_) {
        case HOST_OPEN: {
            uint32_t flags = request_.take();
            return files_.open(path, flags, request_.take());
        }
        case HOST_STAT:
        case HOST_LSTAT:
            return reply_with(files_.status(path, call_ == HOST_STAT));
        case HOST_LIST:
            return reply_with(joined(files_.list(path)));
        case HOST_RENAME:
            files_.rename(path, take_path());
            return 0;
        case HOST_REMOVE:
            files_.remove(path);
            return 0;
        case HOST_MKDIR:
            files_.make_folder(path, request_.take());
            return 0;
        case HOST_CHMOD:
            files_.change_mode(path, request_.take());
            return 0;
        case HOST_UTIME: {
            time_t read_at = request_.take();
            files_.change_times(path, read_at, request_.take());
            return 0;
        }
        case HOST_CHDIR:
            files_.change_folder(path);
            return 0;
        default:
            throw Refusal{ENOSYS};
        }
    }

    std::string take_path()
    {
        std::string path = request_.take_bytes();
        // The kernel would stop at the NUL, after the sandbox had judged the whole path.
        if (path.find('\0') != std::string::npos)
            throw Refusal{EINVAL};
        if (paths_.size() < MOST_LOGGED_PATHS)
            paths_.insert(path);
        return path;
    }

    int64_t reply_with(const std::string &bytes, uint32_t address = 0)
    {
        reply_.put_bytes(bytes, address);
        return static_cast<int64_t>(bytes.size());
    }

    // Inodes are numbered as they are met, so that a copy of a folder looks the same as the original.
    int64_t reply_with(const struct stat &status)
    {
        if (status.st_size > INT32_MAX)
            throw Refusal{EOVERFLOW};
        auto inode = inodes_.try_emplace({status.st_dev, status.st_ino}, inodes_.size() + 1).first;
        reply_.put(status.st_mode);
        reply_.put(S_ISDIR(status.st_mode) ? 0 : static_cast<uint32_t>(status.st_size));
        reply_.put(instruction_clock_ ? seconds_ : static_cast<uint32_t>(status.st_mtime));
        reply_.put(static_cast<uint32_t>(inode->second));
        return 0;
    }

    void record_trap()
    {
        std::ostringstream json;
        json << "\"registers\": [";
        for (int index = 0; index < REGISTERS; index++)
            json << (index ? ", " : "") << request_.take();
        json << "], ";
        std::map<std::string, uint32_t> fields;
        for (const char *name : {"cause", "pc", "value", "heap_end", "address", "access", "violation"})
            json << "\"" << name << "\": " << (fields[name] = request_.take()) << ", ";
        outcome_ = json.str();
        listener_.on_trap(fields["cause"], fields["pc"], fields["value"]);
    }

    Settings settings_;
    HostListener &listener_;
    Files files_;
    const std::string image_;
    const bool instruction_clock_;
    const uint32_t seconds_;
    uint32_t boots_ = 1, call_ = 0;
    Message request_, reply_;
    std::map<std::pair<dev_t, ino_t>, size_t> inodes_;
    std::set<std::string> paths_;
    std::string outcome_, json_;
};

} // namespace

Host *liteseal_host(const char *settings, HostListener *listener)
{
    try {
        return new Device(Settings(settings), *listener);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "error: the host device cannot use %s: %s\n", settings, error.what());
        return nullptr;
    }
}
