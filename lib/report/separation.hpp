#pragma once

#include "base/progress.hpp"
#include "report/report.hpp"
#include "store/document.hpp"

namespace latent {

struct SeparationOptions {
    std::optional<store::Document> data{};  ///< the table that the results came from
    Index seed = 0;
};

/// The silhouette of the groups in the entry `predicted`: in `options.data`, or else in the space
/// that was clustered, if the file holds that. If not, and `may_estimate`, it is estimated on rows
/// that are drawn from the mixture that made the clusters. Empty if there is none.
Report report_separation(const store::Document& results, const std::string& predicted,
                         const SeparationOptions& options, bool may_estimate, Progress& progress);

}  // namespace latent
