// Redirects paths from the user's directories to their copy, and logs the other files that are read.
//
// This is active if the session has the file `redirects`, which `Redirection` in session.py describes.
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "intercept.h"

namespace {

// The first byte of each rule. The first rule is the copy's root.
constexpr char IGNORED = 'i', COPIED = 'c', TOOLS = 't';
constexpr size_t MAX_RULE_BYTES = 1 << 20;

// NUL-terminated rules, followed by an empty one.
char rules[MAX_RULE_BYTES + 1];

int open_session_file(const char *name, int flags)
{
    char path[2 * sizeof(PathBuffer)];
    std::snprintf(path, sizeof path, "%s/%s", get_session_directory(), name);
    return get_session_directory()[0] == '\0' ? -1 : static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags));
}

[[gnu::constructor(101)]] void load_rules()
{
    if (const int file = open_session_file("redirects", O_RDONLY | O_CLOEXEC); file >= 0) {
        if (read(file, rules, MAX_RULE_BYTES) < 0)
            rules[0] = '\0';
        close(file);
    }
}

bool matches_rule(char kind, const char *path)
{
    for (const char *rule = rules; *rule != '\0'; rule += std::strlen(rule) + 1) {
        const char *directory = rule + 1;
        const size_t length = std::strlen(directory);
        if (*rule == kind && std::strncmp(path, directory, length) == 0 &&
            (path[length] == '/' || path[length] == '\0'))
            return true;
    }
    return false;
}

bool join_paths(PathBuffer &result, const char *first, const char *separator, const char *second)
{
    const int length = std::snprintf(result, sizeof result, "%s%s%s", first, separator, second);
    return static_cast<size_t>(length) < sizeof result;
}

// Resolves the symlinks in the absolute path `pending`, which need not exist, as if the copy were mounted over
// the original. Sets `is_redirected` if the kernel would resolve it otherwise.
bool resolve_path(PathBuffer &result, PathBuffer &pending, bool follows_symlink, bool &is_redirected)
{
    constexpr int MAX_SYMLINKS = 40;
    PathBuffer target, scratch;
    result[0] = '\0';
    int symlink_count = 0;
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): strspn stops at the terminator.
    for (const char *next = pending; *(next += std::strspn(next, "/")) != '\0';) {
        const size_t length = std::strcspn(next, "/"), end = std::strlen(result);
        const char *name = next;
        next += length;
        if (length <= 2 && std::strncmp(name, "..", length) == 0) {
            if (char *slash = std::strrchr(result, '/'); length == 2 && slash != nullptr)
                *slash = '\0';
            continue;
        }
        if (end + length + 2 > sizeof result)
            return false;
        std::snprintf(result + end, sizeof result - end, "/%.*s", static_cast<int>(length), name);
        // The symlinks in /proc name descriptors, not paths.
        if (std::strcmp(result, "/proc") == 0)
            return false;
        const bool is_copied = matches_rule(COPIED, result) && !matches_rule(IGNORED, result);
        is_redirected |= is_copied;
        if (!join_paths(scratch, is_copied ? rules + 1 : "", "", result))
            return false;
        const ssize_t size = *next != '\0' || follows_symlink ? readlink(scratch, target, sizeof target - 1) : -1;
        if (size < 0)
            continue;
        target[size] = '\0';
        if (++symlink_count > MAX_SYMLINKS || !join_paths(scratch, target, "", next))
            return false;
        result[target[0] == '/' ? 0 : end] = '\0';
        std::memcpy(pending, scratch, sizeof pending);
        next = pending;
    }
    return result[0] != '\0';
}

Use get_open_use(int flags)
{
    return (flags & O_ACCMODE) != O_RDONLY || (flags & O_CREAT) != 0 ? Use::write : Use::read;
}

int open_redirected(int directory, const char *path, int flags, va_list arguments)
{
    const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
    const RedirectedPath redirected(directory, path, get_open_use(flags), (flags & O_NOFOLLOW) == 0);
    return NEXT(openat64)(directory, redirected, flags, has_mode ? va_arg(arguments, mode_t) : 0);
}

Use get_fopen_use(const char *mode)
{
    return mode[0] == 'r' && std::strchr(mode, '+') == nullptr ? Use::read : Use::write;
}

// Calls `create` on a redirected copy of `pattern`, and copies the generated characters back.
template <typename Create> auto create_temporary(char *pattern, Create create)
{
    PathBuffer path;
    if (!join_paths(path, RedirectedPath(AT_FDCWD, pattern, Use::write), "", ""))
        return create(pattern);
    const auto result = create(path);
    const char *slash = std::strrchr(pattern, '/');
    const size_t length = std::strlen(slash != nullptr ? slash + 1 : pattern);
    std::memcpy(pattern + std::strlen(pattern) - length, path + std::strlen(path) - length, length);
    return result;
}

} // namespace

bool make_absolute(PathBuffer &result, int directory, const char *path)
{
    PathBuffer base{};
    char link[32];
    std::snprintf(link, sizeof link, "/proc/self/fd/%d", directory);
    if (path[0] != '/' && (directory == AT_FDCWD ? syscall(SYS_getcwd, base, sizeof base)
                                                  : readlink(link, base, sizeof base - 1)) < 0)
        return false;
    return join_paths(result, base, path[0] == '/' ? "" : "/", path);
}

void append_to_log(const char *name, const char *text)
{
    if (const int file = open_session_file(name, O_WRONLY | O_APPEND | O_CLOEXEC); file >= 0) {
        // An incomplete log would let a stale result be reused.
        if (write(file, text, std::strlen(text) + 1) < 0)
            std::abort();
        close(file);
    }
}

RedirectedPath::RedirectedPath(int directory, const char *path, Use use, bool follows_symlink) : path_(path)
{
    if (rules[0] == '\0' || path == nullptr || path[0] == '\0')
        return;
    const int saved_errno = errno;
    PathBuffer absolute, pending, resolved;
    bool is_redirected = false;
    if (make_absolute(absolute, directory, path) && make_absolute(pending, directory, absolute) &&
        resolve_path(resolved, pending, follows_symlink, is_redirected)) {
        const bool is_ignored = matches_rule(IGNORED, resolved);
        const bool is_copied = !is_ignored && matches_rule(COPIED, resolved);
        const char *trailing_slash = path[std::strlen(path) - 1] == '/' ? "/" : "";
        if (is_redirected && join_paths(buffer_, is_copied ? rules + 1 : "", resolved, trailing_slash))
            path_ = buffer_;
        // Programs for the host are not copied.
        if (is_copied && use != Use::write && matches_rule(TOOLS, resolved) &&
            syscall(SYS_faccessat, AT_FDCWD, buffer_, F_OK) != 0)
            path_ = path;
        // The path is logged unresolved, since a symlink in it may be changed to point elsewhere.
        const char kind[] = {static_cast<char>(use), '\0'};
        const char *logged_path = matches_rule(IGNORED, absolute) ? resolved : absolute;
        if (!is_ignored && !is_copied && join_paths(pending, kind, "", logged_path))
            append_to_log("accessed", pending);
    }
    errno = saved_errno;
}

// NOLINTBEGIN(bugprone-macro-parentheses, cert-dcl50-cpp, modernize-avoid-variadic-functions)
#define READ(path) RedirectedPath(AT_FDCWD, path, Use::read)
#define STAT(directory, path, follows) RedirectedPath(directory, path, Use::stat, follows)
#define WRITE(directory, path, follows) RedirectedPath(directory, path, Use::write, follows)
#define ENTRY(path) WRITE(AT_FDCWD, path, false)
#define FOLLOWS(flags) (((flags) & AT_SYMLINK_NOFOLLOW) == 0)

// Defines the function `name` with `parameters`, which calls the C library's with `arguments`.
#define WRAP(type, name, parameters, arguments)                                                    \
    type wrap_##name parameters __asm__(#name);                                                    \
    type wrap_##name parameters                                                                    \
    {                                                                                              \
        static auto *const next = reinterpret_cast<type(*) parameters>(dlsym(RTLD_NEXT, #name));   \
        return next arguments;                                                                     \
    }

// Defines a function of the open family, whose `parameters` end in `flags` and an optional mode.
#define WRAP_OPEN(name, directory, parameters)                                                     \
    int wrap_##name parameters __asm__(#name);                                                     \
    int wrap_##name parameters                                                                     \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, flags);                                                                \
        const int file = open_redirected(directory, path, flags, arguments);                       \
        va_end(arguments);                                                                         \
        return file;                                                                               \
    }

using Path = const char *;

// These have a second name for 64-bit offsets.
#define WRAP_WITH_SUFFIX(suffix)                                                                   \
    WRAP_OPEN(open##suffix, AT_FDCWD, (Path path, int flags, ...))                                 \
    WRAP_OPEN(openat##suffix, at, (int at, Path path, int flags, ...))                             \
    WRAP_OPEN(__open##suffix##_2, AT_FDCWD, (Path path, int flags, ...))                           \
    WRAP_OPEN(__openat##suffix##_2, at, (int at, Path path, int flags, ...))                       \
    WRAP(int, creat##suffix, (Path path, mode_t mode), (WRITE(AT_FDCWD, path, true), mode))        \
    WRAP(FILE *, fopen##suffix, (Path path, Path mode), (RedirectedPath(AT_FDCWD, path, get_fopen_use(mode)), mode)) \
    WRAP(FILE *, freopen##suffix, (Path path, Path mode, FILE *file),                              \
         (RedirectedPath(AT_FDCWD, path, get_fopen_use(mode)), mode, file))                        \
    WRAP(int, truncate##suffix, (Path path, off##suffix##_t size), (WRITE(AT_FDCWD, path, true), size)) \
    WRAP(int, stat##suffix, (Path path, void *status), (STAT(AT_FDCWD, path, true), status))       \
    WRAP(int, lstat##suffix, (Path path, void *status), (STAT(AT_FDCWD, path, false), status))     \
    WRAP(int, fstatat##suffix, (int at, Path path, void *status, int flags),                       \
         (at, STAT(at, path, FOLLOWS(flags)), status, flags))                                      \
    int mkostemps##suffix(char *pattern, int suffix_length, int flags)                             \
    {                                                                                              \
        const auto create = [&](char *path) { return NEXT(mkostemps##suffix)(path, suffix_length, flags); }; \
        return create_temporary(pattern, create);                                                  \
    }                                                                                              \
    int mkostemp##suffix(char *pattern, int flags) { return mkostemps##suffix(pattern, 0, flags); } \
    int mkstemps##suffix(char *pattern, int length) { return mkostemps##suffix(pattern, length, 0); } \
    int mkstemp##suffix(char *pattern) { return mkostemps##suffix(pattern, 0, 0); }

WRAP_WITH_SUFFIX()
WRAP_WITH_SUFFIX(64)
WRAP(int, statx, (int at, Path path, int flags, unsigned mask, void *status),
     (at, STAT(at, path, FOLLOWS(flags)), flags, mask, status))
WRAP(int, access, (Path path, int mode), (STAT(AT_FDCWD, path, true), mode))
WRAP(int, eaccess, (Path path, int mode), (STAT(AT_FDCWD, path, true), mode))
WRAP(int, faccessat, (int at, Path path, int mode, int flags), (at, STAT(at, path, FOLLOWS(flags)), mode, flags))
WRAP(DIR *, opendir, (Path path), (READ(path)))
WRAP(int, chdir, (Path path), (STAT(AT_FDCWD, path, true)))
WRAP(int, mkdir, (Path path, mode_t mode), (ENTRY(path), mode))
WRAP(int, mkdirat, (int at, Path path, mode_t mode), (at, WRITE(at, path, false), mode))
WRAP(int, mkfifo, (Path path, mode_t mode), (ENTRY(path), mode))
WRAP(int, rmdir, (Path path), (ENTRY(path)))
WRAP(int, remove, (Path path), (ENTRY(path)))
WRAP(int, unlink, (Path path), (ENTRY(path)))
WRAP(int, unlinkat, (int at, Path path, int flags), (at, WRITE(at, path, false), flags))
WRAP(int, rename, (Path from, Path to), (ENTRY(from), ENTRY(to)))
WRAP(int, renameat, (int from_at, Path from, int at, Path to),
     (from_at, WRITE(from_at, from, false), at, WRITE(at, to, false)))
WRAP(int, renameat2, (int from_at, Path from, int at, Path to, unsigned flags),
     (from_at, WRITE(from_at, from, false), at, WRITE(at, to, false), flags))
WRAP(int, link, (Path from, Path to), (STAT(AT_FDCWD, from, false), ENTRY(to)))
WRAP(int, linkat, (int from_at, Path from, int at, Path to, int flags),
     (from_at, STAT(from_at, from, (flags & AT_SYMLINK_FOLLOW) != 0), at, WRITE(at, to, false), flags))
WRAP(int, symlink, (Path target, Path path), (target, ENTRY(path)))
WRAP(int, symlinkat, (Path target, int at, Path path), (target, at, WRITE(at, path, false)))
WRAP(int, chmod, (Path path, mode_t mode), (WRITE(AT_FDCWD, path, true), mode))
WRAP(int, fchmodat, (int at, Path path, mode_t mode, int flags), (at, WRITE(at, path, FOLLOWS(flags)), mode, flags))
WRAP(int, utime, (Path path, const void *times), (WRITE(AT_FDCWD, path, true), times))
WRAP(int, utimes, (Path path, const void *times), (WRITE(AT_FDCWD, path, true), times))
WRAP(int, utimensat, (int at, Path path, const void *times, int flags),
     (at, WRITE(at, path, FOLLOWS(flags)), times, flags))
// NOLINTEND(bugprone-macro-parentheses, cert-dcl50-cpp, modernize-avoid-variadic-functions)
