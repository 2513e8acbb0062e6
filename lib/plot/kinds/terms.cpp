#include "base/estimate.hpp"
#include "plot/draw/colours.hpp"
#include "plot/draw/legend.hpp"
#include "plot/kinds/kinds.hpp"

namespace latent::plot {
namespace {

using Estimates = std::map<std::string, Estimate>;

/// Adds the names that are new to `known`.
Estimates estimates_in(const store::Document& input, Strings& known) {
    const Rows entry = input.rows.find("name");
    if (!entry || !input.data || input.data->schema.columns != Strings{"value", "standard_error"})
        throw Error("{} holds no terms of an ELBO; make them with elbo-decompose --format h5",
                    input.name);
    const Strings names = as_names(*entry);
    const Matrix<double> values = input.data->values->all().to_matrix();
    Estimates estimates;
    for (Index i = 0; i < values.rows(); ++i) {
        if (!is_drawable(values(i, 0))) continue;
        estimates[names[i]] = {values(i, 0),
                               is_drawable(values(i, 1)) ? std::abs(values(i, 1)) : 0};
        if (!position(known, names[i])) known.push_back(names[i]);
    }
    return estimates;
}

/// Terms of a like size share a panel.
std::vector<Strings> default_panels(const Strings& known) {
    std::vector<Strings> panels{{"elbo", "reconstruction", "log_likelihood"},
                                {"kl", "mutual_information", "log_n", "marginal_kl",
                                 "total_correlation", "within_group_correlation", "dimension_kl"},
                                {}};
    std::ranges::copy_if(known, std::back_inserter(panels.back()),
                         [](const auto& name) { return name.starts_with("kl/"); });
    for (Strings& panel : panels)
        std::erase_if(panel, [&](const auto& name) { return !position(known, name); });
    std::erase(panels, Strings());
    return panels;
}

/// "saturated" or "biased" if the file says so and that affects the term; else empty.
std::string caveat_of(const std::string& name, const Estimates& file) {
    const Strings affected{"mutual_information", "marginal_kl", "total_correlation",
                           "within_group_correlation"};
    // A correlation among fewer than two variables is exactly 0.
    if (!position(affected, name) || file.at(name).value == 0) return "";
    for (const char* flag : {"saturated", "biased"}) {
        if (file.contains(flag) && file.at(flag).value > 0) return flag;
    }
    return "";
}

/// A bar for each term and file, with its value in the margin. Gives the bottom of the panel.
double draw_bars(Drawing& drawing, const Strings& names, const std::vector<Estimates>& files,
                 double top, const Axis& axis, Stretch stretch) {
    const double bar = 9 * std::max(stretch.down, 0.8);
    const double space = 5 * stretch.down;
    const double pitch = bar * real(std::ssize(files)) + space;
    Axis across = axis.titled("nats per row");
    across.include(0);
    for (const Estimates& file : files) {
        for (const auto& [name, estimate] : file) {
            if (!position(names, name)) continue;
            across.include(estimate.value - estimate.error);
            across.include(estimate.value + estimate.error);
        }
    }
    const Frame frame{
        {0, top, stretch.box(220, 0).right, top + pitch * real(std::ssize(names)) + space},
        across.padded(),
        {"", false, 0, 1}};
    const auto x = [&](double value) { return frame.clamped(value, 0).x; };
    for (Index i = 0; i < std::ssize(names); ++i) {
        const double first = top + space + real(i) * pitch;
        drawing.add(Label{term_title(names[i]), {-5, first + (pitch - space) / 2}, Align::end});
        for (Index f = 0; f < std::ssize(files); ++f) {
            if (!files[f].contains(names[i])) continue;
            const double value = files[f].at(names[i]).value;
            const double error = files[f].at(names[i]).error;
            const std::string caveat = caveat_of(names[i], files[f]);
            const double y = first + (real(f) + 0.5) * bar;
            const auto corners =
                Box{x(0), y - bar / 2 + 0.5, x(value), y + bar / 2 - 0.5}.corners();
            if (caveat.empty()) {
                drawing.add(Patch{corners, group_colour(f)});
            } else {
                drawing.add(Line{corners, unreliable_pen(group_colour(f)), true});
            }
            if (error > 0)
                drawing.add(Line{{{x(value - error), y}, {x(value + error), y}}, {black, 0.8}});
            const auto text = format_number(value, 2) +
                              (error >= 0.005 ? " ± " + format_number(error, 2) : "") +
                              (caveat.empty() ? "" : ", " + caveat);
            drawing.add(Label{text, {frame.box.right + 5, y}, Align::start, 7});
        }
    }
    drawing.add(Line{{{x(0), top}, {x(0), frame.box.bottom}}, {black, 0.4}});
    frame.draw_x_axis(drawing);
    return frame.box.bottom;
}

}  // namespace

std::string term_title(std::string key) {
    for (const auto& [from, to] : {std::pair("elbo", "ELBO"),
                                   {"kl", "KL"},
                                   {"mmd", "MMD"},
                                   {"log_n", "ceiling, log N"},
                                   {"log_likelihood", "log-likelihood"},
                                   {"within_", "within-"},
                                   {"dimension_", "dimension-wise "},
                                   {"/", " of "},
                                   {"_", " "}})
        key = replace_all(key, from, to);
    return key;
}

Strings input_names(std::span<const store::Document> inputs, const Style& style) {
    Strings names;
    for (const auto& input : inputs) names.push_back(input.name);
    return style.renamed(names);
}

void require_terms(const Strings& chosen, const Strings& known) {
    for (const auto& term : chosen) {
        if (!position(known, term))
            throw Error("there is no term {}; --terms can be {}", in_quotes(term),
                        join(known, ", "));
    }
}

Drawing terms(std::span<const store::Document> inputs, const Strings& chosen, const Style& style) {
    Strings known;
    std::vector<Estimates> files;
    Legend legend;
    const Strings names = input_names(inputs, style);
    for (const auto& input : inputs) {
        legend.keys.push_back(
            {names[files.size()], Marker{group_colour(std::ssize(files)), Symbol::square}});
        files.push_back(estimates_in(input, known));
    }
    require_terms(chosen, known);
    const auto panels = chosen.empty() ? default_panels(known) : std::vector<Strings>{chosen};
    if (panels.empty())
        throw Error("none of the usual terms is there; choose among {} with --terms",
                    listed(known));
    return style.fitted([&](Stretch stretch) {
        Drawing drawing;
        double top = 0;
        for (const Strings& panel : panels)
            top = draw_bars(drawing, panel, files, top, style.x, stretch) + 38;
        if (inputs.size() > 1 || !style.legend.empty()) legend.draw_below(drawing, 2);
        return drawing;
    });
}

}  // namespace latent::plot
