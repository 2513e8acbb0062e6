#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/estimate.hpp"
#include "base/text.hpp"

namespace latent {

/// Numbers with the shorter text in which lines show them. JSON has them in full, and null for NaN.
struct Figures {
    std::vector<double> values;
    Strings shown;
};

/// Findings in order, for people and for scripts.
class Report {
public:
    using Value =
        std::variant<Index, double, std::string, Strings, std::vector<double>, Estimate, Figures>;

    void add(std::string key, Value value) {
        entries_.emplace_back(std::move(key), std::move(value));
    }

    /// key<TAB>value lines. The items of a list are joined with commas, and an estimate adds its
    /// error as a third field.
    std::string lines() const;
    /// There the error is under KEY_standard_error.
    std::string json() const;

private:
    std::vector<std::pair<std::string, Value>> entries_;
};

}  // namespace latent
