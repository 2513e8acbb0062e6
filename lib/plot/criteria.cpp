#include "plot/kinds.hpp"
#include "plot/legend.hpp"

namespace latent::plot {
namespace {

struct Candidates {
    std::string model;
    std::vector<Point> points{};     ///< components and criterion
    std::vector<double> left_out{};  ///< the components at which the line is broken
};

Marker marker_for(std::size_t line) {
    return Marker::of_group(static_cast<Index>(line));
}

/// What lies above the frame is cut off.
void draw_lines(Drawing& drawing, const Frame& frame, const std::vector<Candidates>& lines,
                const std::optional<Point>& chosen) {
    const double top = frame.y.high;
    const auto cut = [&](Point point, Point other) {
        if (point.y <= top) return frame(point.x, point.y);
        return frame(std::lerp(point.x, other.x, (top - point.y) / (other.y - point.y)), top);
    };
    for (std::size_t i = lines.size(); i-- > 0;) {
        const auto& points = lines[i].points;
        for (std::size_t j = 1; j < points.size(); ++j) {
            const bool broken = std::ranges::any_of(lines[i].left_out, [&](double x) {
                return x > points[j - 1].x && x < points[j].x;
            });
            if (broken || std::min(points[j - 1].y, points[j].y) > top) continue;
            drawing.add(Line{{cut(points[j - 1], points[j]), cut(points[j], points[j - 1])},
                             {marker_for(i).colour, 0.9}});
        }
        for (const Point point : points) {
            if (point.y <= top) drawing.add(marker_for(i).at(frame(point.x, point.y), 2));
        }
    }
    if (chosen && chosen->y <= top)
        drawing.add(
            Line{ellipse(frame(chosen->x, chosen->y), {5.5, 0}, {0, 5.5}), {black, 0.9}, true});
    frame.draw(drawing);
}

/// The range of the best third, if the whole is so wide that they could not be told apart in it.
std::optional<Axis> close_range(const std::vector<Candidates>& lines, const Axis& whole) {
    std::vector<double> values;
    for (const Candidates& line : lines) {
        for (const Point point : line.points) values.push_back(point.y);
    }
    if (values.size() < 5) return {};
    std::ranges::sort(values);
    const Axis best{whole.title, false, values[0],
                    values[std::max<std::size_t>(values.size() / 3, 3)]};
    if (8 * (best.high - best.low) > whole.high - whole.low) return {};
    return best.padded(0.07);
}

Drawing draw_candidates(const Record& stage, const std::string& criterion, Progress& progress) {
    const Record table = stage.group("candidates");
    const auto models = table.array("covariance", {Record::any}).to_vector<std::string>();
    const Shape shape{std::ssize(models)};
    if (models.size() < 2)
        throw Error("its mixture was the only candidate; compare several, as with gmm-fit -k 1..9");
    const auto components = table.numbers("components", shape);
    const auto degenerate = table.numbers("degenerate", shape);
    const auto values = table.array(criterion, shape).to_vector<double>();

    Axis across{"number of components", true};
    Axis up{uppercase(criterion) + " (lower is better)"};
    std::vector<Candidates> lines;
    std::optional<Point> chosen;
    Index left_out = 0;
    for (std::size_t i = 0; i < models.size(); ++i) {
        const bool is_chosen = models[i] == stage.text("covariance") &&
                               components[i] == real(stage.integer("components"));
        across.include(components[i]);
        auto line = std::ranges::find(lines, models[i], &Candidates::model);
        if (line == lines.end()) line = lines.insert(line, {models[i]});
        if (!is_drawable(values[i]) || (degenerate[i] != 0 && !is_chosen)) {
            ++left_out;
            line->left_out.push_back(components[i]);
            continue;
        }

        line->points.push_back({components[i], values[i]});
        if (is_chosen) chosen = line->points.back();
        up.include(values[i]);
    }
    if (left_out > 0)
        progress.note(fmt::format("leaving out {} with a failed or degenerate fit",
                                  counted(left_out, "candidate")));

    std::erase_if(lines, [](const Candidates& line) { return line.points.empty(); });
    Legend legend{"covariance"};
    for (Candidates& line : lines) {
        std::ranges::sort(line.points, {}, &Point::x);
        const Marker marker = marker_for(legend.keys.size());
        legend.keys.push_back({line.model, marker, Pen{marker.colour, 0.9}});
    }
    const auto close = close_range(lines, up);
    Frame frame{{0, 0, close ? 170.0 : 260.0, 190}, across.padded(), up.padded(0.05)};
    Drawing drawing;
    draw_lines(drawing, frame, lines, chosen);
    frame.draw_note(drawing, fmt::format("ringed: the choice, {} with {}", stage.text("covariance"),
                                         counted(stage.integer("components"), "component")));
    if (close) {
        frame.y = *close;
        frame.box.left = frame.box.right + frame.left_margin() + 12;
        frame.box.right = frame.box.left + 170;
        draw_lines(drawing, frame, lines, chosen);
        frame.draw_note(drawing, "the best, enlarged");
    }
    legend.draw_beside(drawing, frame.box);
    return drawing;
}

}  // namespace

Drawing criteria(const store::Document& input, std::optional<gmm::Criterion> criterion,
                 Progress& progress) {
    if (input.stages.empty() || !input.stages.back().arrays.contains("candidates/covariance"))
        throw Error(
            "{} holds no candidates for a mixture; name the output of gmm-fit -k 1..9 or the like",
            input.name);
    const Record& stage = input.stages.back();
    return within(input.name, [&] {
        return draw_candidates(
            stage, criterion ? name_of(*criterion) : stage.text("settings/criterion"), progress);
    });
}

}  // namespace latent::plot
