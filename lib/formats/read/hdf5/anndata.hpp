#pragma once

#include "base/progress.hpp"
#include "formats/annotated_array.hpp"
#include "store/io/input.hpp"
#include "table/annotations.hpp"

/// AnnData's .h5ad: a matrix X, data frames obs and var for its rows and columns, and further
/// matrices with the same rows. Before version 0.7 a data frame was a dataset of records.
namespace latent::formats {

/// The index of obs as "name", and its columns.
Annotations read_obs(const store::Input& input, Progress& progress);

/// X, raw, the layers and the entries of obsm, as far as they are tables of numbers.
std::vector<AnnotatedArray> read_matrices(const store::Input& input, Progress& progress);

}  // namespace latent::formats
