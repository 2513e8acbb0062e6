#include "plot/colours.hpp"
#include "plot/groups.hpp"
#include "plot/kinds.hpp"
#include "plot/legend.hpp"
#include "plot/projection.hpp"
#include "plot/subject.hpp"

namespace latent::plot {
namespace {

double quantile(std::vector<double>& values, double share) {
    const auto at = values.begin() + std::lround(share * real(std::ssize(values) - 1));
    std::ranges::nth_element(values, at);
    return *at;
}

bool can_place(Point point) {
    return is_drawable(point.x) && is_drawable(point.y);
}

/// A marker for each row, and what explains them.
struct Colouring {
    Colouring(const store::Document& input, const std::optional<Annotation>& by, Index rows)
        : markers(rows, Marker::of_group(0)), crowds(rows, 1) {
        if (by) input.rows.find(by->name) && is_categorical(*by) ? by_group(*by) : by_value(*by);
    }

    void by_group(const Annotation& by) {
        groups = groups_of(by);
        legend.title = by.name;
        const bool repeats = std::ranges::count_if(groups, [](const Group& group) {
                                 return group.style >= 0;
                             }) > distinct_colours;
        const bool crowded = markers.size() >= 25 * groups.size();  // else tags would hide much
        const bool brief = std::ranges::all_of(
            groups, [](const Group& group) { return group.style < 0 || group.name.size() <= 3; });
        for (const Group& group : groups) {
            const Marker marker = Marker::of_group(group.style);
            for (const Index row : group.rows) {
                markers[row] = marker;
                crowds[row] = real(std::ssize(group.rows));
            }
            const bool tagged =
                repeats && crowded && group.style >= 0 && std::ssize(tags) < Legend::most_keys;
            if (tagged) tags.push_back(brief ? group.name : std::to_string(tags.size() + 1));
            legend.keys.push_back(
                {tagged && !brief ? tags.back() + ": " + group.name : group.name, marker});
        }
    }

    void by_value(const Annotation& by) {
        const auto values = by.values->all().to_vector<double>();
        auto known = values;
        std::erase_if(known, std::not_fn(is_drawable));
        if (known.empty()) throw Error("column {} has no value to colour by", in_quotes(by.name));
        Axis axis{by.name, false, quantile(known, 0.01), quantile(known, 0.99)};
        const auto [least, most] = std::ranges::minmax(known);
        if (axis.low == axis.high) axis = {by.name, false, least, most};
        axis = axis.padded(0);
        bar = {axis, scale_colour, axis.low > least, axis.high < most};
        std::ranges::transform(values, markers.begin(), [&](double value) {
            return std::isnan(value) ? Marker::of_group(-1)
                                     : Marker{scale_colour(axis.share(value))};
        });
    }

    std::vector<Marker> markers;
    std::vector<double> crowds;  ///< the size of each row's group
    std::vector<Group> groups;
    /// To be written on the first groups, where colours alone cannot tell them apart.
    Strings tags;
    Legend legend;
    std::optional<ColourBar> bar;
};

/// From the bottom up. A row lies at a random depth up to the size of its group, so that near the
/// top all groups have equally many.
std::vector<Dot> layered(const std::vector<Point>& points, const Colouring& colouring,
                         const Frame& frame) {
    Random random(0, "layers");
    std::vector<std::pair<double, Index>> heights;
    for (Index row = 0; row < std::ssize(points); ++row) {
        if (can_place(points[row]))
            heights.emplace_back(-random.uniform() * colouring.crowds[row], row);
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
            if (!can_place(point)) continue;
            across.push_back(point.x);
            up.push_back(point.y);
        }
        if (across.size() < 5) continue;  // it would hide the group
        Label tag{colouring.tags[g], {}, Align::middle, 6.5};
        const Point median = frame(quantile(across, 0.5), quantile(up, 0.5));
        const auto room = free_box(median, tag.width() / 2 + 1, taken);
        if (!room) continue;
        const Box box = taken.emplace_back(*room);
        tag.at = box.centre();
        drawing.add(Patch{box.corners(), white});
        drawing.add(Line{box.corners(), {group_colour(colouring.groups[g].style)}, true});
        drawing.add(tag);
    }
}

bool shows(const Frame& frame, Point point) {
    return point.x >= frame.x.low && point.x <= frame.x.high && point.y >= frame.y.low &&
           point.y <= frame.y.high;
}

/// It holds the points, and those contours that reach only a little further.
Frame frame_for(const Strings& titles, const std::vector<Point>& points,
                const std::vector<std::vector<Point>>& contours) {
    Frame frame{{0, 0, 250, 230}, {titles[0]}, {titles[1]}};
    const auto include = [&](Point point) {
        if (!can_place(point)) return;
        frame.x.include(point.x);
        frame.y.include(point.y);
    };
    std::ranges::for_each(points, include);
    const Frame reach{frame.box, frame.x.padded(0.2), frame.y.padded(0.2)};
    for (const auto& contour : contours) {
        if (std::ranges::all_of(contour, [&](Point point) { return shows(reach, point); }))
            std::ranges::for_each(contour, include);
    }
    return {frame.box, frame.x.padded(), frame.y.padded()};
}

/// The parts of a closed curve that the frame shows, on the page.
std::vector<Line> clipped(const std::vector<Point>& curve, const Frame& frame) {
    std::vector<Line> lines;
    bool joined = false;
    Point from = curve.back();
    for (const Point to : curve) {
        double enter = 0;  // shares of the way between the two
        double leave = 1;
        const auto narrow = [&](double start, double end, const Axis& axis) {
            const double low = (axis.low - start) / (end - start);  // infinite if they are level
            const double high = (axis.high - start) / (end - start);
            enter = std::max(enter, std::min(low, high));
            leave = std::min(leave, std::max(low, high));
        };
        narrow(from.x, to.x, frame.x);
        narrow(from.y, to.y, frame.y);
        const auto at = [&](double share) {
            return frame(std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share));
        };
        if (enter < leave) {
            if (!joined) lines.push_back({{at(enter)}});
            lines.back().points.push_back(at(leave));
        }
        joined = enter < leave && leave == 1;
        from = to;
    }
    if (lines.size() == 1 && lines[0].points.size() > curve.size() && joined) {
        lines[0].points.pop_back();
        lines[0].closed = true;
    }
    return lines;
}

}  // namespace

Drawing scatter(const store::Document& input, const Strings& columns, const std::string& by,
                Progress& progress) {
    const Space space = columns.empty() ? Space::of(input) : Space::of(input, columns);
    if (space.table.schema.width() < 2)
        throw Error("{} has only one column; draw it with latent-plot density", input.name);
    const auto grouping = find_grouping(input, by);
    const auto colouring =
        within(input.name, [&] { return Colouring(input, grouping, space.table.values->rows()); });
    const auto project = within(input.name, [&] { return Projection(space.table); });

    std::vector<Point> points;
    for_each_block(*space.table.values, [&](Index /*first*/, const Array& block) {
        const Matrix<double> rows = block.to_matrix();
        for (Index i = 0; i < rows.rows(); ++i) points.push_back(project(rows.row(i)));
    });
    std::vector<std::vector<Point>> contours;
    for (Index k = 0; space.mixture && k < space.mixture->components(); ++k)
        contours.push_back(project.contour(*space.mixture, k));

    const Frame frame = frame_for(project.titles, points, contours);
    const auto dots = layered(points, colouring, frame);
    if (dots.empty())
        throw Error("{}: every row has a gap; choose other columns with --columns", input.name);
    progress.note(fmt::format("drawing {} of {}{}{}", counted(std::ssize(dots), "row"),
                              listed(space.table.schema.columns),
                              grouping ? ", coloured by " + grouping->name : "",
                              dots.size() < points.size()
                                  ? fmt::format("; {} more have gaps", points.size() - dots.size())
                                  : ""));

    Drawing drawing;
    draw_dots(drawing, frame.box, dots);
    const bool by_cluster = grouping && grouping->name == "cluster";

    for (Index k = 0; k < std::ssize(contours); ++k) {
        if (!std::ranges::all_of(contours[k], can_place)) continue;
        const Pen pen =
            by_cluster ? Pen{blend(group_colour(k), black, 0.2), 0.9} : Pen{0x333333, 0.5};
        for (const Line& line : clipped(contours[k], frame)) {
            if (dots.size() > 5000)
                drawing.add(Line{line.points, {white, 1.8 * pen.width}, line.closed});
            drawing.add(Line{line.points, pen, line.closed});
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
