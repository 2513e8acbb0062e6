#pragma once

#include "base/progress.hpp"
#include "formats/options.hpp"
#include "store/document.hpp"

/// Between a document, which has numbers in its data and categories in /rows, and the one table of
/// numbers and codes that a model works on.
namespace latent::formats {

/// How a model takes a categorical column.
enum class Coding { codes, one_hot };

/// Those of the data and /rows, in the order of the user's file as far as that is known.
Strings columns_in_order(const store::Document& document);

/// The schema of the document's data together with the columns `categorical`, which are set aside.
/// A level needs `fewest` rows.
Schema schema_with_categories(store::Document& document, const Strings& categorical, Coding coding,
                              Index fewest);

/// How to read a table for a model with this schema.
ExpectedSchema expected_schema_of(const Schema& schema);

/// Moves to /rows the columns of the data that are categorical in `schema`.
void set_aside_categories(store::Document& document, const Schema& schema);

/// The same for those of a model's covariates that the document has.
void set_aside_covariates(store::Document& document, const Strings& names);

/// The entry of /rows for a model's categorical column, which must be there.
Annotation category_column(const store::Document& document, const std::string& name);

/// The columns of a model of counts that a table lacks, and that count as missing, ascending. None
/// if it lacks most of them, as it is then some other kind of table.
std::vector<Index> lacking_counts(const Schema& present, const Schema& wanted);

/// match_columns() for a document. A new level is a missing value, and is counted in a note. Where
/// a category is missing, its code is NaN, and its indicators are all 0.
Table match_features(store::Document document, const Schema& wanted, Progress& progress);

/// The numbers of a document that may be those from which results were computed.
struct FoundFeatures {
    Rows values;   ///< null if there are none
    bool by_name;  ///< if not, they are all its columns, which are just as many
};

/// Looks for the features `columns`, and one-hot encodes the categories that they stand for.
FoundFeatures find_features(store::Document& document, const Strings& columns);

/// Whether the document has a model whose features are all categories that pass the `test`.
bool has_only_categories(const store::Document& document, Callback<bool(const std::string&)> test);

/// The way back: the codes or indicators in the data become level names in /rows. Values that are
/// present in an entry of `typed` stay as they are.
void name_levels(store::Document& document, const Annotations& typed = {});

}  // namespace latent::formats
