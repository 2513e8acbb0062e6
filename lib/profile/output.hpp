#pragma once

#include "profile/profile.hpp"
#include "store/io/file.hpp"

/// A profile as latent-profile writes it, with a row for each group and column.
namespace latent::profile {

void write_table(const Profile& profile, char separator, store::Sink put);
/// An array of objects.
void write_json(const Profile& profile, store::Sink put);

}  // namespace latent::profile
