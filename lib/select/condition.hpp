#pragma once

#include "table/numbers.hpp"

namespace latent {

/// A test on one value of each row, such as `label=cat` or `confidence>=0.9`.
struct Condition {
    /// A UsageError if the text is no condition.
    static Condition parse(std::string_view text);

    /// For each row. A missing value equals only another, and is never less or more.
    std::vector<bool> test(const RowSource& values, const NumberStyle& file_style) const;

    bool is_inequality() const { return relation[0] == '<' || relation[0] == '>'; }

    std::string name;
    std::string relation;  ///< =, !=, <, <=, > or >=
    std::string value;
};

}  // namespace latent
