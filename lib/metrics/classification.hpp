#pragma once

#include <map>
#include <optional>

#include "base/callback.hpp"
#include "base/text.hpp"

namespace latent::metrics {

/// For each true class, how many of its rows were given each answer.
struct Confusion {
    /// Rows where either name is empty are left out.
    Confusion(const Strings& truth, const Strings& predicted);

    Index rows_of(const std::string& name) const;
    Index rows_with(const std::string& name, const std::string& answer) const;

    /// The share of rows that are right.
    double accuracy() const;
    double accuracy_of(const std::string& name) const;
    /// The mean of that share over the true classes that `counts`; none if there is no such class.
    std::optional<double> per_class_accuracy(Callback<bool(const std::string&)> counts) const;

    std::map<std::string, std::map<std::string, Index>> cells;
    Index rows = 0;
};

/// 0 if either is.
double harmonic_mean(double a, double b);

}  // namespace latent::metrics
