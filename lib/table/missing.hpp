#pragma once

#include <vector>

#include "math/record.hpp"
#include "table/row_source.hpp"

namespace latent {

/// The one rule for what stands for a missing value. It is applied on import, after which a missing
/// number is NaN, and missing text is empty.
struct MissingValues {
    /// Whether `text` is empty, a usual spelling such as NA, or one of `also`.
    bool is_missing_token(std::string_view text) const;
    /// The same in a column of text, where the words of `except` are values.
    bool is_missing_text(std::string_view text) const;
    /// Those of `also` that are numbers, such as -999. They are missing however they are written.
    std::vector<double> numbers() const;

    /// `values`, with what is missing as NaN or empty text.
    Rows marked(const Rows& values) const;

    void save(Record& record) const;
    static MissingValues load(const Record& record);

    bool operator==(const MissingValues&) const = default;

    Strings also{};
    Strings except{};
};

}  // namespace latent
