#pragma once

#include "formats/annotated_array.hpp"
#include "store/hdf5/hdf5.hpp"

/// Data frames. pandas' to_hdf() writes a group in which the columns of each type form a block: in
/// the format "fixed" a dataset, and in "table" a field of a dataset of records.
namespace latent::formats {

/// A data frame, whose numbers become the columns. Text, and integers that float64 would round, are
/// annotations. An entry that has several columns gives NAME_1, NAME_2, ...
AnnotatedArray from_data_frame(const Annotations& frame);

/// Whether the node is a data frame or a series.
bool is_pandas(const store::hdf5::Node& node);

/// The index becomes "name", unless it only counts the rows. Categories and times are annotations.
AnnotatedArray read_pandas(const store::hdf5::Node& group, const std::string& label);

}  // namespace latent::formats
