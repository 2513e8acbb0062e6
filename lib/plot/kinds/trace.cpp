#include <cmath>
#include <set>

#include "density/reliability.hpp"
#include "plot/draw/colours.hpp"
#include "plot/draw/legend.hpp"
#include "plot/kinds/kinds.hpp"

namespace latent::plot {
namespace {

/// One traced term, in all the files that have it.
struct TracePanel {
    bool is_all_zero() const {
        return std::ranges::all_of(series, [](const auto& entry) {
            return std::ranges::all_of(entry.second, [](double value) { return value == 0; });
        });
    }
    /// EM's trace starts before its first iteration, and a network's after its first epoch.
    double first_step() const { return is_em ? 0 : 1; }

    std::string term;
    std::string step;  ///< "epoch", or the like
    bool is_em;
    std::map<Index, std::vector<double>> series{};  ///< by file
    std::map<Index, Index> kept{};  ///< by file: the epoch that was kept, unless that is the last
    std::map<Index, Strings> caveats{};  ///< by file, for each step; empty where there is none
};

using TracedTerm = chain::Description::Trace;

/// For each step of a part of the KL: "saturated", "biased" or nothing. A file that has no bound on
/// the bias is marked throughout.
Strings caveats_of(const TracedTerm& curve, std::span<const TracedTerm> all) {
    Strings caveats(curve.values.size());
    const Strings parts{"mutual_information", "total_correlation", "within_group_correlation",
                        "dimension_kl"};
    if (!position(parts, curve.term)) return caveats;
    const auto value_at = [&](std::string_view term, std::size_t step, double otherwise) {
        const auto found = std::ranges::find_if(all, [&](const TracedTerm& other) {
            return other.term == term && other.phase == curve.phase;
        });
        return found != all.end() && step < found->values.size() ? found->values[step] : otherwise;
    };
    for (std::size_t step = 0; step < caveats.size(); ++step) {
        if (curve.values[step] == 0) continue;  // a correlation among fewer than two variables
        const double bound = value_at("bias_bound", step, NAN);
        caveats[step] = value_at("saturated", step, 0) > 0 ? "saturated"
                        : std::isnan(bound)                ? "may be biased"
                        : bound > density::tolerated_bias  ? "biased"
                                                           : "";
    }
    return caveats;
}

/// The phases in their order, with the main one last; and in each the main terms first.
auto sort_key(const TracedTerm& curve) {
    const Strings leading{"reconstruction", "kl", "validation_loss"};
    return std::tuple(curve.phase.empty(), curve.phase, position(leading, curve.term).value_or(3));
}

void add_panels(std::vector<TracePanel>& panels, const store::Document& input, Index file) {
    std::map<std::string, int> fits;  // by the name of a step
    for (const Record& stage : input.stages) {
        auto curves = chain::describe_stage(stage).traces;
        if (curves.empty()) continue;
        std::ranges::stable_sort(curves, {}, sort_key);
        const std::string unit = curves[0].is_em ? "EM iteration" : "epoch";
        const int fit = ++fits[unit];
        for (const auto& curve : curves) {
            auto step = curve.phase.empty() ? unit : curve.phase + ' ' + unit;
            if (fit > 1) step += fmt::format(", fit {}", fit);
            auto panel = std::ranges::find_if(panels, [&](const TracePanel& other) {
                return other.term == curve.term && other.step == step;
            });
            if (panel == panels.end())
                panel = panels.insert(panel, {curve.term, step, curve.is_em});
            panel->series[file] = curve.values;
            panel->caveats[file] = caveats_of(curve, curves);
            if (curve.kept_epoch && *curve.kept_epoch < std::ssize(curve.values))
                panel->kept[file] = *curve.kept_epoch;
        }
    }
    if (fits.empty())
        throw Error(
            "it holds no trace of a fit; name the output of gmm-fit, vae-train or vade-cluster");
}

Frame frame_for(const TracePanel& panel, const Box& box, const Style& style) {
    Axis across = style.x.titled(panel.step, true);
    Axis up = style.y.titled(panel.is_em ? "nats" : "nats per row");
    for (const auto& [file, values] : panel.series) {
        for (double step = panel.first_step(); const double value : values) {
            if (across.allows(step)) up.include(value);
            across.include(step++);
        }
    }
    if (up.low > up.high && up.scale.kind == Transform::Kind::log)
        throw UsageError(
            "a log scale cannot show {}, which is not positive; use arcsinh, or choose with "
            "--terms",
            panel.term);
    // EM may start at the optimum, and then only rounding moves it.
    if (panel.is_em) up.include(up.high - 1);
    return {box, across.padded(), up.padded()};
}

Pen pen_for(Index file) {
    const Index round = file / distinct_colours;
    return {group_colour(file), 0.8, 1.5 * real(round)};
}

Pen kept_pen(Colour colour) {
    return {colour, 0.5, 2.5};
}

/// One file's line, which is dotted up to each step that has a caveat.
void draw_traced_line(Drawing& drawing, const Frame& frame, const TracePanel& panel, Index file) {
    const std::vector<double>& values = panel.series.at(file);
    std::vector<Point> points;
    bool reliable = true;
    const auto draw = [&] {
        const Pen pen = reliable ? pen_for(file) : unreliable_pen(group_colour(file));
        frame.draw_clipped(drawing, {points, pen});
    };
    for (Index step = 0; step < std::ssize(values); ++step) {
        if (!is_drawable(values[step])) continue;
        const bool next_reliable = panel.caveats.at(file)[step].empty();
        if (next_reliable != reliable && points.size() > 1) {
            draw();
            points.erase(points.begin(), points.end() - 1);
        }
        reliable = next_reliable;
        points.push_back({panel.first_step() + real(step), values[step]});
    }
    draw();
    if (!points.empty() && frame.contains(points.back()))
        drawing.add(Marker::of_group(file).at(frame(points.back().x, points.back().y), 2));
}

/// All the caveats of a panel, as text.
std::string subtitle_of(const TracePanel& panel) {
    std::set<std::string> distinct;
    for (const auto& [file, caveats] : panel.caveats)
        distinct.insert(caveats.begin(), caveats.end());
    distinct.erase("");
    return join(Strings(distinct.begin(), distinct.end()), ", ");
}

Drawing draw_traces(std::span<const TracePanel> panels, const Legend& legend, const Style& style,
                    Stretch stretch) {
    const Index columns = panels.size() == 4 ? 2 : std::min<Index>(std::ssize(panels), 3);
    const Box size = columns == 1 ? stretch.box(220, 150)
                                  : stretch.box(390 / real(columns) - 10, 290 / real(columns));
    std::vector<double> margins(columns);
    for (Index i = 0; i < std::ssize(panels); ++i)
        margins[i % columns] =
            std::max(margins[i % columns], frame_for(panels[i], size, style).left_margin());

    Drawing drawing;
    double left = 0;
    for (Index i = 0; i < std::ssize(panels); ++i) {
        left = i % columns == 0 ? 0 : left + size.width() + margins[i % columns] + 12;
        const Index line = i / columns;
        const double top = real(line) * (size.height() + 56);
        const Frame frame =
            frame_for(panels[i], {left, top, left + size.width(), top + size.height()}, style);
        for (const auto& [file, values] : panels[i].series)
            draw_traced_line(drawing, frame, panels[i], file);
        for (const auto& [file, epoch] : panels[i].kept) {
            if (!frame.contains({real(epoch), frame.y.low})) continue;
            const double x = frame(real(epoch), frame.y.low).x;
            drawing.add(
                Line{{{x, frame.box.top}, {x, frame.box.bottom}}, kept_pen(group_colour(file))});
        }
        frame.draw(drawing);
        const std::string subtitle = subtitle_of(panels[i]);
        if (!subtitle.empty())
            drawing.add(Label{subtitle, {frame.box.centre().x, top - 6}, Align::middle, 7});
        drawing.add(title_label(
            term_title(replace_all(panels[i].term, "reconstruction", "reconstruction loss")),
            {frame.box.centre().x, top - (subtitle.empty() ? 8 : 15)}, size.width()));
    }
    if (!legend.keys.empty()) legend.draw_below(drawing, columns);
    return drawing;
}

}  // namespace

Drawing trace(std::span<const store::Document> inputs, const Strings& chosen, const Style& style) {
    const Strings names = input_names(inputs, style);
    std::vector<TracePanel> all;
    Legend legend;
    for (Index file = 0; file < std::ssize(inputs); ++file) {
        within(inputs[file].name, [&] { add_panels(all, inputs[file], file); });
        if (inputs.size() > 1 || !style.legend.empty())
            legend.keys.push_back({names[file], Marker::of_group(file), pen_for(file)});
    }
    const Strings only_on_request{"reweighting", "bias_bound", "saturated"};
    Strings known;
    std::vector<TracePanel> panels;
    for (const TracePanel& panel : all) {
        if (!position(known, panel.term)) known.push_back(panel.term);
        if (chosen.empty() && !panel.is_all_zero() && !position(only_on_request, panel.term))
            panels.push_back(panel);
    }
    require_terms(chosen, known);
    for (const auto& term : chosen) {
        std::ranges::copy_if(all, std::back_inserter(panels),
                             [&](const TracePanel& panel) { return panel.term == term; });
    }
    if (panels.empty()) panels = all;

    if (std::ranges::any_of(panels, [](const TracePanel& panel) { return !panel.kept.empty(); }))
        legend.keys.push_back({"kept epoch", {}, kept_pen(black)});
    if (!std::ranges::all_of(panels, &std::string::empty, subtitle_of))
        legend.keys.push_back({"unreliable; use elbo-decompose", {}, unreliable_pen(black)});
    return style.fitted(
        [&](Stretch stretch) { return draw_traces(panels, legend, style, stretch); });
}

}  // namespace latent::plot
