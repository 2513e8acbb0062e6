#pragma once

#include <map>
#include <optional>

#include "base/callback.hpp"
#include "base/text.hpp"

namespace latent::metrics {

/// The confusion matrix: counts by true class and predicted class.
struct Confusion {
    /// Rows where either name is empty are left out.
    Confusion(const Strings& truth, const Strings& predicted);

    Index rows_of(const std::string& name) const;
    Index rows_with(const std::string& name, const std::string& prediction) const;

    /// The fraction of rows that are predicted correctly.
    double accuracy() const;
    /// That of one class, if `prediction` stands for it.
    double accuracy_of(const std::string& name, const std::string& prediction) const;
    /// Its mean over the true classes for which `include` holds; nothing if there are none.
    std::optional<double> per_class_accuracy(Callback<bool(const std::string&)> include) const;

    /// The harmonic mean of precision and recall, if `prediction` stands for the class `name`.
    double f1_of(const std::string& name, const std::string& prediction) const;

    std::map<std::string, std::map<std::string, Index>> cells;
    std::map<std::string, Index> predicted_rows;
    Index rows = 0;
};

/// 0 if either is.
double harmonic_mean(double a, double b);

}  // namespace latent::metrics
