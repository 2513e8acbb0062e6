#pragma once

#include "formats/infer/raw_table.hpp"
#include "formats/options.hpp"
#include "store/document.hpp"

namespace latent::formats {

/// Puts the features of `raw` in the document's data, and its other columns in /rows, beside any
/// annotations that are there. Returns the names of all that `given.one_hot` chose.
Strings assign_roles(const RawTable& raw, const RoleOptions& given,
                     const ExpectedSchema& expected_schema, store::Document& document);

/// Whether a column is a feature unless the user says otherwise: no text, label, id or row number.
bool is_default_feature(const RawTable::Column& column);

using store::is_label_name;

/// cluster, elbo and the others that tools write to /rows, perhaps with a number: cluster_2.
bool is_result_name(std::string_view name);

/// id, index, sample_id, userID, date, order_date, timestamp and the like.
bool is_identifier_name(std::string_view name);

/// The entries of a list that was cut at commas, with those of `names` that it cut put together.
Strings rejoin_names(Strings entries, const Strings& names);

}  // namespace latent::formats
