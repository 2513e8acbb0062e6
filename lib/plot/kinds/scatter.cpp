#include "plot/columns.hpp"
#include "plot/draw/colours.hpp"
#include "plot/draw/legend.hpp"
#include "plot/groups.hpp"
#include "plot/kinds/kinds.hpp"
#include "plot/projection.hpp"

namespace latent::plot {
namespace {

/// A tag would hide much of a group that is smaller than this on average, or than this by itself.
constexpr std::size_t least_mean_size_for_tags = 25;
constexpr std::size_t least_size_for_tag = 5;
/// The colour scale leaves out this much at each end, so that outliers do not use it up.
constexpr double colour_tail = 0.01;
/// The axes widen by up to this fraction at each end, in order to show a whole ellipse.
constexpr double most_widening = 0.2;

double quantile(std::vector<double>& values, double fraction) {
    const auto at = values.begin() + std::lround(fraction * real(std::ssize(values) - 1));
    std::ranges::nth_element(values, at);
    return *at;
}

bool is_finite_point(Point point) {
    return is_drawable(point.x) && is_drawable(point.y);
}

/// A marker for each row, and the legend or colour bar.
struct Colouring {
    Colouring(const store::Document& input, const std::optional<Annotation>& by, Index rows)
        : markers(rows, Marker::of_group(0)), group_sizes(rows, 1) {
        if (by) input.rows.find(by->name) && is_categorical(*by) ? by_group(*by) : by_value(*by);
    }

    void by_group(const Annotation& by) {
        groups = groups_of(by);
        legend.title = by.name;
        const auto is_coloured = [](const Group& group) { return group.style >= 0; };
        const bool repeats = std::ranges::count_if(groups, is_coloured) > distinct_colours;
        const bool large = markers.size() >= least_mean_size_for_tags * groups.size();
        const bool short_names = std::ranges::all_of(
            groups, [](const Group& group) { return group.style < 0 || group.name.size() <= 3; });
        for (const Group& group : groups) {
            const Marker marker = Marker::of_group(group.style);
            for (const Index row : group.rows) {
                markers[row] = marker;
                group_sizes[row] = real(std::ssize(group.rows));
            }
            const bool tagged =
                repeats && large && group.style >= 0 && std::ssize(tags) < Legend::most_keys;
            if (tagged) tags.push_back(short_names ? group.name : std::to_string(tags.size() + 1));
            legend.keys.push_back(
                {tagged && !short_names ? tags.back() + ": " + group.name : group.name, marker});
        }
    }

    void by_value(const Annotation& by) {
        const auto values = by.values->all().to_vector<double>();
        auto known = values;
        std::erase_if(known, std::not_fn(is_drawable));
        if (known.empty()) throw Error("column {} has no value to colour by", in_quotes(by.name));
        Axis axis{by.name, false, quantile(known, colour_tail), quantile(known, 1 - colour_tail)};
        const auto [least, most] = std::ranges::minmax(known);
        if (axis.low == axis.high) axis = {by.name, false, least, most};
        axis = axis.padded(0);
        bar = {axis, viridis, axis.low > least, axis.high < most};
        std::ranges::transform(values, markers.begin(), [&](double value) {
            return std::isnan(value) ? Marker::of_group(-1) : Marker{viridis(axis.fraction(value))};
        });
    }

    std::vector<Marker> markers;
    std::vector<double> group_sizes;  ///< for each row
    std::vector<Group> groups;
    /// To be written on the first groups, where colours alone cannot tell them apart.
    Strings tags;
    Legend legend;
    std::optional<ColourBar> bar;
};

/// From the bottom up. A row lies at a random depth up to the size of its group, so that near the
/// top all groups have equally many.
std::vector<Dot> in_drawing_order(const std::vector<Point>& points, const Colouring& colouring,
                                  const Frame& frame) {
    Random random(0, "layers");
    std::vector<std::pair<double, Index>> heights;
    for (Index row = 0; row < std::ssize(points); ++row) {
        if (is_finite_point(points[row]))
            heights.emplace_back(-random.uniform() * colouring.group_sizes[row], row);
    }
    std::ranges::sort(heights);
    std::vector<Dot> dots;
    dots.reserve(heights.size());
    for (const auto& [height, row] : heights)
        dots.push_back({frame(points[row].x, points[row].y), colouring.markers[row]});
    return dots;
}

std::optional<Box> free_box(Point near, double half_width, const std::vector<Box>& taken) {
    for (const double down : {0, -4, 4, -8, 8}) {
        for (const double across : {0, -5, 5}) {
            const Point at{near.x + across, near.y + down};
            const Box box{at.x - half_width, at.y - 3.6, at.x + half_width, at.y + 3.6};
            const auto touches = [&](const Box& other) {
                return box.left < other.right && other.left < box.right && box.top < other.bottom &&
                       other.top < box.bottom;
            };
            if (std::ranges::none_of(taken, touches)) return box;
        }
    }
    return {};
}

/// Each at its group's median, or as near to it as the earlier ones allow.
void draw_tags(Drawing& drawing, const std::vector<Point>& points, const Colouring& colouring,
               const Frame& frame) {
    std::vector<Box> taken;
    for (std::size_t g = 0; g < colouring.tags.size(); ++g) {
        std::vector<double> across;
        std::vector<double> up;
        for (const Point point : take(points, colouring.groups[g].rows)) {
            if (!is_finite_point(point)) continue;
            across.push_back(point.x);
            up.push_back(point.y);
        }
        if (across.size() < least_size_for_tag) continue;
        Label tag{colouring.tags[g], {}, Align::middle, 6.5};
        const Point median = frame(quantile(across, 0.5), quantile(up, 0.5));
        const auto place = free_box(median, tag.width() / 2 + 1, taken);
        if (!place) continue;
        const Box box = taken.emplace_back(*place);
        tag.at = box.centre();
        drawing.add(Patch{box.corners(), white});
        drawing.add(Line{box.corners(), {group_colour(colouring.groups[g].style)}, true});
        drawing.add(tag);
    }
}

/// It holds the points, and those contours that reach only a little further.
Frame frame_for(const Strings& titles, const std::vector<Point>& points,
                const std::vector<std::vector<Point>>& contours) {
    Frame frame{{0, 0, 250, 230}, {titles[0]}, {titles[1]}};
    const auto include = [&](Point point) {
        if (!is_finite_point(point)) return;
        frame.x.include(point.x);
        frame.y.include(point.y);
    };
    std::ranges::for_each(points, include);
    const Frame reach{frame.box, frame.x.padded(most_widening), frame.y.padded(most_widening)};
    for (const auto& contour : contours) {
        if (std::ranges::all_of(contour, [&](Point point) { return reach.contains(point); }))
            std::ranges::for_each(contour, include);
    }
    return {frame.box, frame.x.padded(), frame.y.padded()};
}

}  // namespace

Drawing scatter(const store::Document& input, const Strings& columns, const std::string& by,
                Progress& progress) {
    const Coordinates coordinates =
        columns.empty() ? Coordinates::of(input) : Coordinates::of(input, columns);
    if (coordinates.table.schema.width() < 2)
        throw Error("{} has only one column; draw it with latent-plot density", input.name);
    const auto grouping = find_grouping(input, by);
    const auto colouring = within(
        input.name, [&] { return Colouring(input, grouping, coordinates.table.values->rows()); });
    const auto project = within(input.name, [&] { return Projection(coordinates.table); });

    std::vector<Point> points;
    for_each_block(*coordinates.table.values, [&](Index /*first*/, const Array& block) {
        const Matrix<double> rows = block.to_matrix();
        for (Index i = 0; i < rows.rows(); ++i) points.push_back(project(rows.row(i)));
    });
    std::vector<std::vector<Point>> contours;
    for (Index k = 0; coordinates.mixture && k < coordinates.mixture->components(); ++k)
        contours.push_back(project.contour(*coordinates.mixture, k));

    const Frame frame = frame_for(project.titles, points, contours);
    const auto dots = in_drawing_order(points, colouring, frame);
    if (dots.empty())
        throw Error("{}: every row has a missing value; choose other columns with --columns",
                    input.name);
    progress.note(fmt::format(
        "drawing {} of {}{}{}", counted(std::ssize(dots), "row"),
        listed(coordinates.table.schema.columns), grouping ? ", coloured by " + grouping->name : "",
        dots.size() < points.size()
            ? fmt::format("; {} more have missing values", points.size() - dots.size())
            : ""));

    Drawing drawing;
    draw_dots(drawing, frame.box, dots);
    const bool by_cluster = grouping && grouping->name == "cluster";
    for (Index k = 0; k < std::ssize(contours); ++k) {
        if (!std::ranges::all_of(contours[k], is_finite_point)) continue;
        const Pen pen =
            by_cluster ? Pen{blend(group_colour(k), black, 0.2), 0.9} : Pen{0x333333, 0.5};
        for (const Line& line : frame.clip({contours[k], pen, true})) {
            if (dots.size() > most_vector_dots)
                drawing.add(Line{line.points, {white, 1.8 * pen.width}, line.closed});
            drawing.add(line);
        }
    }
    draw_tags(drawing, points, colouring, frame);
    frame.draw(drawing);
    colouring.legend.draw_beside(drawing, frame.box);
    if (colouring.bar) colouring.bar->draw_beside(drawing, frame.box);
    if (!contours.empty()) frame.draw_note(drawing, "ellipses hold 95% of each component");
    return drawing;
}

}  // namespace latent::plot
