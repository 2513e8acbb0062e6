#include "table/sampling.hpp"

#include <unordered_map>

#include "table/selection.hpp"

namespace latent {

Groups group_rows(std::span<const Index> rows, const Strings& names) {
    std::unordered_map<std::string_view, std::size_t> positions;
    Groups groups;
    for (const Index row : rows) {
        if (names[row].empty()) continue;
        const auto [found, added] = positions.emplace(names[row], groups.size());
        if (added) groups.emplace_back();
        groups[found->second].push_back(row);
    }
    return groups;
}

std::vector<Index> some_of_each(const Groups& groups, Index count, Random random) {
    std::vector<Index> rows;
    for (const auto& group : groups) {
        for (const Index at : random.subset(std::ssize(group), count)) rows.push_back(group[at]);
    }
    std::ranges::sort(rows);
    return rows;
}

std::vector<Index> whole_groups(const Groups& groups, double wanted, Random random) {
    auto order = first_indices(std::ssize(groups));
    random.shuffle(order);
    std::vector<Index> rows;
    for (const Index at : order) {
        if (static_cast<double>(2 * rows.size() + groups[at].size()) > 2 * wanted) break;
        rows.insert(rows.end(), groups[at].begin(), groups[at].end());
    }
    std::ranges::sort(rows);
    return rows;
}

}  // namespace latent
