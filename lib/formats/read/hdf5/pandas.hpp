#pragma once

#include "formats/annotated_array.hpp"
#include "store/hdf5/hdf5.hpp"

/// What pandas' to_hdf() writes: a group in which the columns of each type lie together as a block.
/// In the format "fixed" a block is a dataset, and in "table" a field of a dataset of records.
namespace latent::formats {

/// Whether the node is a data frame or a series.
bool is_pandas(const store::hdf5::Node& node);

/// The index becomes "name", unless it only counts the rows. Categories and times are annotations.
AnnotatedArray read_pandas(const store::hdf5::Node& group, const std::string& label);

}  // namespace latent::formats
