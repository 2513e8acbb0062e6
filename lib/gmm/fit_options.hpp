#pragma once

#include "gmm/model/model.hpp"
#include "gmm/search/model_selection.hpp"

namespace latent::gmm {

/// How components are grouped into clusters.
struct MergeOptions {
    bool wanted = false;  ///< if not, each component is a cluster
    /// If empty, as many as there are valleys to separate; or those of the model to start from.
    std::optional<Index> clusters{};
};

struct FitOptions {
    /// Ascending. If empty, a range is searched, and extended while the largest K do best.
    std::vector<Index> components{};
    /// If empty, all that suit the table.
    std::vector<Covariance> models{};
    /// In place of maximum likelihood: infer the columns' types, leave out gross outliers, and fit
    /// with a prior.
    bool automatic = false;
    /// For every continuous column. If empty, each skewed column gets its own.
    std::optional<Transform> transform = Transform();
    MergeOptions merge{};
    Criterion criterion = Criterion::bic;
    /// If every row has a label, cross-validation takes the place of the criterion.
    bool prefers_classifier = false;
    bool is_embedding = false;  ///< so that constant columns are idle units, and no surprise
    bool noise = false;
    SearchOptions search{};
    /// A warm start, in place of a search. It keeps its encoding, and its model unless `models`
    /// names one.
    std::optional<Model> from{};
};

}  // namespace latent::gmm
