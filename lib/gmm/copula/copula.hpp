#pragma once

#include <cstdint>
#include <optional>

#include "gmm/model/mixture.hpp"
#include "preprocess/collinear_columns.hpp"
#include "preprocess/marginal.hpp"

namespace latent::gmm {

/// The model that imputes and draws rows: a Gaussian mixture copula. An ensemble of mixtures, with
/// many more components than there are clusters, describes the normal scores of the D numeric
/// columns and the levels of the C categorical ones. Each cluster has its own marginals.
struct Copula {
    struct Cluster {
        Index number;  ///< −1 for the noise
        double weight;
        Index rows;                                ///< that it was fitted to
        std::vector<PiecewiseLinear> quantiles{};  ///< [D]
        std::vector<double> level_weights{};       ///< of its rows with each level
        Matrix<double> shares{};  ///< of its rows that each component has  [members × K]
    };

    /// Without anything fitted.
    explicit Copula(const Schema& schema);

    /// Rows of the table, as the members take them.  [N × width] → [N×(D+C)]
    Array encoded(MatrixView<const double> rows) const;
    /// The least and the greatest value of numeric column `d`.
    std::pair<double, double> range(Index d) const;
    /// Null for a cluster that had too few rows to draw from.
    const Cluster* find_cluster(Index number) const;

    /// For --model-only: without hashes, extreme values, and statistics of few rows.
    Copula redacted() const;

    Record save() const;
    /// `cluster_count` is that of the model that assigned the rows.
    static Copula load(const Record& record, const Schema& schema, Index cluster_count);

    std::vector<Index> numeric;           ///< the columns of the table  [D]
    std::vector<Index> categorical;       ///< [C]
    std::vector<Index> levels;            ///< [C]
    std::vector<PiecewiseLinear> scores;  ///< [D]
    std::vector<DecimalGrid> grids;       ///< [D]
    std::vector<double> added_variance;   ///< on the diagonal of every covariance  [D]
    CollinearColumns collinear;           ///< among the numeric columns
    std::vector<Mixture> members;         ///< all of one size
    std::vector<Cluster> clusters;
    /// Of the rows that must not be drawn, ascending: the low half of row_hash().
    std::vector<std::uint32_t> hashes;
};

}  // namespace latent::gmm
