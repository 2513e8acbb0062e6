#include "plot/colouring.hpp"
#include "plot/columns.hpp"
#include "plot/draw/colours.hpp"
#include "plot/draw/tags.hpp"
#include "plot/kinds/kinds.hpp"
#include "table/views.hpp"

namespace latent::plot {
namespace {

/// The axes widen by up to this fraction at each end, in order to show a whole ellipse.
constexpr double most_widening = 0.2;
/// Fewer dots hide too few others to need shading.
constexpr Index fewest_shaded_dots = 2000;
constexpr std::size_t most_panels = 64;

/// It holds the points, and those contours that reach only a little further.
Frame frame_around(const Plane& plane, const Style& style) {
    Frame frame{{}, style.x.titled(plane.titles[0]), style.y.titled(plane.titles[1])};
    const auto include = [&](Point point) {
        if (!frame.x.allows(point.x) || !frame.y.allows(point.y)) return;
        frame.x.include(point.x);
        frame.y.include(point.y);
    };
    std::ranges::for_each(plane.points, include);
    const Frame reach{{}, frame.x.padded(most_widening), frame.y.padded(most_widening)};
    for (const auto& contour : plane.contours) {
        if (std::ranges::all_of(contour, [&](Point point) { return reach.contains(point); }))
            std::ranges::for_each(contour, include);
    }
    return {{}, frame.x.padded(), frame.y.padded()};
}

/// The rows of each panel.
std::vector<Group> panels_of(const store::Document& input, const std::string& split_by) {
    if (split_by.empty()) return {{"", 0, first_indices(input.row_count())}};
    auto panels = groups_of(require_column(input, split_by, "--split-by"));
    if (panels.size() > most_panels)
        throw Error(
            "{}: column {} has {}, and --split-by makes up to {} panels; keep some with "
            "latent-select",
            input.name, in_quotes(split_by), counted(std::ssize(panels), "value"), most_panels);
    return panels;
}

/// All that a scatter plot shows, at any size.
class Scatter {
public:
    Scatter(Plane plane, Colouring colouring, std::vector<Group> panels, const Style& style)
        : plane_(std::move(plane)),
          colouring_(std::move(colouring)),
          panels_(std::move(panels)),
          axes_(frame_around(plane_, style)),
          panel_of_(plane_.points.size()),
          order_(colouring_.drawing_order()) {
        std::erase_if(order_, [&](Index row) { return !axes_.contains(plane_.points[row]); });
        for (Index panel = 0; panel < std::ssize(panels_); ++panel) {
            for (const Index row : panels_[panel].rows) panel_of_[row] = panel;
        }
        const std::string& by = colouring_.legend.title;
        const Frame unit{{0, 0, 1, 1}, axes_.x, axes_.y};
        if (holds_clusters(by) || lie_apart(tags_in(unit, Strings(colouring_.groups.size()), {})))
            tags_ = colouring_.make_tags();
    }

    Index shown() const { return std::ssize(order_); }

    Drawing draw(Stretch stretch) const {
        const Index count = std::ssize(panels_);
        const Index columns = count <= 3 ? count : std::lround(std::ceil(std::sqrt(real(count))));
        const std::vector<Frame> frames = panel_frames(columns, stretch);
        const Box size = frames[0].box;
        std::vector<std::vector<Dot>> dots(count);
        for (const Index row : order_)
            dots[panel_of_[row]].push_back(
                {place(frames[panel_of_[row]], row), colouring_.markers[row]});
        const double radius = dot_radius(shown(), size);
        Strings notes;
        if (!plane_.contours.empty()) notes.emplace_back("ellipses hold 95% of each component");
        if (shown() >= fewest_shaded_dots && !colouring_.bar) {
            shade_by_density(dots, radius, shading_strength());
            notes.emplace_back("darker is denser");
        }

        Drawing drawing;
        Index unnamed = 0;
        for (Index i = 0; i < count; ++i) {
            const Frame& frame = frames[i];
            draw_panel(drawing, frame, std::move(dots[i]), radius);
            unnamed += draw_tags(drawing, frame.box, tags_in(frame, tags_, i));
            i + columns >= count ? frame.draw_x_axis(drawing)
                                 : drawing.add(Line{frame.box.corners(), {}, true});
            if (i % columns == 0) frame.draw_y_axis(drawing);
            if (!panels_[i].name.empty())
                drawing.add(title_label(panels_[i].name, {frame.box.centre().x, frame.box.top - 7},
                                        size.right));
        }
        const Box all{0, 0, frames[columns - 1].box.right, frames.back().box.bottom};
        if (unnamed > 0 || !tags_explain_all()) colouring_.legend.draw_beside(drawing, all);
        if (colouring_.bar) colouring_.bar->draw_beside(drawing, all);
        const double top = panels_[0].name.empty() ? 0 : -13;  // above the panels' titles
        if (!notes.empty())
            Frame{{0, top, all.right, 0}, {}, {}}.draw_note(drawing, join(notes, "; "));
        return drawing;
    }

private:
    Point place(const Frame& frame, Index row) const {
        return frame(plane_.points[row].x, plane_.points[row].y);
    }

    /// Whether a legend would only repeat, at length, what is written on the groups.
    bool tags_explain_all() const {
        return tags_.size() > Colouring::many_groups &&
               std::ranges::equal(tags_, colouring_.legend.keys, {}, {}, &Legend::Key::name);
    }

    /// The first groups, with their dots in one panel or in all.
    std::vector<Tag> tags_in(const Frame& frame, const Strings& texts,
                             std::optional<Index> panel) const {
        std::vector<Tag> tags;
        for (std::size_t g = 0; g < texts.size(); ++g) {
            tags.push_back({texts[g]});
            for (const Index row : colouring_.groups[g].rows) {
                if (panel.value_or(panel_of_[row]) == panel_of_[row] &&
                    frame.contains(plane_.points[row]))
                    tags.back().dots.push_back(place(frame, row));
            }
        }
        return tags;
    }

    /// The panels in lines of `columns`, with room for their titles.
    std::vector<Frame> panel_frames(Index columns, Stretch stretch) const {
        constexpr Point gap{12, 20};
        const double for_tags = tags_.size() > Colouring::many_groups ? 1.35 : 1;
        const double for_panels = std::clamp(1.4 / real(columns), 0.4, 1.0);
        const Box size = stretch.box(250 * for_tags * for_panels, 230 * for_tags * for_panels);
        std::vector<Frame> frames(panels_.size(), axes_);
        for (Index i = 0; i < std::ssize(frames); ++i) {
            const Index line = i / columns;
            const Point at{real(i % columns) * (size.right + gap.x),
                           real(line) * (size.bottom + gap.y)};
            frames[i].box = {at.x, at.y, at.x + size.right, at.y + size.bottom};
        }
        return frames;
    }

    /// The more groups colours must tell apart, the less they may change.
    double shading_strength() const {
        if (colouring_.groups.empty()) return 0.7;
        return std::ssize(colouring_.groups) > distinct_colours ? 0.25 : 0.4;
    }

    /// The dots, over those of all panels in grey, and the ellipses.
    void draw_panel(Drawing& drawing, const Frame& frame, std::vector<Dot> dots,
                    double radius) const {
        std::vector<Dot> behind;
        for (Index i = 0; panels_.size() > 1 && i < shown(); ++i)
            behind.push_back({place(frame, order_[i]), {pale_grey}});
        dots.insert(dots.begin(), behind.begin(), behind.end());
        const bool many = dots.size() * panels_.size() > most_vector_dots;
        draw_dots(drawing, frame.box, dots, radius, many);
        const bool by_cluster = colouring_.legend.title == "cluster";
        for (Index k = 0; k < std::ssize(plane_.contours); ++k) {
            const Pen pen =
                by_cluster ? Pen{blend(group_colour(k), black, 0.2), 0.9} : Pen{0x333333, 0.5};
            for (const Line& line : frame.clip({plane_.contours[k], pen, true})) {
                if (many) drawing.add(Line{line.points, {white, 1.8 * pen.width}, line.closed});
                drawing.add(line);
            }
        }
    }

    Plane plane_;
    Colouring colouring_;
    std::vector<Group> panels_;
    Frame axes_;                   ///< without a box
    std::vector<Index> panel_of_;  ///< by row
    std::vector<Index> order_;     ///< the rows that are shown, from the bottom up
    Strings tags_;
};

}  // namespace

Drawing scatter(const store::Document& input, const LayoutOptions& layout, const std::string& by,
                const std::string& split_by, const Style& style, Progress& progress) {
    if (input.row_count() == 0) Coordinates::of(input);  // says what is missing
    const auto grouping = find_grouping(input, by);
    auto colouring = within(input.name, [&] { return Colouring(input, grouping, style); });
    auto panels = panels_of(input, split_by);
    Plane plane = plane_of(input, layout, progress);
    if (plane.layout &&
        (style.x.scale.kind == Transform::Kind::log || style.y.scale.kind == Transform::Kind::log))
        throw UsageError(
            "a log scale cannot apply to {}, which lies about 0; choose two columns with --columns",
            uppercase(name_of(*plane.layout)));

    const auto is_complete = [](Point point) {
        return is_drawable(point.x) && is_drawable(point.y);
    };
    for (auto& contour : plane.contours) {
        if (!std::ranges::all_of(contour, is_complete)) contour.clear();
    }
    const Index complete = std::ranges::count_if(plane.points, is_complete);
    if (complete == 0)
        throw Error("{}: every row has a missing value; choose other columns with --columns",
                    input.name);
    const std::string titles = listed(plane.titles);
    const Scatter picture(std::move(plane), std::move(colouring), std::move(panels), style);
    if (picture.shown() == 0)
        throw Error("{}: no row lies on the axes; change their limits or scales", input.name);
    const auto more = [](Index count, std::string_view reason) {
        return count > 0 ? fmt::format("; {} more {}", count, reason) : "";
    };
    progress.note(fmt::format("drawing {} of {}{}{}{}", counted(picture.shown(), "row"), titles,
                              grouping ? ", coloured by " + grouping->name : "",
                              more(input.row_count() - complete, "have missing values"),
                              more(complete - picture.shown(), "lie beyond the axes")));
    return style.fitted([&](Stretch stretch) { return picture.draw(stretch); });
}

}  // namespace latent::plot
