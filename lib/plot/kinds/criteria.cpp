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
            frame.draw_clipped(drawing, {{points[j - 1], points[j]}, criterion_pen(i)});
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

struct DrawnCandidate {
    std::string model;
    Point point;
};

constexpr std::size_t most_listed = 10;

/// Whether it lies over twice as far from the best as the best third and the listed ones reach.
/// It would squeeze those into a corner. `all` ascend.
bool is_far_worse(const DrawnCandidate& candidate, std::span<const DrawnCandidate> all) {
    const double reference =
        all[std::min(std::max(all.size() / 3, most_listed), all.size()) - 1].point.y;
    return candidate.point.y - reference > reference - all[0].point.y;
}

/// The best candidates in a list, each with its distance from the choice. `ranked` ascends.
void draw_best(Drawing& drawing, const Box& box, std::span<const DrawnCandidate> ranked,
               const Legend& legend, const Strings& models, double chosen,
               const std::string& title) {
    Axis across{title, false, 0, 0};
    for (const DrawnCandidate& one : ranked) across.include(one.point.y - chosen);
    const Frame frame{box, across.padded(0.1), {"", false, real(std::ssize(ranked)), 0}};
    drawing.add(Line{{frame(0, 0), frame(0, frame.y.low)}, {grey, 0.5}});
    for (Index i = 0; i < std::ssize(ranked); ++i) {
        const Legend::Key& key = legend.keys[position(models, ranked[i].model).value()];
        const double difference = ranked[i].point.y - chosen;
        const Point at = frame(difference, real(i) + 0.5);
        drawing.add(Line{{frame(0, real(i) + 0.5), at}, key.pen.value()});
        drawing.add(key.marker.value().at(at, 2.5));
        drawing.add(Label{fmt::format("{}, {}", key.name, ranked[i].point.x),
                          {box.left - 4, at.y},
                          Align::end,
                          small_font,
                          60});
        drawing.add(Label{(difference > 0 ? "+" : "") + format_number(difference, 1),
                          {box.right + 4, at.y},
                          Align::start,
                          7});
    }
    frame.draw_x_axis(drawing);
    frame.draw_note(drawing, "the best candidates");
}

}  // namespace

Drawing criteria(const store::Document& input, std::optional<gmm::Criterion> criterion,
                 const Style& style, Progress& progress) {
    const auto stage = within(input.name, [&] {
        return input.stages.empty() ? chain::Description()
                                    : chain::describe_stage(input.stages.back());
    });
    if (stage.candidates.size() < 2)
        throw Error(
            "{} holds no candidates to compare; name the output of gmm-fit -k 1..9 or the like",
            input.name);
    const std::string name = criterion ? name_of(*criterion) : stage.criterion;

    Axis across = style.x.titled("number of components", true);
    std::vector<CriterionLine> lines;
    std::optional<Point> chosen;
    std::string choice;
    std::vector<DrawnCandidate> ranked;  // all that are drawn
    for (const auto& candidate : stage.candidates) {
        const double value = candidate.criteria.at(name);
        const bool drawn = is_drawable(value) && (!candidate.degenerate || candidate.chosen);
        const Point point{real(candidate.components), drawn ? value : NAN};
        auto line = std::ranges::find(lines, candidate.covariance, &CriterionLine::model);
        if (line == lines.end()) line = lines.insert(line, {candidate.covariance});
        line->points.push_back(point);
        across.include(point.x);
        if (drawn) ranked.push_back({line->model, point});
        if (!drawn || !candidate.chosen) continue;
        chosen = point;
        choice = fmt::format("{} with {}", line->model, counted(candidate.components, "component"));
    }
    if (const Index left_out = std::ssize(stage.candidates) - std::ssize(ranked); left_out > 0)
        progress.note(fmt::format("leaving out {} with a failed or degenerate fit",
                                  counted(left_out, "candidate")));

    std::erase_if(lines, [](const CriterionLine& line) {
        return std::ranges::none_of(line.points, is_drawable, &Point::y);
    });
    Strings models;
    for (CriterionLine& line : lines) {
        std::ranges::sort(line.points, {}, &Point::x);
        models.push_back(line.model);
    }
    Legend legend{"covariance"};
    for (Index i = 0; const auto& model : style.renamed(models)) {
        legend.keys.push_back({model, Marker::of_group(i), criterion_pen(i)});
        ++i;
    }

    std::ranges::stable_sort(ranked, {}, [](const DrawnCandidate& one) { return one.point.y; });
    Axis up = style.y.titled(uppercase(name) + " (lower is better)");
    for (const DrawnCandidate& one : ranked) {
        if (std::isfinite(up.most) || !is_far_worse(one, ranked)) up.include(one.point.y);
    }
    if (chosen) up.include(chosen->y);
    up = up.padded(0.05);
    const Index above = std::ranges::count_if(
        ranked, [&](const DrawnCandidate& one) { return one.point.y > up.high; });
    Strings notes;
    if (chosen) notes.push_back("ringed: the choice, " + choice);
    if (above > 0) notes.push_back(fmt::format("{} off the top", above));
    ranked.resize(std::min(ranked.size(), most_listed));

    return style.fitted([&](Stretch stretch) {
        const Frame frame{stretch.box(230, 190), across.padded(), up};
        Drawing drawing;
        draw_lines(drawing, frame, lines, chosen);
        frame.draw_note(drawing, join(notes, "; "));
        legend.draw_beside(drawing, frame.box);
        if (!chosen) return drawing;
        const double left = drawing.page().right + 56;
        const double height = frame.box.bottom * real(std::ssize(ranked)) / most_listed;
        draw_best(drawing,
                  {left, 0, left + stretch.box(100, 0).right,
                   std::max(height, 14 * real(std::ssize(ranked)))},
                  ranked, legend, models, chosen->y, "Δ" + uppercase(name) + " from the choice");
        return drawing;
    });
}

}  // namespace latent::plot
