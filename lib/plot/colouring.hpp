#pragma once

#include "plot/draw/legend.hpp"
#include "plot/draw/style.hpp"
#include "plot/groups.hpp"
#include "store/document.hpp"

namespace latent::plot {

/// A marker for each row, and the legend or colour bar.
struct Colouring {
    Colouring(const store::Document& input, const std::optional<Annotation>& by,
              const Style& style);

    /// From the bottom up, so that large groups do not hide small ones.
    std::vector<Index> drawing_order() const;

    /// Has groups that are too many for their names go by numbers, which the legend explains.
    /// Gives what to write on each group; nothing on noise.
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
