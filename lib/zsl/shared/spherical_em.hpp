#pragma once

#include "math/stats/class_statistics.hpp"
#include "zsl/model/classes.hpp"

namespace latent::zsl {

struct PseudoLabels {
    Index count() const { return std::ssize(labels) - std::ranges::count(labels, no_label); }
    void serialize(auto& archive) { archive(labels, confidence); }

    std::vector<Index> labels;  ///< `no_label` for a row that is like no description
    double confidence = 0;      ///< an estimate of the share that are right
};

/// Clusters the rows by their directions, with a cluster for each description, which counts in
/// every round's scores. So do any `labelled` rows, which are given as of length 1.  [N×D], [C×D]
PseudoLabels spherical_em(Matrix<float> rows, Matrix<float> descriptions,
                          const ClassStatistics& labelled);

}  // namespace latent::zsl
