#pragma once

#include "table/categories.hpp"

namespace latent::metrics {

/// A table of so many classes and as many clusters takes 200 MB, and none may be larger.
constexpr Index most_classes = 5000;

/// How many rows have each pair of class and cluster.
struct Contingency {
    Matrix<double> counts;  ///< [classes × clusters]
    Index rows = 0;
    Strings classes{};  ///< their names, if they have any
    Strings clusters{};
};

/// Rows where either name is empty are left out.
Contingency tabulate(const Strings& truth, const Strings& predicted);

/// The same with the levels in their order, and without their names.
Contingency tabulate(const CodedColumn& truth, const CodedColumn& predicted);

/// The best one-to-one matching, as pairs of class and cluster: that with the most rows.
std::vector<std::pair<Index, Index>> match_clusters(const Contingency& table);

/// The accuracy under that matching.
double cluster_accuracy(const Contingency& table);

/// In nats.
struct Entropies {
    double marginal;     ///< the mean of those of the classes and of the clusters
    double conditional;  ///< the mean of those of each given the other
};
Entropies entropies(const Contingency& table);

/// Mutual information over the arithmetic mean of the two entropies.
double normalised_mutual_information(const Contingency& table);

/// Hubert and Arabie's index: 1 for equal partitions, and 0 on average for random ones.
double adjusted_rand_index(const Contingency& table);

}  // namespace latent::metrics
