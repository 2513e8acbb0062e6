#pragma once

#include "base/progress.hpp"
#include "profile/contrast.hpp"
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

/// The groups in the entry or column `name`, which leaves the document's data.
CodedColumn take_groups(store::Document& document, const std::string& name, Progress& progress);

/// Groups the rows by the entry or column `by`, and compares each group with the rest in the
/// columns of the data and of annotation_columns().
Profile profile_groups(store::Document document, const std::string& by,
                       const ProfileOptions& options, Progress& progress);

}  // namespace latent::profile
