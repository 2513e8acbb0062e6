#pragma once

#include "profile/profile.hpp"
#include "report/report.hpp"
#include "store/io/file.hpp"

/// The tables that latent-profile writes.
namespace latent::profile {

/// A row for each group and column, as tab-separated text or as a JSON array.
void write_profile(const Profile& profile, bool json, store::Sink put);

/// A row for each group of `by`, with its number of rows in each group of `across`.
std::vector<Report> crosstab(store::Document document, const std::string& by,
                             const std::string& across, Progress& progress);

}  // namespace latent::profile
