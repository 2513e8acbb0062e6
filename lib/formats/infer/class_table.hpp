#pragma once

#include "base/progress.hpp"
#include "formats/infer/roles.hpp"
#include "store/document.hpp"

/// Tables with a row for each class: its name, and numbers that describe it. Fewer columns are set
/// aside than in a table of observations.
namespace latent::formats {

/// The names become the labels, and the rest the data.
store::Document class_table(const RawTable& raw, std::string name, Progress& progress);
store::Document class_table(store::Document native, Progress& progress);

}  // namespace latent::formats
