#include "table/annotations.hpp"

#include <algorithm>
#include <cmath>

namespace latent {

Strings as_names(const Array& values) {
    auto result = values.to_vector<std::string>();
    if (values.type() != Type::float32 && values.type() != Type::float64) return result;
    const auto numbers = values.to_vector<double>();
    for (std::size_t i = 0; i < result.size(); ++i) {
        if (std::isnan(numbers[i])) result[i].clear();
        if (numbers[i] == std::floor(numbers[i]) && std::abs(numbers[i]) < 1e18)
            result[i] = std::to_string(static_cast<std::int64_t>(numbers[i]));
    }
    return result;
}

void for_each_name(const RowSource& values, Callback<void(Index, const std::string&)> visit) {
    for_each_block(values, [&](Index first, const Array& block) {
        for (const auto& name : as_names(block)) visit(first++, name);
    });
}

Strings Annotations::names() const {
    Strings result;
    for (const auto& entry : entries_) result.push_back(entry.name);
    return result;
}

Rows Annotations::find(std::string_view name) const {
    const auto found = places_.find(name);
    return found == places_.end() ? nullptr : entries_[found->second].values;
}

void Annotations::add(std::string name, Rows values) {
    move_to_previous(name);
    places_[name] = entries_.size();
    entries_.push_back({std::move(name), std::move(values)});
}

void Annotations::move_to_previous(const std::string& name) {
    const auto found = places_.extract(name);
    if (!found) return;
    const std::string previous = "previous_" + name;
    move_to_previous(previous);
    places_[previous] = found.mapped();
    entries_[found.mapped()].name = previous;
}

void Annotations::remove(std::string_view name) {
    const auto found = places_.extract(std::string(name));
    if (!found) return;
    entries_.erase(entries_.begin() + static_cast<Index>(found.mapped()));
    for (auto& entry : places_) entry.second -= entry.second > found.mapped() ? 1 : 0;
}

}  // namespace latent
