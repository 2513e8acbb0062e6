#include "metrics/classification.hpp"
#include "metrics/matching.hpp"
#include "plot/columns.hpp"
#include "plot/draw/colours.hpp"
#include "plot/draw/grid.hpp"
#include "plot/draw/legend.hpp"
#include "plot/groups.hpp"
#include "plot/kinds/kinds.hpp"
#include "report/scores.hpp"
#include "select/select.hpp"

namespace latent::plot {
namespace {

constexpr double least_legible_font = 4.5;
/// A cell with more than this fraction of its class is too dark for black type.
constexpr double dark_fraction = 0.6;

/// Puts each class and the cluster that is matched to it on the diagonal.
void align_clusters(const metrics::Confusion& table, Strings& classes, Strings& clusters) {
    const Index size = std::max(std::ssize(classes), std::ssize(clusters));
    Matrix<double> gains(size, size);
    for (Index i = 0; i < std::ssize(classes); ++i) {
        for (Index j = 0; j < std::ssize(clusters); ++j) {
            if (clusters[j] != "-1")
                gains(i, j) = real(table.rows_with(classes[i], clusters[j])) + 0.5;
        }
    }
    auto order = metrics::best_matching(gains);
    const auto unmatched = [&](Index j) {
        return j >= std::ssize(clusters) || clusters[j] == "-1";
    };
    Strings first;
    Strings last;
    for (Index i = 0; i < std::ssize(classes); ++i)
        (unmatched(order[i]) ? last : first).push_back(classes[i]);
    std::sort(order.begin() + std::ssize(classes), order.end());
    std::erase_if(order, unmatched);
    if (const auto noise = position(clusters, "-1")) order.push_back(*noise);
    clusters = take(clusters, order);
    classes = first;
    classes.insert(classes.end(), last.begin(), last.end());
}

/// A list of names in the style goes by the results' natural order, as in the other pictures.
Strings shown_names(Strings results, bool are_clusters, const Style& style) {
    if (are_clusters) std::ranges::replace(results, "-1", "noise");
    Strings in_order = results;
    if (are_clusters) std::erase(in_order, "noise");
    sort_naturally(in_order);
    const Strings renamed = style.renamed(in_order);
    for (auto& name : results) {
        if (const auto at = position(in_order, name)) name = renamed[*at];
    }
    return results;
}

}  // namespace

Drawing confusion(const store::Document& all, const std::string& truth, std::string predicted,
                  const Style& style) {
    if (predicted.empty()) predicted = default_result(all);
    const store::Document input = with_rows(all, unpinned_rows(all, predicted));
    const Strings predictions = as_names(*require_column(input, predicted, "--predicted").values);
    const Strings labels = as_names(*require_column(input, truth, "--truth").values);
    const auto table = within(input.name, [&] { return metrics::Confusion(labels, predictions); });
    Strings classes;
    Strings results;
    for (const auto& row : table.cells) classes.push_back(row.first);
    for (const auto& column : table.predicted_rows) results.push_back(column.first);
    if (std::max(classes.size(), results.size()) > Grid::most_names)
        throw Error(
            "{}: {} by {} is too large a table to draw; keep up to {} of each with latent-select",
            input.name, counted(std::ssize(classes), "class"),
            counted(std::ssize(results), "result"), Grid::most_names);
    sort_naturally(classes);
    sort_naturally(results);
    if (is_prediction(predicted)) {
        std::erase_if(results, [&](const auto& name) { return table.cells.contains(name); });
        results.insert(results.begin(), classes.begin(), classes.end());
    } else {
        align_clusters(table, classes, results);
    }

    const double cell =
        std::min(30.0, std::max(300.0, std::min(16 * real(std::ssize(results)), 420.0)) /
                           real(std::max(std::ssize(classes), std::ssize(results))));
    Index greatest = 0;
    for (const auto& row : table.cells) {
        for (const auto& entry : row.second) greatest = std::max(greatest, entry.second);
    }
    const Strings shown = shown_names(results, holds_clusters(predicted), style);

    return style.fitted([&](Stretch stretch) {
        const Grid grid{
            stretch.box(cell * real(std::ssize(results)), cell * real(std::ssize(classes))),
            classes, shown};
        const double size = std::min({small_font, 0.6 * grid.cell(0, 0).height(),
                                      small_font * (grid.cell(0, 0).width() - 3) /
                                          Label{format_number(real(greatest), 0)}.width()});
        Drawing drawing;
        if (const Index left_out = std::ssize(labels) - table.rows; left_out > 0) {
            const auto note = fmt::format("without {} with no value", counted(left_out, "row"));
            drawing.add(Label{note, {grid.box.right, -7}, Align::end, small_font, 300});
        }
        for (Index i = 0; i < std::ssize(classes); ++i) {
            const Index total = table.rows_of(classes[i]);
            for (Index j = 0; j < std::ssize(results); ++j) {
                const Index count = table.rows_with(classes[i], results[j]);
                if (count == 0) continue;
                const double fraction = real(count) / real(total);
                drawing.add(Patch{grid.cell(i, j).corners(), blues(fraction)});
                Label label{format_number(real(count), 0), grid.cell(i, j).centre(), Align::middle,
                            size};
                label.colour = fraction > dark_fraction ? white : black;
                if (size >= least_legible_font) drawing.add(label);
            }
        }
        grid.draw(drawing, truth, predicted);
        ColourBar{{"fraction of the class", false, 0, 1}, blues}.draw_beside(drawing, grid.box);
        return drawing;
    });
}

}  // namespace latent::plot
