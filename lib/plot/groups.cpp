#include "plot/groups.hpp"

#include <cmath>
#include <set>
#include <unordered_map>

#include "report/scores.hpp"

namespace latent::plot {

void sort_naturally(Strings& names) {
    const auto key = [](std::string_view name) {
        if (const auto number = parse_double(name); number && !std::isnan(*number))
            return std::tuple(std::string_view(), *number, name);
        const auto digits = name.find_last_not_of("0123456789") + 1;
        return std::tuple(name.substr(0, digits), parse_double(name.substr(digits)).value_or(-1),
                          name);
    };
    std::ranges::sort(names, {}, key);
}

std::vector<Group> groups_of(const Annotation& annotation) {
    std::unordered_map<std::string, std::vector<Index>> rows;
    for_each_name(*annotation.values,
                  [&](Index row, const std::string& name) { rows[name].push_back(row); });
    const bool clusters = holds_clusters(annotation.name);
    Strings names;
    for (const auto& entry : rows) {
        if (!entry.first.empty() && !(clusters && entry.first == "-1"))
            names.push_back(entry.first);
    }
    sort_naturally(names);
    const auto is_number = [](const auto& name) { return parse_integer(name) >= 0; };
    const bool numbered = clusters && std::ranges::all_of(names, is_number);
    std::vector<Group> all;
    for (const auto& name : names)
        all.push_back({name, numbered ? parse_integer(name).value() : std::ssize(all),
                       std::move(rows[name])});
    if (clusters && rows.contains("-1")) all.push_back({"noise", -1, std::move(rows["-1"])});
    if (rows.contains("")) all.push_back({"no value", -1, std::move(rows[""])});
    return all;
}

void rename_groups(std::span<Group> groups, const Style& style) {
    Strings names;
    for (const Group& group : groups) {
        if (group.style >= 0) names.push_back(group.name);
    }
    for (std::size_t i = 0; const auto& name : style.renamed(names)) groups[i++].name = name;
}

bool holds_clusters(std::string_view entry) {
    return entry == "cluster" || entry.ends_with("_cluster");
}

bool is_categorical(const Annotation& annotation) {
    if (annotation.values->type() == Type::text || holds_clusters(annotation.name) ||
        is_prediction(annotation.name))
        return true;
    if (annotation.name == "confidence") return false;
    constexpr std::size_t most_categories = 20;  // more integers than this are counts
    std::set<double> distinct;
    for (const double value : annotation.values->all().to_vector<double>()) {
        if (std::isnan(value)) continue;
        distinct.insert(value);
        if (value != std::floor(value) ||
            (distinct.size() > most_categories && annotation.name != "label"))
            return false;
    }
    return true;
}

}  // namespace latent::plot
