#include "store/io/output.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.hpp"
#include "parallel/ranks.hpp"
#include "store/io/input.hpp"

namespace latent::store {
namespace {

namespace fs = std::filesystem;

/// The status of a named file, or of `descriptor` if the name is "-".
std::optional<struct stat> stat_of(const std::string& name, int descriptor) {
    struct stat status {};
    if ((name == "-" ? fstat(descriptor, &status) : stat(name.c_str(), &status)) != 0) return {};
    return status;
}

/// The target of a chain of symbolic links, even if it does not exist yet.
fs::path resolve_links(fs::path path) {
    std::error_code not_a_link;
    for (int hops = 0; hops < 40; ++hops) {  // Linux's own limit
        const fs::path next = fs::read_symlink(path, not_a_link);
        if (not_a_link) break;
        path = path.parent_path() / next;
    }
    return path;
}

/// The descriptor that a name stands for. A file behind it was opened by the shell and may have
/// other contents, so it is appended to and not replaced.
std::optional<int> descriptor_named(const std::string& name) {
    if (name.empty() || name == "-" || name == "/dev/stdout") return STDOUT_FILENO;
    if (name == "/dev/stderr") return STDERR_FILENO;
    const fs::path path(name);
    if (path.parent_path() != "/dev/fd" && path.parent_path() != "/proc/self/fd") return {};
    return parse_integer(path.filename().string());
}

/// Escapes every control character but tabs and line ends.
std::string for_terminal(std::string_view text) {
    Strings lines = split(replace_all(text, "\r\n", "\n"), '\n');
    for (std::string& line : lines) {
        Strings cells = split(line, '\t');
        std::ranges::transform(cells, cells.begin(), printable);
        line = join(cells, "\t");
    }
    return join(lines, "\n");
}

/// ACLs are the attributes in "system". Those in "security" apply only to the old contents.
void copy_extended_attributes(const fs::path& old, const File& file) {
    fremovexattr(file.descriptor(), "system.posix_acl_access");  // inherited from the directory
    std::string names(XATTR_LIST_MAX, '\0');
    names.resize(std::max<Index>(listxattr(old.c_str(), names.data(), names.size()), 0));
    std::string value(XATTR_SIZE_MAX, '\0');
    for (const std::string& name : split(names, '\0')) {
        if (name.empty() || name.starts_with("security.")) continue;
        const Index size = getxattr(old.c_str(), name.c_str(), value.data(), value.size());
        const Index result =
            size < 0 ? size : fsetxattr(file.descriptor(), name.c_str(), value.data(), size, 0);
        // Without its ACL, the mode would give the group all that any entry had.
        if (name == "system.posix_acl_access")
            within("its ACL cannot be kept", [&] { checked(result); });
    }
}

/// An Error unless this process may write to the file, and put another in its place.
void require_replaceable(const fs::path& path) {
    checked(access(path.c_str(), W_OK));
    struct stat file {};
    struct stat directory {};
    checked(stat(path.c_str(), &file));
    checked(stat(absolute(path).parent_path().c_str(), &directory));
    const uid_t user = geteuid();
    if ((directory.st_mode & S_ISVTX) != 0 && user != 0 && user != file.st_uid &&
        user != directory.st_uid)
        throw Error("it is another user's file in a sticky directory; name another");
}

/// Gives `file` the owner, group, mode, ACL and extended attributes of `old`, if that exists. Only
/// root can keep another user as the owner. If the group cannot be kept, the new one gets no access
/// that others lack. chown and chmod may fail, as some file systems have no permissions to set.
void copy_permissions(const fs::path& old, const File& file) {
    struct stat status {};
    if (stat(old.c_str(), &status) != 0) return;
    const bool same_group = fchown(file.descriptor(), status.st_uid, status.st_gid) == 0 ||
                            fchown(file.descriptor(), -1, status.st_gid) == 0;
    copy_extended_attributes(old, file);
    const mode_t for_group = same_group ? S_IRWXG : (status.st_mode & S_IRWXO) << 3;
    fchmod(file.descriptor(), status.st_mode & (S_IRWXU | for_group | S_IRWXO));
}

}  // namespace

Output::Output(const std::string& name, Content content, const Strings& inputs) : name_(name) {
    if (!ranks::is_root()) return;
    const auto descriptor = descriptor_named(name);
    if (descriptor == STDOUT_FILENO) name_ = "standard output";
    const auto existing = stat_of(descriptor ? "-" : name, descriptor.value_or(-1));
    const bool regular = existing && S_ISREG(existing->st_mode);
    for (const auto& input : inputs) {
        const auto read = stat_of(Location(input).file, STDIN_FILENO);
        if (regular && read && read->st_dev == existing->st_dev &&
            read->st_ino == existing->st_ino) {
            throw UsageError("{} is also an input; name another file to write", name_);
        }
    }
    if (!descriptor && (regular || !existing)) target_ = resolve_links(name);
    directory_ = target_ ? fs::absolute(*target_).parent_path() : temporary_directory();

    within("cannot write " + name_, [&] {
        if (descriptor && !existing) throw Error("it is closed");
        if (existing && S_ISDIR(existing->st_mode)) throw Error("it is a directory");
        if (descriptor) {
            stream_.emplace(*descriptor);
        } else if (!target_) {
            stream_.emplace(name, O_WRONLY);  // now, so that a named pipe's reader sees a failure
        } else if (existing) {
            require_replaceable(*target_);
        } else if (access(name.c_str(), F_OK) != 0 && errno != ENOENT) {
            checked(-1);  // such as a name that is too long
        }
    });
    if (stream_ && content == Content::binary && isatty(stream_->descriptor()) != 0)
        throw UsageError("will not write binary data to a terminal; use -o FILE or a pipe");
    writing([&] { const TemporaryFile probe(directory_, temporary_prefix()); });
}

void Output::writing(Callback<void()> work) const {
    within(target_
               ? "cannot write " + name_
               : fmt::format("cannot prepare {} in {} (see TMPDIR)", name_, directory_.string()),
           work);
}

void Output::write(Callback<void(const std::string&)> produce) const {
    if (!ranks::is_root()) return;
    std::optional<TemporaryFile> temporary;
    // A new file is made as the shell would make it. One that replaces another starts private.
    const unsigned mode = target_ && !stat_of(*target_, -1) ? 0666 : 0600;
    writing([&] { temporary.emplace(directory_, temporary_prefix(), mode); });
    produce(temporary->path());
    require_unchanged_inputs();
    within("cannot write " + name_,
           [&] { target_ ? replace_target(*temporary) : copy_to_stream(temporary->file()); });
}

void Output::write_bytes(Callback<void(Sink)> produce) const {
    write([&](const std::string& path) {
        const File file(path, O_WRONLY);
        produce([&](std::string_view bytes) { writing([&] { file.write(bytes); }); });
    });
}

void Output::remove_stale_temporaries() const {
    if (!target_) return;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(directory_, ignored)) {
        if (entry.path().filename().string().starts_with(temporary_prefix()))
            fs::remove(entry, ignored);
    }
}

std::string Output::temporary_prefix() const {
    return fmt::format(".latent-tools-{:x}-", hash_value(target_.value_or("").filename()));
}

void Output::replace_target(const TemporaryFile& temporary) const {
    checked(fsync(temporary.file().descriptor()));
    copy_permissions(*target_, temporary.file());
    temporary.move_to(*target_);
}

void Output::copy_to_stream(const File& from) const {
    const File& to = stream_.value();
    const Index size_before = to.size();
    const bool terminal = isatty(to.descriptor()) != 0;
    try {
        from.copy_to(
            [&](std::string_view bytes) { to.write(terminal ? for_terminal(bytes) : bytes); });
    } catch (const Error&) {
        if (to.is_regular()) checked(ftruncate(to.descriptor(), size_before));
        throw;
    }
}

}  // namespace latent::store
