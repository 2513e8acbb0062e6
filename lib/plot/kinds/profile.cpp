#include "plot/draw/colours.hpp"
#include "plot/draw/grid.hpp"
#include "plot/draw/legend.hpp"
#include "plot/kinds/kinds.hpp"

namespace latent::plot {
namespace {

using ProfileRow = ProfileTable::Row;

/// The first `each` columns of every cluster. One that several have stands with the cluster in
/// which its AUC is greatest.
Strings telling_columns(std::span<const ProfileRow> rows,
                        const std::map<std::string, Index>& clusters, Index each) {
    std::map<std::string, Index> counts;
    std::vector<const ProfileRow*> picked;
    std::map<std::string, const ProfileRow*> strongest;
    for (const ProfileRow& row : rows) {
        if (std::isnan(row.auc) || ++counts[row.cluster] > each) continue;
        picked.push_back(&row);
        const ProfileRow*& best = strongest[row.column];
        if (!best || row.auc > best->auc) best = &row;
    }
    std::ranges::stable_sort(picked, {},
                             [&](const ProfileRow* row) { return clusters.at(row->cluster); });
    Strings columns;
    for (const ProfileRow* row : picked) {
        if (strongest[row->column] == row) columns.push_back(row->column);
    }
    return columns;
}

struct ProfileCell {
    Index row;
    Index column;
    double value;  ///< for its colour
    double share;  ///< for the size of its dot
};

/// Its area is in proportion to the share.
void draw_share(Drawing& drawing, Point centre, double full_radius, double share, Colour colour) {
    const double radius = full_radius * std::sqrt(std::clamp(share, 0.0, 1.0));
    if (radius == 0) return;
    drawing.add(Disc{centre, radius + 0.2, 0x555555});
    drawing.add(Disc{centre, radius, colour});
}

void draw_share_legend(Drawing& drawing, Point corner, double full_radius) {
    drawing.add(Label{"not zero", corner, Align::start, title_font});
    for (const double share : {1.0, 0.5, 0.25, 0.1}) {
        corner.y += std::max(2 * full_radius + 2, 12.0);
        draw_share(drawing, {corner.x + full_radius, corner.y}, full_radius, share, grey);
        drawing.add(
            Label{format_number(100 * share, 0) + '%', {corner.x + 2 * full_radius + 4, corner.y}});
    }
}

}  // namespace

Drawing profile(ProfileTable table, std::optional<Index> each, const Style& style) {
    const auto is_count = [](const ProfileRow& row) { return !std::isnan(row.nonzero_inside); };
    const bool dots = std::ranges::any_of(table.rows, is_count);
    if (dots) std::erase_if(table.rows, std::not_fn(is_count));
    Strings clusters;
    std::map<std::string, Index> places;
    for (const ProfileRow& row : table.rows) {
        if (places.emplace(row.cluster, std::ssize(clusters)).second)
            clusters.push_back(row.cluster);
    }
    constexpr Index usual_columns = 36;  // which fit on a page
    const Strings columns = telling_columns(
        table.rows, places,
        each.value_or(std::clamp<Index>(usual_columns / std::ssize(clusters), 1, 5)));
    if (columns.empty()) throw Error("{} has no AUC, which takes two clusters or more", table.name);
    if (std::max(clusters.size(), columns.size()) > Grid::most_names)
        throw Error("{}: {} by {} is too large a table to draw; the most is {} of each", table.name,
                    counted(std::ssize(columns), "column"),
                    counted(std::ssize(clusters), "cluster"), Grid::most_names);

    std::vector<ProfileCell> cells;
    std::vector<double> greatest(columns.size());
    for (const ProfileRow& row : table.rows) {
        const auto at = position(columns, row.column);
        const double value = dots ? row.inside : row.auc;
        if (!at || std::isnan(value)) continue;
        cells.push_back({*at, places.at(row.cluster), value, row.nonzero_inside});
        greatest[*at] = std::max(greatest[*at], value);
    }
    // The AUC, since the long tail of a skewed column would hide its effect size.
    const ColourBar bar{{dots ? "relative mean" : "AUC against the rest", false, 0, 1},
                        dots ? blues : diverging};
    const bool incomplete = cells.size() < columns.size() * clusters.size();
    if (const auto noise = position(clusters, "-1")) clusters[*noise] = "noise";
    clusters = style.renamed(clusters);

    return style.fitted([&](Stretch stretch) {
        const auto length = [](const Strings& names, double most, double cell) {
            return std::min(
                std::clamp(most / real(std::ssize(names)), 7.0, cell) * real(std::ssize(names)),
                1000.0);
        };
        const Grid grid{stretch.box(length(clusters, 320, dots ? 14 : 22),
                                    length(columns, 480, dots ? 12 : 13)),
                        columns, clusters};
        const double radius = 0.45 * std::min(grid.cell(0, 0).width(), grid.cell(0, 0).height());
        Drawing drawing;
        if (incomplete) {
            drawing.add(Patch{grid.box.corners(), grey});
            drawing.add(Label{"grey: not in the table", {0, -7}});
        }
        for (const auto& [row, column, value, share] : cells) {
            const Box box = grid.cell(row, column);
            if (dots) {
                if (incomplete) drawing.add(Patch{box.corners(), white});
                draw_share(drawing, box.centre(), radius, share,
                           blues(value > 0 ? value / greatest[row] : 0));
            } else {
                drawing.add(Patch{box.corners(), diverging(value)});
            }
        }
        grid.draw(drawing, "", "cluster");
        bar.draw_beside(drawing, {0, 0, grid.box.right, 100});
        if (dots) draw_share_legend(drawing, {grid.box.right + 10, 120}, radius);
        return drawing;
    });
}

}  // namespace latent::plot
