#pragma once

#include "gmm/model/mixture.hpp"
#include "store/document.hpp"

/// Which columns a picture shows, and which groups its rows.
namespace latent::plot {

/// Numeric columns, and the document's mixture if it is over all of them.
struct Coordinates {
    /// The embedding, or else the data.
    static Coordinates of(const store::Document& document);
    /// These columns, which may also be entries of /rows.
    static Coordinates of(const store::Document& document, const Strings& columns);

    Table table;
    std::optional<gmm::Mixture> mixture{};
};

/// Document::find_column(), or an Error that names the `option`.
Annotation require_column(const store::Document& document, const std::string& name,
                          std::string_view option);

/// The name of the column that `entry` gives by name or by number.
std::string resolve_column(const store::Document& document, const std::string& entry);

/// The same for the entries of --columns, if there are any.
Strings resolve_column_pair(const store::Document& document, const Strings& entries);

/// The column `by`, unless that is "none". If it is empty: the results, or else the labels, or else
/// the first text that makes a few groups.
std::optional<Annotation> find_grouping(const store::Document& document, const std::string& by);

}  // namespace latent::plot
