#include "store/io/permissions.hpp"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace latent::store {
namespace {

/// ACLs are the attributes in "system". Those in "security" apply only to the old contents.
void copy_extended_attributes(const std::filesystem::path& old, const File& file) {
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

}  // namespace

void require_replaceable(const std::filesystem::path& path) {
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

// The results of chown and chmod are not checked, as some file systems have no permissions to set.
void copy_permissions(const std::filesystem::path& old, const File& file) {
    struct stat status {};
    if (stat(old.c_str(), &status) != 0) return;
    const bool same_group = fchown(file.descriptor(), status.st_uid, status.st_gid) == 0 ||
                            fchown(file.descriptor(), -1, status.st_gid) == 0;
    copy_extended_attributes(old, file);
    const mode_t for_group = same_group ? S_IRWXG : (status.st_mode & S_IRWXO) << 3;
    fchmod(file.descriptor(), status.st_mode & (S_IRWXU | for_group | S_IRWXO));
}

}  // namespace latent::store
