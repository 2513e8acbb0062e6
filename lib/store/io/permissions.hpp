#pragma once

#include "store/io/file.hpp"

namespace latent::store {

/// An Error unless this process may write to the file, and put another in its place.
void require_replaceable(const std::filesystem::path& path);

/// Gives `file` the owner, group, mode, ACL and extended attributes of `old`, if that exists. Only
/// root can keep another user as the owner. If the group cannot be kept, the new one gets no access
/// that others lack.
void copy_permissions(const std::filesystem::path& old, const File& file);

}  // namespace latent::store
