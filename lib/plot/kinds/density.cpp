#include <numbers>

#include "plot/columns.hpp"
#include "plot/draw/colours.hpp"
#include "plot/draw/legend.hpp"
#include "plot/kinds/kinds.hpp"
#include "table/views.hpp"

namespace latent::plot {
namespace {

/// Removes outliers that would squeeze the rest into a third of the axis: up to 1% at each end, or
/// one value. Of fewer than 20 values none can be called an outlier.
Index remove_outliers(std::vector<double>& ascending) {
    const std::size_t tail =
        ascending.size() < 20 ? 0 : std::max<std::size_t>(ascending.size() / 100, 1);
    const double low = ascending[tail];
    const double high = ascending[ascending.size() - 1 - tail];
    const double spread = high - low;
    if (spread == 0 || ascending.back() - ascending.front() < 3 * spread) return 0;
    return static_cast<Index>(std::erase_if(ascending, [&](double value) {
        return value < low - spread / 2 || value > high + spread / 2;
    }));
}

struct Histogram {
    /// Where values lie on a grid, every bin holds equally many of its points. The area is their
    /// fraction of `count`.
    Histogram(const std::vector<double>& ascending, double count) {
        const Axis range = Axis{"", false, ascending.front(), ascending.back()}.padded(0);
        double grid = range.high - range.low;
        for (std::size_t i = 1; i < ascending.size(); ++i) {
            if (ascending[i] > ascending[i - 1])
                grid = std::min(grid, ascending[i] - ascending[i - 1]);
        }
        width = (range.high - range.low) / std::clamp(4 * std::cbrt(count), 8.0, 100.0);
        grid = std::max(grid, 1e-6 * width);
        width = grid * std::max(std::round(width / grid), 1.0);
        start = ascending.front() - grid / 2;
        for (const double value : ascending) {
            heights.resize(static_cast<std::size_t>((value - start) / width) + 1);
            heights.back() += 1 / (count * width);
        }
    }

    double edge(Index bin) const { return start + real(bin) * width; }

    double start;
    double width;
    std::vector<double> heights;
};

/// Evenly along the axis, and closely about each mean so that no peak is missed.
std::vector<double> evaluation_grid(const gmm::Mixture& mixture, const Axis& axis) {
    constexpr int steps = 300;
    constexpr int steps_per_deviation = 4;
    constexpr int reach = 4 * steps_per_deviation;
    std::vector<double> grid;
    for (int i = 0; i <= steps; ++i) grid.push_back(axis.at(real(i) / steps));
    for (Index k = 0; k < mixture.components(); ++k) {
        const double deviation = std::sqrt(mixture.variance(k, 0));
        if (deviation / steps_per_deviation >= (axis.high - axis.low) / steps) continue;
        for (int i = -reach; i <= reach; ++i) {
            const double x = mixture.means(k, 0) + deviation * i / steps_per_deviation;
            grid.push_back(std::clamp(x, axis.low, axis.high));
        }
    }
    std::ranges::sort(grid);
    return grid;
}

struct Curve {
    Legend::Key key;
    std::vector<Point> points{};
};

/// The weighted components, any noise, and last their sum. The densities are per unit of the axis's
/// scale.
std::vector<Curve> curves_of(const gmm::Mixture& mixture, const Axis& axis, const Style& style) {
    std::vector<Curve> curves;
    Curve sum{{"mixture", {}, Pen{black, 0.9, 2.5}}};
    for (const double x : evaluation_grid(mixture, axis)) sum.points.push_back({x, 0});
    const auto add = [&](const std::string& name, Index colour, Callback<double(double)> height) {
        curves.push_back({{name, {}, Pen{group_colour(colour), 1.4}}});
        for (Point& point : sum.points) {
            const double density = height(point.x) / std::exp(axis.scale.log_derivative(point.x));
            curves.back().points.push_back({point.x, density});
            point.y += density;
        }
    };
    const auto numbers = Array::of(first_indices(mixture.components())).to_vector<std::string>();
    const Strings names = style.renamed(numbers);
    for (Index k = 0; k < mixture.components(); ++k) {
        const double variance = mixture.variance(k, 0);
        if (variance <= 0) return {};  // the column was constant in training
        add(names[k] == numbers[k] ? "cluster " + names[k] : names[k], k, [&](double x) {
            return mixture.weights[k] *
                   std::exp(-std::pow(x - mixture.means(k, 0), 2) / (2 * variance)) /
                   std::sqrt(2 * std::numbers::pi * variance);
        });
    }
    if (const auto& noise = mixture.noise; noise && noise->high[0] != noise->low[0])
        add("noise", -1,
            [&](double /*x*/) { return noise->weight / std::abs(noise->high[0] - noise->low[0]); });
    if (curves.size() > 1) curves.push_back(sum);
    return curves;
}

}  // namespace

Drawing density(const store::Document& input, std::string column, const Style& style,
                Progress& progress) {
    if (column.empty()) {
        const Strings columns = Coordinates::of(input).table.schema.columns;
        column = columns[0];
        if (columns.size() > 1)
            progress.note(
                fmt::format("taking the first of {}; choose with --column", listed(columns)));
    }
    const Coordinates coordinates = Coordinates::of(input, {column});
    auto values = coordinates.table.values->all().to_vector<double>();
    const auto missing = std::erase_if(values, std::not_fn(is_drawable));
    if (values.empty())
        throw Error("{}: column {} has only missing values; choose another with --column",
                    input.name, in_quotes(column));
    progress.note(
        fmt::format("drawing {} of {}{}", counted(std::ssize(values), "row"), column,
                    missing > 0 ? fmt::format("; {} more have missing values", missing) : ""));
    const Index count = std::ssize(values);
    Axis across = style.x.titled(column);
    const auto beyond = std::erase_if(values, [&](double value) { return !across.allows(value); });
    if (values.empty())
        throw Error("{}: no value of column {} lies on the axis; change --xlim or --xscale",
                    input.name, in_quotes(column));
    for (double& value : values) value = across.scale(value);
    std::ranges::sort(values);
    const bool limited = std::isfinite(across.least) || std::isfinite(across.most);
    const Index outliers = limited ? 0 : remove_outliers(values);
    const Histogram histogram(values, real(count));
    const Index bins = std::ssize(histogram.heights);
    const auto edge = [&](Index bin) { return across.scale.inverse(histogram.edge(bin)); };
    across.include(std::max(edge(0), across.least));
    across.include(std::min(edge(bins), across.most));
    across = across.padded(0.06);

    Legend legend{.keys = {{coordinates.mixture ? "data" : style.renamed({"data"})[0],
                            Marker{pale_grey, Symbol::square}}}};
    auto curves =
        coordinates.mixture ? curves_of(*coordinates.mixture, across, style) : std::vector<Curve>();
    const double tallest = std::ranges::max(histogram.heights);
    double top = tallest;
    for (const Curve& curve : curves) {
        top = std::max(top, std::ranges::max(curve.points, {}, &Point::y).y);
        legend.keys.push_back(curve.key);
    }
    Axis up = style.y.titled("density");
    up.include(up.allows(0) ? 0 : 0.5 / (real(count) * histogram.width));  // half a row
    up.include(1.05 * std::min(top, 3 * tallest));  // a narrow peak does not flatten all else
    up = up.padded(0);
    for (Curve& curve : curves) {
        if (&curve != &curves.back() && curve.key.name != "noise")  // tails would lie on each other
            std::erase_if(curve.points, [&](Point point) { return up.fraction(point.y) < 0.001; });
    }
    Strings hidden;
    if (outliers > 0) hidden.push_back(counted(outliers, "outlier"));
    if (beyond > 0)
        hidden.push_back(counted(static_cast<Index>(beyond), "row") + " beyond the axis");

    return style.fitted([&](Stretch stretch) {
        const Frame frame{stretch.box(260, 170), across, up};
        Drawing drawing;
        std::vector<Point> steps{frame.clamped(edge(0), 0)};
        for (Index bin = 0; bin < bins; ++bin) {
            for (const Index side : {bin, bin + 1})
                steps.push_back(frame.clamped(edge(side), histogram.heights[bin]));
        }
        steps.push_back(frame.clamped(edge(bins), 0));
        drawing.add(Patch{steps, pale_grey});
        drawing.add(Line{steps, {0x888888, 0.4}});
        for (const Curve& curve : curves)
            frame.draw_clipped(drawing, {curve.points, curve.key.pen.value()});
        frame.draw(drawing);
        if (!hidden.empty()) frame.draw_note(drawing, "not shown: " + join(hidden, ", "));
        if (!curves.empty() || !style.legend.empty()) legend.draw_beside(drawing, frame.box);
        return drawing;
    });
}

}  // namespace latent::plot
