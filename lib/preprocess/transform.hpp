#pragma once

#include <optional>
#include <span>
#include <string>

namespace latent {

/// An increasing map of one column's values, against skew.
struct Transform {
    enum class Kind { none, log, arcsinh };

    /// From none, log or arcsinh:C, where C is positive.
    static std::optional<Transform> parse(std::string_view text);
    std::string name() const;

    /// NaN where it is not defined.
    double operator()(double value) const;
    double inverse(double value) const;
    /// What the log density of the transformed value lacks of that of `value`; −∞ if undefined.
    double log_derivative(double value) const;

    void serialize(auto& archive) { archive(kind, cofactor); }
    bool operator==(const Transform&) const = default;

    Kind kind = Kind::none;
    double cofactor = 1;  ///< the C of arcsinh(x / C), which is linear below C and a log above
};

/// A column's distinct values, ascending, and how often each occurs.
struct ValueCount {
    double value;
    double count;
};

/// The arcsinh under which the values are most nearly Gaussian; none unless they are skewed.
Transform transform_against_skew(std::span<const ValueCount> values);

}  // namespace latent
