#pragma once

#include <functional>
#include <vector>

#include "table/table.hpp"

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

    Strings names() const;

    std::vector<Column> columns;
    Rows numbers;     ///< one column for each of `columns`; text is NaN
    Schema schema{};  ///< what else is known of the columns
    /// Reads the given columns as annotations.
    std::function<std::vector<Rows>(const std::vector<Index>&)> annotations{};
    /// Whether the format has set the annotations apart, so that no name suggests a role.
    bool only_features = false;
    Record dialect{};  ///< what was inferred of how a text table is written
};

RawTable raw_table_of(const Table& table);

}  // namespace latent::formats
