#include "plot/colouring.hpp"

#include "math/random.hpp"
#include "plot/draw/colours.hpp"
#include "table/views.hpp"

namespace latent::plot {
namespace {

/// The colour scale leaves out this much at each end, so that outliers do not use it up.
constexpr double colour_tail = 0.01;

double quantile(std::vector<double>& values, double fraction) {
    const auto at = values.begin() + std::lround(fraction * real(std::ssize(values) - 1));
    std::ranges::nth_element(values, at);
    return *at;
}

}  // namespace

Colouring::Colouring(const store::Document& input, const std::optional<Annotation>& by,
                     const Style& style)
    : markers(input.row_count(), Marker::of_group(0)) {
    if (!by) {
        style.renamed({});  // refuses any names
    } else if (input.rows.find(by->name) && is_categorical(*by)) {
        by_group(*by, style);
    } else {
        by_value(*by, style);
    }
}

void Colouring::by_group(const Annotation& by, const Style& style) {
    groups = groups_of(by);
    rename_groups(groups, style);
    legend.title = by.name;
    for (const Group& group : groups) {
        const Marker marker = Marker::of_group(group.style);
        for (const Index row : group.rows) markers[row] = marker;
        legend.keys.push_back({group.name, marker});
    }
}

void Colouring::by_value(const Annotation& by, const Style& style) {
    const auto values = by.values->all().to_vector<double>();
    auto known = values;
    std::erase_if(known, std::not_fn(is_drawable));
    if (known.empty()) throw Error("column {} has no value to colour by", in_quotes(by.name));
    Axis axis{style.renamed({by.name})[0], false, quantile(known, colour_tail),
              quantile(known, 1 - colour_tail)};
    const auto [least, most] = std::ranges::minmax(known);
    if (axis.low == axis.high) axis = {axis.title, false, least, most};
    axis = axis.padded(0);
    bar = {axis, viridis, axis.low > least, axis.high < most};
    std::ranges::transform(values, markers.begin(), [&](double value) {
        return std::isnan(value) ? Marker::of_group(-1) : Marker{viridis(axis.fraction(value))};
    });
}

// A row lies at a random depth up to the size of its group, so that near the top all groups have
// equally many.
std::vector<Index> Colouring::drawing_order() const {
    Random random(0, "layers");
    std::vector<double> heights(markers.size());
    for (double& height : heights) height = -random.uniform();
    for (const Group& group : groups) {
        for (const Index row : group.rows) heights[row] *= real(std::ssize(group.rows));
    }
    auto order = first_indices(std::ssize(markers));
    std::ranges::sort(order, {}, [&](Index row) { return heights[row]; });
    return order;
}

Strings Colouring::make_tags() {
    constexpr std::size_t longest_number = 3;  // in digits
    const auto has_long_name = [](const Group& group) {
        return group.style >= 0 && group.name.size() > longest_number;
    };
    const bool numbered = groups.size() > many_groups && std::ranges::any_of(groups, has_long_name);
    Strings tags;
    for (const Group& group : groups) {
        if (group.style < 0 || std::ssize(tags) == Legend::most_keys) break;
        std::string& key = legend.keys[tags.size()].name;
        tags.push_back(numbered ? std::to_string(tags.size() + 1) : group.name);
        if (numbered) key.insert(0, tags.back() + ": ");
    }
    return tags;
}

}  // namespace latent::plot
