#pragma once

#include "formats/sheet.hpp"
#include "store/document.hpp"

/// Tables with a row for each class: its name, then numbers that describe it. No column is set
/// aside for what it is called, as those of observations are.
namespace latent::formats {

/// Whether the first row of a sheet without a header is one after all, with numbers for names.
bool hides_header(const Sheet& sheet);

/// The names become the labels, and the rest the data.
store::Document class_table(const Sheet& sheet, std::string name);
store::Document class_table(store::Document ours);

}  // namespace latent::formats
