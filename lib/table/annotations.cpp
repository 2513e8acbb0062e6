#include "table/annotations.hpp"

#include <algorithm>
#include <cmath>

namespace latent {

Strings as_names(const RowSource& values) {
    const Array all = values.all();
    auto result = all.to_vector<std::string>();
    if (all.type() != Type::float32 && all.type() != Type::float64) return result;
    const auto numbers = all.to_vector<double>();
    for (std::size_t i = 0; i < result.size(); ++i) {
        if (std::isnan(numbers[i])) result[i].clear();
        if (numbers[i] == std::floor(numbers[i]) && std::abs(numbers[i]) < 1e18)
            result[i] = std::to_string(static_cast<std::int64_t>(numbers[i]));
    }
    return result;
}

void for_each_name(const RowSource& values, Callback<void(Index, const std::string&)> visit) {
    for_each_block(values, [&](Index first, const Array& block) {
        for (const auto& name : as_names(*rows_of(block))) visit(first++, name);
    });
}

Strings Annotations::names() const {
    Strings result;
    for (const auto& entry : entries_) result.push_back(entry.name);
    return result;
}

Rows Annotations::find(std::string_view name) const {
    const auto found = std::ranges::find(entries_, name, &Annotation::name);
    return found == entries_.end() ? nullptr : found->values;
}

void Annotations::add(std::string name, Rows values) {
    move_to_previous(name);
    entries_.push_back({std::move(name), std::move(values)});
}

void Annotations::move_to_previous(const std::string& name) {
    const auto found = std::ranges::find(entries_, name, &Annotation::name);
    if (found == entries_.end()) return;
    move_to_previous("previous_" + name);
    found->name = "previous_" + name;
}

void Annotations::remove(std::string_view name) {
    std::erase_if(entries_, [&](const Annotation& entry) { return entry.name == name; });
}

}  // namespace latent
