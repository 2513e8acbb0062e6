#pragma once

#include <functional>

#include "store/document.hpp"

/// What the name and the values of a column say about its role.
namespace latent::formats {

/// A table as a file holds it, before its columns have roles.
struct RawTable {
    struct Column {
        std::string name;
        bool numeric = true;
        bool row_names = false;      ///< first, and without a name in a header
        bool consecutive = false;    ///< whole numbers, each one more than the last
        bool empty_unnamed = false;  ///< no name and no values: from a surplus separator
        std::string parse_error{};   ///< why it cannot be a feature
    };

    std::vector<Column> columns;
    Rows numbers;     ///< one column for each of `columns`; text is NaN
    Schema schema{};  ///< their names, and what else is known of them
    /// Reads the given columns as annotations.
    std::function<std::vector<Rows>(const std::vector<Index>&)> annotations{};
    /// Whether the format has set the annotations apart, so that no name suggests a role.
    bool only_features = false;
    Record dialect{};  ///< what was inferred of how a text table is written
};

RawTable raw_table_of(const Table& table);

/// Whether a column holds numbers, and is no label or id.
bool may_be_feature(const RawTable::Column& column);
/// Whether it is a feature unless the user says otherwise, as it is no row number either.
bool is_default_feature(const RawTable::Column& column);

using store::is_label_name;

/// The name of an entry of /rows before tools moved it to previous_NAME.
std::string_view original_name(std::string_view name);

/// Whether the column, one of `names`, holds a tool's results. Users have columns called cluster
/// and confidence too. If the file's `clustering_stages` are known, these count only beside a score
/// or a prediction, or else once for each such stage, from the newest.
bool is_result(std::string_view column, const Strings& names,
               std::optional<Index> clustering_stages = {});

/// cluster, elbo and the others that tools write to /rows, perhaps with a number: cluster_2.
bool is_result_name(std::string_view name);

/// id, index, sample_id, userID, date, order_date, timestamp and the like.
bool is_identifier_name(std::string_view name);

/// The columns that the entries of an option stand for: names, numbers or ranges.
std::vector<Index> look_up(const Strings& entries, const Strings& names);

/// The entries of a list that was cut at commas, with those of `names` that it cut put together.
Strings rejoin_names(Strings entries, const Strings& names);

}  // namespace latent::formats
