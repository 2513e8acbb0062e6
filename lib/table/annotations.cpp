#include "table/annotations.hpp"

#include <algorithm>

namespace latent {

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
    make_room(name);
    entries_.push_back({std::move(name), std::move(values)});
}

void Annotations::make_room(const std::string& name) {
    const auto found = std::ranges::find(entries_, name, &Annotation::name);
    if (found == entries_.end()) return;
    make_room("previous_" + name);
    found->name = "previous_" + name;
}

void Annotations::remove(std::string_view name) {
    std::erase_if(entries_, [&](const Annotation& entry) { return entry.name == name; });
}

}  // namespace latent
