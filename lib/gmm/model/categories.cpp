#include "gmm/model/categories.hpp"

#include <cassert>
#include <cmath>
#include <numeric>

namespace latent::gmm {

Categories::Categories(std::span<const Index> level_counts, Index components)
    : levels(level_counts.begin(), level_counts.end()),
      offsets(levels.size()),
      probabilities(components, std::reduce(levels.begin(), levels.end())) {
    std::exclusive_scan(levels.begin(), levels.end(), offsets.begin(), Index{0});
}

double Categories::uniform_log_probability(std::span<const double> codes) const {
    double total = 0;
    for (Index c = 0; c < columns(); ++c) {
        if (position(c, codes[c]) >= 0) total -= std::log(levels[c]);
    }
    return total;
}

void Categories::draw(Index k, Random& random, std::span<double> codes) const {
    assert(std::ssize(codes) >= columns());
    for (Index c = 0; c < columns(); ++c) codes[c] = static_cast<double>(random.weighted(of(k, c)));
}

void Categories::normalise() {
    for (Index k = 0; k < probabilities.rows(); ++k) {
        for (Index c = 0; c < columns(); ++c) {
            const auto values = of(k, c);
            const double observed = std::reduce(values.begin(), values.end());
            for (double& value : values)
                value = std::max(observed > 0 ? value / observed : 0, min_probability);
            const double total = std::reduce(values.begin(), values.end());
            for (double& value : values) value /= total;
        }
    }
}

void Categories::check(double tolerance) const {
    for (Index k = 0; k < probabilities.rows(); ++k) {
        for (Index c = 0; c < columns(); ++c) {
            const auto values = of(k, c);
            const double total = std::reduce(values.begin(), values.end());
            if (std::ranges::min(values) > 0 && std::abs(total - 1) <= tolerance) continue;
            throw Error(
                "in component {}, the probabilities of categorical column {} must be positive and "
                "add up to 1",
                k, c + 1);
        }
    }
}

Categories Categories::select(std::span<const Index> components) const {
    Categories result(levels, std::ssize(components));
    if (!empty()) result.probabilities = take(probabilities, components);
    return result;
}

Record Categories::save() const {
    if (empty()) return {};
    return {{},
            {{"levels", Array::of(levels)}, {"probabilities", Array::of(probabilities.view())}}};
}

Categories Categories::load(const Record& record, Index components) {
    if (record.arrays.empty()) return {{}, components};
    const Index total = record.array("probabilities", {components, Record::any}).columns();
    const auto counts = record.numbers("levels", {Record::any});
    const auto is_count = [](double count) { return count >= 1 && count == std::floor(count); };
    if (!std::ranges::all_of(counts, is_count) ||
        std::reduce(counts.begin(), counts.end()) != static_cast<double>(total))
        throw Error("array levels must hold positive whole numbers that add up to {}", total);
    Categories result(std::vector<Index>(counts.begin(), counts.end()), components);
    result.probabilities = record.matrix("probabilities", components, total);
    return result;
}

}  // namespace latent::gmm
