#include <set>

#include "metrics/classification.hpp"
#include "metrics/matching.hpp"
#include "plot/columns.hpp"
#include "plot/draw/colours.hpp"
#include "plot/draw/legend.hpp"
#include "plot/groups.hpp"
#include "plot/kinds/kinds.hpp"
#include "report/scores.hpp"
#include "select/select.hpp"

namespace latent::plot {
namespace {

constexpr std::size_t most_names = 1000;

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

/// The names along one side of the table, or as many as fit, and beyond them the title.
void draw_names(Drawing& drawing, const Strings& names, const std::string& title, const Box& box,
                bool below) {
    const double cell = (below ? box.width() : box.height()) / real(std::ssize(names));
    const double size = std::clamp(0.85 * cell, 5.0, small_font);
    double depth = 0;
    for (const auto& name : names)
        depth = std::max(depth, Label{.text = name, .size = size, .max_width = 110}.width());
    const bool horizontal = below && depth < cell - 2;
    for (Index i = 0; i < std::ssize(names);
         i += static_cast<Index>(std::ceil(1.15 * size / cell))) {
        const double along = (real(i) + 0.5) * cell;
        const Point at = below ? Point{along, box.bottom + (horizontal ? 8 : 4)} : Point{-4, along};
        drawing.add(Label{names[i], at, horizontal ? Align::middle : Align::end, size, 110,
                          below && !horizontal});
    }
    const double reach = (horizontal ? size : depth) + 14;
    drawing.add(title_label(
        title, below ? Point{box.centre().x, box.bottom + reach} : Point{-reach, box.centre().y},
        150, !below));
}

}  // namespace

Drawing confusion(const store::Document& all, const std::string& truth, std::string predicted) {
    if (predicted.empty()) predicted = default_result(all);
    const store::Document input = with_rows(all, unpinned_rows(all, predicted));
    const Strings predictions = as_names(*require_column(input, predicted, "--predicted").values);
    const Strings labels = as_names(*require_column(input, truth, "--truth").values);
    const auto table = within(input.name, [&] { return metrics::Confusion(labels, predictions); });
    Strings classes;
    std::set<std::string> predicted_names;
    for (const auto& [name, row] : table.cells) {
        classes.push_back(name);
        for (const auto& cell : row) predicted_names.insert(cell.first);
    }
    if (std::max(classes.size(), predicted_names.size()) > most_names)
        throw Error(
            "{}: {} by {} is too large a table to draw; keep up to {} of each with latent-select",
            input.name, counted(std::ssize(classes), "class"),
            counted(std::ssize(predicted_names), "result"), most_names);
    Strings results(predicted_names.begin(), predicted_names.end());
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
    const Box box{0, 0, cell * real(std::ssize(results)), cell * real(std::ssize(classes))};
    Index greatest = 0;
    for (const auto& row : table.cells) {
        for (const auto& entry : row.second) greatest = std::max(greatest, entry.second);
    }
    const double size =
        std::min({small_font, 0.6 * cell,
                  small_font * (cell - 3) / Label{format_number(real(greatest), 0)}.width()});
    Drawing drawing;
    if (const Index left_out = std::ssize(labels) - table.rows; left_out > 0) {
        const auto note = fmt::format("without {} with no value", counted(left_out, "row"));
        drawing.add(Label{note, {box.right, -7}, Align::end, small_font, 300});
    }
    for (Index i = 0; i < std::ssize(classes); ++i) {
        const Index total = table.rows_of(classes[i]);
        for (Index j = 0; j < std::ssize(results); ++j) {
            const Index count = table.rows_with(classes[i], results[j]);
            if (count == 0) continue;
            const double fraction = real(count) / real(total);
            const Box square{real(j) * cell, real(i) * cell, real(j + 1) * cell,
                             real(i + 1) * cell};
            drawing.add(Patch{square.corners(), blues(fraction)});
            Label label{format_number(real(count), 0), square.centre(), Align::middle, size};
            label.colour = fraction > 0.6 ? white : black;
            if (size >= 4.5) drawing.add(label);
        }
    }
    drawing.add(Line{box.corners(), {}, true});
    if (holds_clusters(predicted)) std::ranges::replace(results, "-1", "noise");
    draw_names(drawing, classes, truth, box, false);
    draw_names(drawing, results, predicted, box, true);
    ColourBar{{"fraction of the class", false, 0, 1}, blues}.draw_beside(drawing, box);
    return drawing;
}

}  // namespace latent::plot
