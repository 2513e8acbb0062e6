#pragma once

#include "formats/contents.hpp"

/// AnnData's .h5ad: a matrix X, data frames obs and var for its rows and columns, and further
/// matrices with the same rows. Before version 0.7 a data frame was a dataset of records.
namespace latent::formats {

bool is_anndata(const Request& request);

/// The index of obs as "name", and its columns.
Annotations read_obs(const store::Input& input, Progress& progress);

/// X, or the layer, entry of obsm or "raw" that FILE:ARRAY names, with obs as annotations.
Contents read_anndata(const Request& request);

}  // namespace latent::formats
