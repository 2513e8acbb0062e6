#pragma once

#include "preprocess/encoding/encoding.hpp"
#include "preprocess/summary.hpp"

/// The choice of a likelihood for each column of a table.
namespace latent {

struct EncodingOptions {
    /// Give flags, ratings and spikes their atoms, and project a wide table. Otherwise only the
    /// schema's categorical columns are not Gaussian.
    bool infer_types = false;
    /// For every continuous column. If empty, each skewed column gets its own.
    std::optional<Transform> transform = Transform();
};

/// Of the `free` columns of `table`. An Error if a column is outside the domain of the transform.
Encoding choose_encoding(const Table& table, const Summary& summary, std::span<const Index> free,
                         const EncodingOptions& options);

/// Whether the `free` columns are so many that their principal components replace them.
bool is_wide(const Schema& schema, std::span<const Index> free);

}  // namespace latent
