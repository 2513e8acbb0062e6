#pragma once

#include "base/progress.hpp"
#include "formats/annotated_array.hpp"
#include "formats/options.hpp"
#include "store/io/input.hpp"

/// Cell Ranger puts genes, antibodies, guides and peaks into one matrix, as feature types.
namespace latent::formats {

/// Keeps the columns of the types that the options name; else of those that the expected schema was
/// made of; else the genes. Repeated names are numbered afterwards, so within that choice.
AnnotatedArray with_chosen_features(AnnotatedArray contents, const store::Location& location,
                                    const ReadOptions& options, Progress& progress);

}  // namespace latent::formats
