#pragma once

#include "base/progress.hpp"
#include "table/row_source.hpp"

namespace latent::neighbors {

struct UmapOptions {
    Index seed = 0;
    /// Of more rows, a sample of so many is laid out, and the rest are placed by their neighbours.
    Index sample_rows = 100'000;
};

/// A layout in the plane by UMAP (McInnes et al., 2018), from Euclidean distances. Equal rows get
/// the same place, and a row with a missing value gets NaN.  [N×J] → [N×2]
Matrix<float> umap(const Rows& points, const UmapOptions& options, Progress& progress);

}  // namespace latent::neighbors
