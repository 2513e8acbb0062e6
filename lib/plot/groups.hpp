#pragma once

#include "plot/draw/style.hpp"
#include "table/annotations.hpp"

namespace latent::plot {

/// Numbers by value, then text, in which z2 comes before z10.
void sort_naturally(Strings& names);

/// The rows that share a value of an annotation.
struct Group {
    std::string name;
    /// For its marker. A cluster has its own number; noise and missing values have −1.
    Index style;
    std::vector<Index> rows{};
};

/// In natural order, and then "noise" and "no value".
std::vector<Group> groups_of(const Annotation& annotation);

/// As the style's legend says; noise and missing values stay as they are.
void rename_groups(std::span<Group> groups, const Style& style);

/// Whether the entry of /rows is one of clusters, in which −1 is noise.
bool holds_clusters(std::string_view entry);

/// Whether its values are categories, not measurements.
bool is_categorical(const Annotation& annotation);

}  // namespace latent::plot
