#include "plot/draw/colours.hpp"
#include "plot/draw/legend.hpp"
#include "plot/kinds/kinds.hpp"

namespace latent::plot {
namespace {

/// The candidates of one covariance model: criterion by components, NaN for one that is left out.
struct CriterionLine {
    std::string model;
    std::vector<Point> points{};
};

Pen criterion_pen(Index line) {
    return {group_colour(line), 0.9};
}

void draw_lines(Drawing& drawing, const Frame& frame, const std::vector<CriterionLine>& lines,
                const std::optional<Point>& chosen) {
    for (Index i = std::ssize(lines) - 1; i >= 0; --i) {
        const auto& points = lines[i].points;
        for (std::size_t j = 1; j < points.size(); ++j) {
            if (std::isnan(points[j - 1].y) || std::isnan(points[j].y)) continue;
            for (const Line& part : frame.clip({{points[j - 1], points[j]}, criterion_pen(i)}))
                drawing.add(part);
        }
        for (const Point point : points) {
            if (frame.contains(point))
                drawing.add(Marker::of_group(i).at(frame(point.x, point.y), 2));
        }
    }
    if (chosen && frame.contains(*chosen))
        drawing.add(
            Line{ellipse(frame(chosen->x, chosen->y), {5.5, 0}, {0, 5.5}), {black, 0.9}, true});
    frame.draw(drawing);
}

/// The range of the best third, if that is at most an eighth of the whole range.
std::optional<Axis> zoomed_range(std::vector<double> values, const Axis& whole) {
    if (values.size() < 5) return {};
    std::ranges::sort(values);
    const Axis best{whole.title, false, values[0],
                    values[std::max<std::size_t>(values.size() / 3, 3)]};
    if (8 * (best.high - best.low) > whole.high - whole.low) return {};
    return best.padded(0.07);
}

}  // namespace

Drawing criteria(const store::Document& input, std::optional<gmm::Criterion> criterion,
                 Progress& progress) {
    const auto stage = within(input.name, [&] {
        return input.stages.empty() ? chain::Description()
                                    : chain::describe_stage(input.stages.back());
    });
    if (stage.candidates.size() < 2)
        throw Error(
            "{} holds no candidates to compare; name the output of gmm-fit -k 1..9 or the like",
            input.name);
    const std::string name = criterion ? name_of(*criterion) : stage.criterion;

    Axis across{"number of components", true};
    Axis up{uppercase(name) + " (lower is better)"};
    std::vector<CriterionLine> lines;
    std::optional<Point> chosen;
    std::string choice;
    std::vector<double> values;  // that are drawn
    for (const auto& candidate : stage.candidates) {
        const double value = candidate.criteria.at(name);
        const bool drawn = is_drawable(value) && (!candidate.degenerate || candidate.chosen);
        const Point point{real(candidate.components), drawn ? value : NAN};
        auto line = std::ranges::find(lines, candidate.covariance, &CriterionLine::model);
        if (line == lines.end()) line = lines.insert(line, {candidate.covariance});
        line->points.push_back(point);
        across.include(point.x);
        up.include(point.y);
        if (drawn) values.push_back(value);
        if (!drawn || !candidate.chosen) continue;
        chosen = point;
        choice = fmt::format("{} with {}", line->model, counted(candidate.components, "component"));
    }
    if (const Index left_out = std::ssize(stage.candidates) - std::ssize(values); left_out > 0)
        progress.note(fmt::format("leaving out {} with a failed or degenerate fit",
                                  counted(left_out, "candidate")));

    std::erase_if(lines, [](const CriterionLine& line) {
        return std::ranges::none_of(line.points, is_drawable, &Point::y);
    });
    Legend legend{"covariance"};
    for (Index i = 0; i < std::ssize(lines); ++i) {
        std::ranges::sort(lines[i].points, {}, &Point::x);
        legend.keys.push_back({lines[i].model, Marker::of_group(i), criterion_pen(i)});
    }
    const auto zoomed = zoomed_range(values, up);
    Frame frame{{0, 0, zoomed ? 170.0 : 260.0, 190}, across.padded(), up.padded(0.05)};
    Drawing drawing;
    draw_lines(drawing, frame, lines, chosen);
    if (chosen) frame.draw_note(drawing, "ringed: the choice, " + choice);
    if (zoomed) {
        frame.y = *zoomed;
        frame.box.left = frame.box.right + frame.left_margin() + 12;
        frame.box.right = frame.box.left + 170;
        draw_lines(drawing, frame, lines, chosen);
        frame.draw_note(drawing, "the best, enlarged");
    }
    legend.draw_beside(drawing, frame.box);
    return drawing;
}

}  // namespace latent::plot
