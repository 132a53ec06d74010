// Makes programs for the SoC executable, by starting the launcher in their place.
#include <alloca.h>
#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "intercept.h"

namespace {

PathBuffer session_directory;

bool is_soc_program(const char *path)
{
    Elf32_Ehdr header{};
    if (access(path, X_OK) != 0)
        return false;
    const int file = static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (file < 0)
        return false;
    const bool is_complete = pread(file, &header, sizeof header, 0) == sizeof header;
    close(file);
    return is_complete && std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_RISCV &&
           header.e_ident[EI_CLASS] == ELFCLASS32;
}

// Calls `start(path, argv)` for `program`, or for the launcher if it is a program for the SoC.
template <typename Start> int start_program(const char *program, char *const argv[], Start start)
{
    const RedirectedPath path(AT_FDCWD, program, Use::read);
    if (session_directory[0] == '\0' || !is_soc_program(path)) {
        const int result = start(static_cast<const char *>(path), argv);
        const int error = result < 0 ? errno : result;
        // A search along PATH fails in many directories, but not under the name that was typed.
        PathBuffer absolute;
        if (error == ENOENT && argv[0] != nullptr && std::strcmp(program, argv[0]) == 0 &&
            make_absolute(absolute, AT_FDCWD, program))
            append_to_log("missing", absolute);
        errno = error;
        return result;
    }
    char *const *arguments = argv + (argv[0] != nullptr ? 1 : 0);
    size_t count = 0;
    while (arguments[count] != nullptr)
        count++;
    char launcher[sizeof(PathBuffer) + sizeof "/launcher"];
    std::snprintf(launcher, sizeof launcher, "%s/launcher", session_directory);
    auto *launcher_argv = static_cast<const char **>(alloca((count + 4) * sizeof(char *)));
    launcher_argv[0] = launcher;
    launcher_argv[1] = session_directory;
    launcher_argv[2] = program;
    for (size_t index = 0; index <= count; index++)
        launcher_argv[index + 3] = arguments[index];
    return start(launcher, const_cast<char *const *>(launcher_argv));
}

// The C library's search along PATH cannot be intercepted, but it passes a file that the kernel rejects to sh.
[[gnu::constructor]] void initialize(int argc, char **argv, char **environment)
{
    get_session_directory();
    if (argc > 1 && session_directory[0] != '\0' && std::strcmp(argv[0], "/bin/sh") == 0 && is_soc_program(argv[1]))
        execve(argv[1], argv + 1, environment);
}

} // namespace

const char *get_session_directory()
{
    if (const char *value = session_directory[0] == '\0' ? std::getenv("LITESEAL_SESSION") : nullptr)
        std::snprintf(session_directory, sizeof session_directory, "%s", value);
    return session_directory;
}

extern "C" {

int execve(const char *program, char *const argv[], char *const environment[]) noexcept
{
    return start_program(program, argv, [&](auto path, auto words) { return NEXT(execve)(path, words, environment); });
}

int execv(const char *program, char *const argv[]) noexcept
{
    return execve(program, argv, environ);
}

int execvp(const char *program, char *const argv[]) noexcept
{
    if (std::strchr(program, '/') == nullptr)
        return NEXT(execvp)(program, argv);
    return start_program(program, argv, NEXT(execvp));
}

int posix_spawn(pid_t *pid, const char *program, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const argv[], char *const environment[])
{
    return start_program(program, argv, [&](auto path, auto words) {
        return NEXT(posix_spawn)(pid, path, actions, attributes, words, environment);
    });
}
}
