#pragma once

#include "plot/draw/legend.hpp"
#include "plot/draw/style.hpp"
#include "plot/groups.hpp"
#include "store/document.hpp"

namespace latent::plot {

/// A marker for each row, and the legend or colour bar.
struct Colouring {
    /// More groups than this have no room on a map for long names.
    static constexpr std::size_t many_groups = 30;

    Colouring(const store::Document& input, const std::optional<Annotation>& by,
              const Style& style);

    /// From the bottom up, so that large groups do not hide small ones.
    std::vector<Index> drawing_order() const;

    /// What to write on each group but the noise: its name; or of many with long names, a number,
    /// which it adds to the legend.
    Strings make_tags();

    std::vector<Marker> markers;
    std::vector<Group> groups;
    Legend legend;
    std::optional<ColourBar> bar;

private:
    void by_group(const Annotation& by, const Style& style);
    void by_value(const Annotation& by, const Style& style);
};

}  // namespace latent::plot
