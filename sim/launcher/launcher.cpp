// Runs a program for the SoC on the interpreter, as if it were a host program.
//
//     launcher SESSION_DIRECTORY PROGRAM [ARGUMENT...]
//
// Each run has a record directory, which record.py describes. If the program does not simply exit,
// `python -m liteseal.sim.launcher.record` completes the record.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <optional>
#include <string_view>
#include <system_error>

#include "loader_image.h"
#include "settings.h"

namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

constexpr int CANNOT_EXECUTE_STATUS = 126;

// Thrown so that the record directory is removed before the launcher ends with `signal_number`.
struct Interruption {
    int signal_number;
};

std::string read_file(const fs::path &path)
{
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

std::string remove_all_occurrences(std::string text, const std::string &part)
{
    for (size_t index = 0; (index = text.find(part, index)) != std::string::npos;)
        text.erase(index, part.size());
    return text;
}

sigset_t get_awaited_signals()
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction action{};
        if (sigaction(signal_number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, signal_number);
    }
    return signals;
}

class Launch {
public:
    Launch(const fs::path &session, fs::path program, Command arguments)
        : session_(session), settings_(session / "settings"), program_(std::move(program)),
          arguments_(std::move(arguments)), is_traced_(!settings_.all("records").empty())
    {
        std::signal(SIGCHLD, SIG_DFL);
        sigprocmask(SIG_BLOCK, &awaited_signals_, &original_mask_);
        const fs::path parent = is_traced_ ? fs::path(settings_.text("records")) : fs::temp_directory_path();
        // A script that exceeds the limit may be in an infinite loop.
        if (is_traced_ && std::distance(fs::directory_iterator(parent), {}) > settings_.number("max_records"))
            kill(0, SIGKILL);
        std::string name = fs::canonical(parent) / "liteseal-XXXXXX";
        if (mkdtemp(name.data()) == nullptr)
            throw std::system_error(errno, std::generic_category(), name);
        record_ = name;
    }

    Launch(const Launch &) = delete;
    Launch &operator=(const Launch &) = delete;

    ~Launch()
    {
        std::error_code ignored;
        fs::remove_all(record_, ignored);
        sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
    }

    // Returns the program's exit status. Its output is then in `stdout_file` and `stderr_file`.
    int run(std::ifstream &stdout_file, std::ifstream &stderr_file)
    {
        write_record();
        std::optional<int> status = can_interpret() ? run_interpreter() : std::nullopt;
        if (!status) {
            Command command = settings_.all("completion_command");
            command.insert(command.end(), {session_, record_});
            status = run_process(command);
        }
        if (!is_script_log(STDOUT_FILENO))
            stdout_file.open(record_ / "stdout", std::ios::binary);
        if (!is_script_log(STDERR_FILENO))
            stderr_file.open(record_ / "stderr", std::ios::binary);
        // The record is named before any output is written, so that those of a pipeline sort in its order.
        if (is_traced_) {
            write_missing_paths();
            const auto time = std::chrono::steady_clock::now().time_since_epoch();
            fs::rename(record_, record_.parent_path() / std::to_string(time.count()));
        }
        return *status;
    }

private:
    // The program's output is kept out of the logs of a script, where it could be parsed as a shell error.
    bool is_script_log(int descriptor)
    {
        std::error_code ignored;
        return std::ranges::any_of(settings_.all("script_log"), [&](const std::string &log) {
            return fs::equivalent(log, "/proc/self/fd/" + std::to_string(descriptor), ignored);
        });
    }

    // A traced program sees the paths of the original tree, which are the same in every run.
    std::string strip_root(const std::string &text)
    {
        return is_traced_ ? remove_all_occurrences(text, settings_.text("root")) : text;
    }

    bool is_hidden(const std::string &variable)
    {
        return std::ranges::contains(settings_.all("hidden_variable"), variable) ||
               std::ranges::contains(settings_.all("hidden_name"), variable.substr(0, variable.find('=')));
    }

    void write_record()
    {
        fs::create_directory(record_ / "program");
        fs::copy_file(program_, get_program_copy());
        fs::create_symlink(session_ / "rom.bin", record_ / "rom.bin");
        std::ofstream file;
        file.exceptions(std::ios::failbit | std::ios::badbit);
        file.open(record_ / "host.settings", std::ios::binary);
        file << read_file(session_ / "host.settings");
        const auto add = [&](std::string_view name, const std::string &value) {
            file << name << '\0' << value << '\0';
        };
        add("program", get_program_copy());
        add("cwd", fs::current_path());
        add("access_log", record_ / "accesses");
        add("target_root", record_ / "files");
        add("stdin_copy", record_ / "stdin");
        std::error_code ignored;
        add("stdin_source", fs::read_symlink("/proc/self/fd/0", ignored));
        add("argument", program_.filename());
        for (const std::string &argument : arguments_)
            add("argument", strip_root(argument));
        for (char **variable = environ; *variable != nullptr; variable++) {
            if (!is_hidden(*variable))
                add("variable", strip_root(*variable));
        }
        file.close();
    }

    // Lists the paths that were absent when the program first used them, and that it has not created.
    void write_missing_paths()
    {
        std::ifstream accesses(record_ / "accesses", std::ios::binary);
        std::ofstream missing(record_ / "missing", std::ios::binary);
        std::error_code ignored;
        for (std::string access; getline(accesses, access, '\0');) {
            if (access.starts_with('a') && !fs::exists(settings_.text("root") + access.substr(1), ignored))
                missing << access.substr(1) << '\0';
        }
    }

    [[nodiscard]] fs::path get_program_copy() const { return record_ / "program" / program_.filename(); }

    // The boot ROM does not validate a program, so one that could not start is left to the completion command.
    bool can_interpret()
    {
        const uint64_t start = std::stoull(settings_.text("ram_start")), end = std::stoull(settings_.text("ram_end"));
        try {
            const ElfFile elf(get_program_copy());
            const Elf32_Ehdr header = elf.read_header();
            const auto is_in_ram = [&](const Elf32_Phdr &segment) {
                return segment.p_paddr >= start && uint64_t{segment.p_paddr} + segment.p_memsz <= end;
            };
            return header.e_type == ET_EXEC && header.e_flags == 0 && header.e_entry >= start &&
                   std::ranges::all_of(elf.read_load_segments(), is_in_ram);
        } catch (const std::out_of_range &) {
            return false;
        }
    }

    // Returns the program's exit status, or nothing if it did not exit.
    std::optional<int> run_interpreter()
    {
        Command command = settings_.all("interpreter");
        command.insert(command.end(), {record_ / "host.settings", record_});
        command.append_range(settings_.all("interpreter_parameter"));
        const int status = run_process(command);
        const std::string result = read_file(record_ / "result.json"), key = "\"exit\": ";
        const size_t index = result.find(key);
        if (status != 0 || index == std::string::npos)
            return std::nullopt;
        return std::stoi(result.substr(index + key.size()));
    }

    // Runs `command` with its output appended to the record, and returns its exit status.
    int run_process(const Command &command)
    {
        const pid_t child = fork();
        if (child < 0)
            throw std::system_error(errno, std::generic_category(), "fork");
        if (child == 0)
            execute(command);
        const pid_t owner = settings_.number("owner_pid");
        for (int status = 0;;) {
            const timespec poll_interval{.tv_sec = 1, .tv_nsec = 0};
            int signal_number = sigtimedwait(&awaited_signals_, nullptr, &poll_interval);
            // A tool such as `timeout` takes its child out of the process group that the owner terminates.
            if (owner != 0 && kill(owner, 0) != 0)
                signal_number = SIGTERM;
            if (signal_number > 0 && signal_number != SIGCHLD) {
                kill(child, SIGTERM);
                waitpid(child, nullptr, 0);
                throw Interruption{signal_number};
            }
            if (waitpid(child, &status, WNOHANG) == child)
                return WIFEXITED(status) ? WEXITSTATUS(status) : CANNOT_EXECUTE_STATUS;
        }
    }

    [[noreturn]] void execute(const Command &command)
    {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        std::signal(SIGTERM, SIG_DFL);
        sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
        std::vector<char *> argv;
        for (const std::string &word : command)
            argv.push_back(const_cast<char *>(word.c_str()));
        argv.push_back(nullptr);
        for (const auto &[descriptor, name] : {std::pair{STDOUT_FILENO, "stdout"}, {STDERR_FILENO, "stderr"}}) {
            const int file = open((record_ / name).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
            if (file < 0 || dup2(file, descriptor) < 0)
                _exit(CANNOT_EXECUTE_STATUS);
        }
        execv(argv[0], argv.data());
        std::perror(argv[0]);
        _exit(CANNOT_EXECUTE_STATUS);
    }

    const fs::path session_;
    Settings settings_;
    const fs::path program_;
    const Command arguments_;
    const bool is_traced_;
    const sigset_t awaited_signals_ = get_awaited_signals();
    sigset_t original_mask_{};
    fs::path record_;
};

bool copy_stream(std::ifstream &source, std::FILE *target)
{
    std::string buffer(1 << 16, '\0');
    while (source.read(buffer.data(), static_cast<std::streamsize>(buffer.size())).gcount() > 0)
        std::fwrite(buffer.data(), 1, static_cast<size_t>(source.gcount()), target);
    return std::fflush(target) == 0 && std::ferror(target) == 0;
}

} // namespace

int main(int argc, char **argv)
{
    if (argc < 3)
        return CANNOT_EXECUTE_STATUS;
    try {
        std::ifstream stdout_file, stderr_file;
        const int status = Launch(argv[1], argv[2], Command(argv + 3, argv + argc)).run(stdout_file, stderr_file);
        copy_stream(stderr_file, stderr);
        if (!copy_stream(stdout_file, stdout))
            throw std::system_error(errno, std::generic_category(), "standard output");
        return status;
    } catch (const Interruption &interruption) {
        std::raise(interruption.signal_number);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "liteseal: cannot run %s: %s\n", argv[2], error.what());
    }
    return CANNOT_EXECUTE_STATUS;
}
