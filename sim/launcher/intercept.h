// Shared by the parts of the library that is preloaded into make, shells and all that they start.
//
// Its functions may run after vfork, or before the constructors of other libraries. They use no C++ library.
#pragma once

#include <dlfcn.h>

#include <climits>

// The C library's definition of the function `name`, which this library overrides.
#define NEXT(name) reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name))

#pragma GCC visibility push(hidden)

using PathBuffer = char[PATH_MAX];

// Returns the directory in LITESEAL_SESSION, or "" if that is not set.
const char *get_session_directory();

// Appends `text` and a NUL to the session's file `name`, if that file exists.
void append_to_log(const char *name, const char *text);

// Joins `path` to the path of the descriptor `directory`. Returns false if that fails.
bool make_absolute(PathBuffer &result, int directory, const char *path);

// What a call does with its path.
enum class Use : char { read = 'r', stat = 's', write = 'w' };

// The path that a call must use for `path`, which is relative to the descriptor `directory`.
class RedirectedPath {
public:
    RedirectedPath(int directory, const char *path, Use use, bool follows_symlink = true);
    RedirectedPath(const RedirectedPath &) = delete;
    RedirectedPath &operator=(const RedirectedPath &) = delete;

    operator const char *() const { return path_; }

private:
    PathBuffer buffer_;
    const char *path_;
};

#pragma GCC visibility pop
