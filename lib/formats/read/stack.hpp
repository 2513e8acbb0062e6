#pragma once

#include "base/progress.hpp"
#include "store/document.hpp"

namespace latent::formats {

/// The rows of all `parts`, in the columns of the first.
store::Document stack(const std::vector<store::Document>& parts);

/// Gives `part` just the features of `schema`, which is that of `other`. Categories stay in /rows.
void conform_to_schema(store::Document& part, const Schema& schema, const std::string& other,
                       Progress& progress);

/// The values of `table`, which refuse infinities when they are read.
Rows finite_rows(const Table& table, const std::string& name);

}  // namespace latent::formats
