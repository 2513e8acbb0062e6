#pragma once

#include "base/progress.hpp"
#include "profile/contrast.hpp"
#include "report/report.hpp"
#include "store/document.hpp"

/// What sets each group of rows apart from the others.
namespace latent::profile {

struct ProfileOptions {
    std::optional<Index> top{};    ///< columns for each group; by default all
    std::optional<bool> counts{};  ///< whether the data are counts; by default inferred
};

struct Profile {
    Strings groups;
    Strings columns{};  ///< a level of a categorical column is NAME=LEVEL
    std::vector<std::vector<Contrast>> contrasts{};  ///< for each group, the most telling first
    bool counts = false;
};

/// Groups the rows by the entry or column `by`, and compares each group with the rest in the
/// columns of the data and of annotation_columns().
Profile profile_groups(store::Document document, const std::string& by,
                       const ProfileOptions& options, Progress& progress);

/// A row for each group of `by`, with its number of rows in each group of `across`.
std::vector<Report> crosstab(store::Document document, const std::string& by,
                             const std::string& across, Progress& progress);

}  // namespace latent::profile
