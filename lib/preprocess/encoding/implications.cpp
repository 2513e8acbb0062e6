#include "preprocess/encoding/implications.hpp"

#include <cmath>

namespace latent {
namespace {

/// The level of each row in each categorical part; −1 if it is missing.  [C×N]
Matrix<Index> levels_by_part(const Encoding& encoding, const Matrix<double>& sample) {
    const auto columns = encoding.categorical_columns();
    Matrix<Index> levels(std::ssize(columns), sample.rows());
    for (Index c = 0; c < levels.rows(); ++c) {
        for (Index i = 0; i < sample.rows(); ++i) {
            const double value = sample(i, columns[c]);
            levels(c, i) = std::isnan(value) ? -1 : encoding.columns[columns[c]].level_of(value);
        }
    }
    return levels;
}

bool is_function_of(std::span<const Index> part, std::span<const Index> source,
                    Index source_levels) {
    std::vector<Index> images(source_levels, -1);
    for (std::size_t i = 0; i < part.size(); ++i) {
        if (part[i] < 0 || source[i] < 0) continue;
        if (images[source[i]] < 0) images[source[i]] = part[i];
        if (images[source[i]] != part[i]) return false;
    }
    return true;
}

bool exclude_each_other(std::span<const Index> first, std::span<const Index> second) {
    return std::ranges::equal(first, second, [](Index a, Index b) { return a != 1 || b != 1; });
}

}  // namespace

std::vector<Implication> find_implications(const Encoding& encoding, const Matrix<double>& sample) {
    const Matrix<Index> parts = levels_by_part(encoding, sample);
    const auto columns = encoding.categorical_columns();
    const auto levels = encoding.levels();
    const auto is_flag = [&](Index c) {
        return levels[c] == 2 && !encoding.columns[columns[c]].continuous;
    };

    std::vector<Implication> found;
    auto sources = first_indices(parts.rows());  // the parts that are no function of another
    for (Index c = parts.rows() - 1; c >= 0; --c) {
        const auto source = std::ranges::find_if(sources, [&](Index other) {
            return other != c && is_function_of(parts.row(c), parts.row(other), levels[other]);
        });
        if (source == sources.end()) continue;
        found.push_back({c, *source, Implication::any_level});
        std::erase(sources, c);
    }

    std::vector<Index> group;  // of adjacent flags that exclude each other
    for (const Index c : sources) {
        const auto excludes = [&](Index other) {
            return exclude_each_other(parts.row(c), parts.row(other));
        };
        if (!is_flag(c) || (!group.empty() && columns[c] != columns[group.back()] + 1) ||
            !std::ranges::all_of(group, excludes))
            group.clear();
        for (const Index other : group) found.push_back({c, other, 1});
        if (is_flag(c)) group.push_back(c);
    }
    return found;
}

}  // namespace latent
