#include "sandbox.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <deque>

namespace fs = std::filesystem;

namespace {
constexpr int MOST_LINKS = 40;
}

bool is_within(const fs::path &path, const fs::path &folder)
{
    return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

void Sandbox::allow(const Path &folder, bool writable)
{
    folders_.push_back({fs::canonical(folder), writable});
    ways_in_.insert("/");
    walk("/", fs::absolute(folder), true, [&](const Path &place) { ways_in_.insert(place); });
}

void Sandbox::set_root(const Path &folder)
{
    root_ = fs::canonical(folder);
}

std::string Sandbox::visible(const Path &real) const
{
    if (!is_within(real, root_))
        return real;
    return real == root_ ? "/" : "/" / real.lexically_relative(root_);
}

bool Sandbox::permits(const Path &real, Use use) const
{
    bool writes = use == Use::write || use == Use::change;
    return std::any_of(folders_.begin(), folders_.end(), [&](const Folder &folder) {
        // An allowed folder's own entry belongs to its parent.
        return is_within(real, folder.path) && (folder.writable || !writes) &&
               (use != Use::change || real != folder.path);
    });
}

Sandbox::Path Sandbox::resolve(const Path &current, const std::string &typed, Use use, const Visitor &visit) const
{
    if (typed.empty())
        throw Refusal{ENOENT};
    if (typed.size() >= PATH_MAX)
        throw Refusal{ENAMETOOLONG};

    // A place outside is refused before the host is asked about it, even if the path would come back in.
    auto check = [&](const Path &place) {
        if (!permits(place, Use::read) && !ways_in_.count(place))
            throw Refusal{EACCES};
        visit(place);
    };
    Path real = walk(typed[0] == '/' ? root_ : current, typed, use == Use::read || use == Use::write, check);
    if (!permits(real, use))
        throw Refusal{EACCES};
    return real;
}

// Walks the path as the kernel would, one component at a time, so that no link is followed unseen.
Sandbox::Path Sandbox::walk(Path real, const Path &typed, bool follow_last_link, const Visitor &visit) const
{
    Path relative = typed.relative_path();
    std::deque<Path> rest(relative.begin(), relative.end());
    auto refuse = [&](int error) { throw Refusal{permits(real, Use::read) ? error : EACCES}; };

    for (int links = 0; !rest.empty();) {
        Path name = rest.front();
        rest.pop_front();
        if (name.empty() || name == ".")
            continue;
        real = name == ".." ? real.parent_path() : real / name;
        visit(real);

        std::error_code ignored;
        fs::file_status status = fs::symlink_status(real, ignored);
        if (fs::is_symlink(status) && (!rest.empty() || follow_last_link)) {
            if (++links > MOST_LINKS)
                refuse(ELOOP);
            Path target = fs::read_symlink(real, ignored);
            real = !target.is_absolute() ? real.parent_path() : is_within(target, root_) ? Path("/") : root_;
            target = target.relative_path();
            rest.insert(rest.begin(), target.begin(), target.end());
        } else if (!rest.empty() && !fs::is_directory(status)) {
            bool only_a_slash_follows = rest.size() == 1 && rest.front().empty();
            if (fs::exists(status))
                refuse(ENOTDIR);
            if (!only_a_slash_follows)
                refuse(ENOENT);
        }
    }
    return real;
}
