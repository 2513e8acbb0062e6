#include "plot/colours.hpp"
#include "plot/kinds.hpp"
#include "plot/legend.hpp"
#include "plot/term_title.hpp"

namespace latent::plot {
namespace {

/// One traced term, in all the files that have it.
struct TracePanel {
    bool is_all_zero() const {
        return std::ranges::all_of(series, [](const auto& entry) {
            return std::ranges::all_of(entry.second, [](double value) { return value == 0; });
        });
    }

    std::string term;
    std::string step;                               ///< "epoch", or the like
    std::map<Index, std::vector<double>> series{};  ///< by file
    std::map<Index, Index> kept{};  ///< by file: the epoch that was kept, unless that is the last
};

/// The main terms come first, and the phases in their order.
Strings traced_arrays(const Record& trace) {
    Strings keys;
    for (const auto& entry : trace.arrays) keys.push_back(entry.first);
    const Strings leading{"reconstruction", "kl", "validation_loss"};
    std::ranges::stable_sort(keys, {}, [&](const std::string& key) {
        const auto term = key.rfind('/') + 1;
        return std::tuple(term == 0, key.substr(0, term),
                          position(leading, key.substr(term)).value_or(3));
    });
    return keys;
}

void add_panels(std::vector<TracePanel>& panels, const store::Document& input, Index file) {
    std::map<std::string, int> uses;
    bool found = false;
    for (const Record& stage : input.stages) {
        const Record trace = stage.group("trace");
        const bool is_mixture = stage.text("kind") == "gmm";
        const int use = ++uses[is_mixture ? "gmm" : "network"];
        for (const auto& key : traced_arrays(trace)) {
            const auto start = key.rfind('/') + 1;
            const auto term = key.substr(start);
            auto step = replace_all(key.substr(0, start), "/", " ") +
                        (is_mixture ? "EM iteration" : "epoch");
            if (use > 1) step += fmt::format(", fit {}", use);
            auto panel = std::ranges::find_if(panels, [&](const TracePanel& other) {
                return other.term == term && other.step == step;
            });
            if (panel == panels.end()) panel = panels.insert(panel, {term, step});
            panel->series[file] = trace.array(key, {Record::any}).to_vector<double>();
            const auto kept = (start == 0 ? "" : "trace/" + key.substr(0, start)) + "kept_epoch";
            if (stage.values.contains(kept) &&
                stage.integer(kept) < std::ssize(panel->series[file]))
                panel->kept[file] = stage.integer(kept);
            found = true;
        }
    }
    if (!found)
        throw Error(
            "it holds no trace of a fit; name the output of gmm-fit, vae-train or vade-cluster");
}

/// EM's trace starts before its first iteration, and a network's after its first epoch.
double first_step(const TracePanel& panel) {
    return panel.step.starts_with("EM") ? 0 : 1;
}

Frame frame_for(const TracePanel& panel, const Box& box) {
    Axis across{panel.step, true};
    Axis up{first_step(panel) == 0 ? "nats" : "nats per row"};
    for (const auto& [file, values] : panel.series) {
        across.include(first_step(panel));
        across.include(first_step(panel) + real(std::ssize(values) - 1));
        for (const double value : values) up.include(value);
    }
    // EM may start at the top, and then only rounding moves it.
    if (first_step(panel) == 0) up.include(up.high - 1);
    return {box, across.padded(), up.padded()};
}

Pen pen_for(Index file) {
    const Index round = file / distinct_colours;
    return {group_colour(file), 0.8, 1.5 * real(round)};
}

Pen kept_pen(Colour colour) {
    return {colour, 0.5, 2.5};
}

}  // namespace

Drawing trace(std::span<const store::Document> inputs, const Strings& chosen) {
    std::vector<TracePanel> all;
    Legend legend;
    for (Index file = 0; file < std::ssize(inputs); ++file) {
        within(inputs[file].name, [&] { add_panels(all, inputs[file], file); });
        if (inputs.size() > 1)
            legend.keys.push_back({inputs[file].name, Marker::of_group(file), pen_for(file)});
    }
    Strings known;
    std::vector<TracePanel> panels;
    for (const TracePanel& panel : all) {
        if (!position(known, panel.term)) known.push_back(panel.term);
        if (chosen.empty() && !panel.is_all_zero() && panel.term != "reweighting")
            panels.push_back(panel);
    }
    for (const auto& term : chosen) {
        if (!position(known, term))
            throw Error("there is no trace of {}; --terms can be {}", in_quotes(term),
                        join(known, ", "));
        std::ranges::copy_if(all, std::back_inserter(panels),
                             [&](const TracePanel& panel) { return panel.term == term; });
    }
    if (panels.empty()) panels = all;

    const Index columns = panels.size() == 4 ? 2 : std::min<Index>(std::ssize(panels), 3);
    const Box size = columns == 1 ? Box{0, 0, 220, 150}
                                  : Box{0, 0, 390 / real(columns) - 10, 290 / real(columns)};
    std::vector<double> margins(columns);
    for (Index i = 0; i < std::ssize(panels); ++i)
        margins[i % columns] =
            std::max(margins[i % columns], frame_for(panels[i], size).left_margin());

    Drawing drawing;
    double left = 0;
    for (Index i = 0; i < std::ssize(panels); ++i) {
        left = i % columns == 0 ? 0 : left + size.width() + margins[i % columns] + 12;
        const Index line = i / columns;
        const double top = real(line) * (size.height() + 52);
        const Frame frame =
            frame_for(panels[i], {left, top, left + size.width(), top + size.height()});
        for (const auto& [file, values] : panels[i].series) {
            std::vector<Point> points;
            for (Index step = 0; step < std::ssize(values); ++step) {
                if (is_drawable(values[step]))
                    points.push_back(frame(first_step(panels[i]) + real(step), values[step]));
            }
            drawing.add(Line{points, pen_for(file)});
            if (!points.empty()) drawing.add(Marker::of_group(file).at(points.back(), 2));
        }
        for (const auto& [file, epoch] : panels[i].kept) {
            const double x = frame(real(epoch), frame.y.low).x;
            drawing.add(
                Line{{{x, frame.box.top}, {x, frame.box.bottom}}, kept_pen(group_colour(file))});
        }
        frame.draw(drawing);
        drawing.add(
            Label{term_title(replace_all(panels[i].term, "reconstruction", "reconstruction loss")),
                  {frame.box.centre().x, top - 8},
                  Align::middle,
                  title_type,
                  size.width()});
    }
    if (std::ranges::any_of(panels, [](const TracePanel& panel) { return !panel.kept.empty(); }))
        legend.keys.push_back({"kept epoch", {}, kept_pen(black)});
    if (!legend.keys.empty()) legend.draw_below(drawing, columns);
    return drawing;
}

}  // namespace latent::plot
