#include "zsl/model/class_statistics.hpp"

#include <numeric>

namespace latent::zsl {

void ClassStatistics::observe(Index c, std::span<const float> code, double weight) {
    const double step = weight / (count[c] += weight);
    for (Index j = 0; j < units(); ++j) {
        const double apart = code[j] - mean(c, j);
        mean(c, j) += step * apart;
        scatter(c, j) += weight * (1 - step) * apart * apart;
    }
}

void ClassStatistics::add(Index to, const ClassStatistics& other, Index from, double factor) {
    const double weight = factor * other.count[from];
    if (weight == 0) return;
    const double step = weight / (count[to] += weight);
    for (Index j = 0; j < units(); ++j) {
        const double apart = other.mean(from, j) - mean(to, j);
        mean(to, j) += step * apart;
        scatter(to, j) += factor * other.scatter(from, j) + weight * (1 - step) * apart * apart;
    }
}

void ClassStatistics::grow(Index classes) {
    ClassStatistics larger(classes, units());
    for (Index c = 0; c < std::ssize(count); ++c) larger.add(c, *this, c, 1);
    *this = std::move(larger);
}

std::vector<double> ClassStatistics::pooled_variances(std::span<const Index> classes) const {
    double freedom = 0;
    for (const Index c : classes) freedom += std::max(count[c] - 1, 0.0);
    std::vector<double> variances(units(), 1e-6);
    const auto size = static_cast<double>(classes.size());
    for (Index j = 0; j < units(); ++j) {
        double centre = 0;
        for (const Index c : classes) centre += mean(c, j) / size;
        for (const Index c : classes)
            variances[j] += freedom > 0 ? scatter(c, j) / freedom
                                        : (mean(c, j) - centre) * (mean(c, j) - centre) / size;
    }
    if (freedom == 0)
        std::ranges::fill(variances, std::reduce(variances.begin(), variances.end()) /
                                         static_cast<double>(units()));
    return variances;
}

}  // namespace latent::zsl
