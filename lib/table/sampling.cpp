#include "table/sampling.hpp"

#include <unordered_map>

namespace latent {

Grouping group_rows(const std::vector<bool>& marked, const RowSource& names) {
    std::unordered_map<std::string, std::size_t> positions;
    Grouping result;
    for_each_name(names, [&](Index row, const std::string& name) {
        if (!marked[row]) return;
        if (name.empty()) return result.ungrouped.push_back(row);
        const auto [found, added] = positions.try_emplace(name, result.groups.size());
        if (added) result.groups.emplace_back();
        result.groups[found->second].push_back(row);
    });
    return result;
}

std::vector<Index> stratified_sample(const Groups& groups, Index count, Random random) {
    std::vector<Index> rows;
    for (const auto& group : groups) {
        for (const Index at : random.subset(std::ssize(group), count)) rows.push_back(group[at]);
    }
    std::ranges::sort(rows);
    return rows;
}

std::vector<Index> sample_whole_groups(const Groups& groups, double wanted, Random random) {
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
