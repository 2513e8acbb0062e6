#include "preprocess/transform.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "base/index.hpp"
#include "base/text.hpp"

namespace latent {
namespace {

/// In log-likelihood per value: what the logarithm gains on log-normal values with σ = ½. A
/// transform also moves the boundaries between clusters, so milder skew is left alone.
constexpr double min_transform_gain = 0.15;
constexpr Index min_segment = 5;  // distinct values, for a Gaussian of their own

/// Sums over some transformed values.
struct Segment {
    Segment operator-(const Segment& other) const {
        return {count - other.count, sum - other.sum, squares - other.squares};
    }
    /// Under their own Gaussian, weighted by their share of `total` values; up to a constant.
    double log_likelihood(double total) const {
        const double variance = squares / count - std::pow(sum / count, 2);
        return variance > 0 ? count * std::log(count / total / std::sqrt(variance)) : -HUGE_VAL;
    }

    double count = 0;
    double sum = 0;
    double squares = 0;
};

/// The mean log-likelihood of a column, in its own units, if the transformed values are Gaussian.
struct GaussianFit {
    GaussianFit(std::span<const ValueCount> values, const Transform& transform) {
        const double origin = transform(values[values.size() / 2].value);
        std::vector<Segment> below(1);
        double jacobian = 0;
        for (const auto& [value, count] : values) {
            const double x = transform(value) - origin;
            const Segment& last = below.back();
            below.push_back(
                {last.count + count, last.sum + count * x, last.squares + count * x * x});
            jacobian += count * transform.log_derivative(value);
        }
        const Segment& all = below.back();
        for (Index cut = min_segment; cut <= std::ssize(values) - min_segment; ++cut) {
            as_two = std::max(as_two, below[cut].log_likelihood(all.count) +
                                          (all - below[cut]).log_likelihood(all.count));
        }
        as_one = (all.log_likelihood(all.count) + jacobian) / all.count;
        as_two = std::max(as_one, (as_two + jacobian) / all.count);
    }

    double as_one;
    double as_two = -HUGE_VAL;  // with a Gaussian on each side of the best cut
};

}  // namespace

std::optional<Transform> Transform::parse(std::string_view text) {
    if (text == "none") return Transform();
    if (text == "log") return Transform{Kind::log};
    constexpr std::string_view prefix = "arcsinh:";
    if (!text.starts_with(prefix)) return {};
    const double cofactor = parse_double(text.substr(prefix.size())).value_or(0);
    if (!(cofactor > 0 && std::isfinite(cofactor))) return {};
    return Transform{Kind::arcsinh, cofactor};
}

std::string Transform::name() const {
    if (kind == Kind::arcsinh) return fmt::format("arcsinh:{}", cofactor);
    return kind == Kind::log ? "log" : "none";
}

double Transform::operator()(double value) const {
    if (kind == Kind::log) return value > 0 ? std::log(value) : std::nan("");
    return kind == Kind::arcsinh ? std::asinh(value / cofactor) : value;
}

double Transform::inverse(double value) const {
    if (kind == Kind::log) return std::exp(value);
    return kind == Kind::arcsinh ? cofactor * std::sinh(value) : value;
}

double Transform::log_derivative(double value) const {
    if (kind == Kind::log) return value > 0 ? -std::log(value) : -HUGE_VAL;
    return kind == Kind::arcsinh ? -std::log(std::hypot(value, cofactor)) : 0;
}

Transform transform_against_skew(std::span<const ValueCount> values) {
    const auto trimmed = static_cast<std::size_t>(divide_up(std::ssize(values), 100));
    if (values.size() < 2 * (trimmed + min_segment)) return {};
    values = values.subspan(trimmed, values.size() - 2 * trimmed);  // an outlier is not skew
    std::vector<double> sizes;
    for (const ValueCount& each : values) {
        if (each.value != 0) sizes.push_back(std::abs(each.value));
    }
    std::ranges::sort(sizes);

    // From a cofactor above most values to one below all, where arcsinh has become the logarithm.
    constexpr double cofactor_ratio = 4;
    constexpr int max_cofactors = 6;
    const GaussianFit plain(values, {});
    Transform best;
    GaussianFit best_fit = plain;
    // A power of two, since the median itself is some row's value.
    double cofactor = cofactor_ratio * std::exp2(std::round(std::log2(sizes[sizes.size() / 2])));
    for (int i = 0; i < max_cofactors && cofactor * cofactor_ratio >= sizes[0]; ++i) {
        const Transform transform{Transform::Kind::arcsinh, cofactor};
        const GaussianFit fit(values, transform);
        if (!(fit.as_one > best_fit.as_one)) break;
        std::tie(best, best_fit) = std::pair(transform, fit);
        cofactor /= cofactor_ratio;
    }
    // A small cluster beside a large one looks skewed too, but is better left as it is.
    const bool skewed =
        best_fit.as_one > plain.as_one + min_transform_gain && best_fit.as_two > plain.as_two;
    return skewed ? best : Transform();
}

}  // namespace latent
