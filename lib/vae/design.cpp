#include "vae/design.hpp"

#include <bit>
#include <cmath>

#include "vae/bernoulli.hpp"
#include "vae/gaussian.hpp"
#include "vae/negative_binomial.hpp"

namespace latent::vae {
namespace {

/// The value of white, 1 or 255, if the table is made of pixels.
std::optional<double> white_level(const Table& table, const Summary& summary) {
    const auto& columns = summary.columns;
    const double least = std::ranges::min(columns, {}, &ColumnSummary::minimum).minimum;
    const double most = std::ranges::max(columns, {}, &ColumnSummary::maximum).maximum;
    const double white = most < 1.00001 ? 1 : 255;
    if (least < -1e-5 || most > 255) return {};
    if (!table.schema.image_shape.empty())
        return most >= white / 2 ? std::optional(white) : std::nullopt;

    // Unmarked, it takes many columns that reach white, and bytes or values that pile up at the
    // ends.
    const auto bright = std::ranges::count_if(
        columns, [&](const auto& column) { return column.maximum >= 0.9 * white; });
    const auto sample = summary.sample.values();
    const auto at_ends =
        std::ranges::count_if(sample, [&](double value) { return value <= 0 || value >= white; });
    const bool pixels = columns.size() >= 64 && 4 * bright >= std::ssize(columns) &&
                        (white == 1 || std::ranges::all_of(columns, &ColumnSummary::whole)) &&
                        (table.values->type() == Type::uint8 || 5 * at_ends >= std::ssize(sample));
    return pixels ? std::optional(white) : std::nullopt;
}

bool is_binary(const Summary& summary) {
    return std::ranges::all_of(summary.columns, [](const auto& column) {
        return column.whole && column.minimum >= 0 && column.maximum <= 1;
    });
}

/// In scaled units: the variance that rounding adds, and no less than a thousandth, or the model
/// would spend itself on columns that are constant or nearly so.
std::vector<double> noise_floor(const Summary& summary, const Scaling& scaling) {
    std::vector<double> floor;
    for (const ColumnSummary& column : summary.columns) {
        const double scale = scaling.scale[floor.size()];
        floor.push_back(std::clamp(column.rounding_variance() / (scale * scale), 1e-3, 1.0));
    }
    return floor;
}

/// The encoder sees the logarithms of counts per typical row. They share one scale, or the rarest
/// columns, which are mostly noise, would weigh as much as the others.
Scaling count_scaling(const Table& table, const Summary& summary) {
    const double total = measure_depth(summary).typical_total;
    const Table logarithms{log_normalised(table.values, total), table.schema};
    Scaling scaling = standardising(*logarithms.values, summarise(logarithms), true);
    scaling.typical_total = total;
    return scaling;
}

/// The first layer has about 8·√N units: enough for the rows, too few to learn them by heart.
std::vector<Index> default_hidden(Index rows) {
    const auto wanted = static_cast<std::size_t>(8 * std::sqrt(rows));
    const auto first = std::clamp<Index>(static_cast<Index>(std::bit_floor(wanted)), 128, 512);
    return {first, first / 2};
}

}  // namespace

Model design_model(const Table& table, DesignOptions& options, Index seed, Progress& progress) {
    const Index width = table.schema.width();
    const Summary summary = summarise(table);
    if (std::ranges::all_of(summary.columns, &ColumnSummary::constant)) {
        throw Error("{}, so there is nothing to learn", table.values->rows() == 1
                                                            ? "there is only one row"
                                                            : "every column is constant");
    }
    const auto white = white_level(table, summary);
    const bool binary = is_binary(summary);
    const bool image = !table.schema.image_shape.empty();
    const auto choose = [&](bool applies, std::string_view values, Family family) {
        if (options.likelihood || !applies) return;
        options.likelihood = family;
        progress.note(
            fmt::format("the values are {}, so the likelihood is {}", values, name_of(family)) +
            (family == Family::nb ? "; if a row's total matters, use --likelihood gaussian" : ""));
    };
    choose(binary, "all 0 or 1", Family::bernoulli);
    choose(white.has_value(), fmt::format("pixels from 0 to {}", white.value_or(1)),
           Family::bernoulli);
    choose(!image && are_counts(summary, table.values->rows()), "counts", Family::nb);
    choose(true, "neither counts nor pixels from 0 to 1 or 255", Family::gaussian);

    const Family family = options.likelihood.value();
    if (family != Family::gaussian && options.variance) {
        throw UsageError("--variance cannot apply to the likelihood {}; add --likelihood gaussian",
                         name_of(family));
    }
    const Scaling scaling = family == Family::nb
                                ? count_scaling(table, summary)
                                : standardising(*table.values, summary, white || binary || image);
    std::unique_ptr<Likelihood> likelihood;
    if (family == Family::bernoulli) {
        likelihood = bernoulli(unit_interval(width, white.value_or(1)), binary);
    } else if (family == Family::nb) {
        likelihood = negative_binomial(width, measure_depth(summary));
    } else {
        options.variance = options.variance.value_or(Variance::column);
        likelihood = gaussian(scaling, *options.variance, noise_floor(summary, scaling));
    }

    options.latent = options.latent.value_or(std::min<Index>(10, width));
    options.hidden = options.hidden.value_or(default_hidden(table.values->rows()));
    Model model(
        table.schema, scaling, std::move(likelihood),
        {options.groups.value_or(density::Layout::independent(*options.latent)), *options.hidden});
    model.initialise(summary, seed);
    return model;
}

}  // namespace latent::vae
