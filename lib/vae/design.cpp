#include "vae/design.hpp"

#include <bit>
#include <cmath>

#include "preprocess/library_size.hpp"

namespace latent::vae {
namespace {

FamilyName choose_family(const Table& table, const Summary& summary, Progress& progress) {
    for (const Family* family : families()) {
        const auto reason = family->suits ? family->suits(table, summary) : std::nullopt;
        if (!reason) continue;
        progress.note(fmt::format("the values are {}, so the likelihood is {}{}", reason->values,
                                  family->name, reason->advice));
        return parse_choice<FamilyName>(family->name).value();
    }
    throw Error("no likelihood suits the values; choose one with --likelihood");
}

/// The first layer has about 8·√N units: enough for the rows, too few to learn them by heart.
std::vector<Index> default_hidden(Index rows) {
    const auto wanted = static_cast<std::size_t>(8 * std::sqrt(rows));
    const auto first = std::clamp<Index>(static_cast<Index>(std::bit_floor(wanted)), 128, 512);
    return {first, first / 2};
}

}  // namespace

Scaling usual_scaling(const Table& table, const Summary& summary) {
    const bool alike = !table.schema.image_shape.empty() || bernoulli_family.suits(table, summary);
    return standardising(*table.values, summary, alike);
}

Scaling logarithmic_scaling(const Table& table, double typical_total) {
    const Table logarithms{log_normalised(table.values, typical_total), table.schema};
    Scaling scaling = standardising(*logarithms.values, summarise(logarithms), true);
    scaling.typical_total = typical_total;
    return scaling;
}

Model design_model(const Table& table, DesignOptions& options, Index seed, Progress& progress) {
    const Index width = table.schema.width();
    const Summary summary = summarise(table);
    if (std::ranges::all_of(summary.columns, &ColumnSummary::constant)) {
        throw Error("{}, so there is nothing to learn", table.values->rows() == 1
                                                            ? "there is only one row"
                                                            : "every column is constant");
    }
    if (!options.likelihood) options.likelihood = choose_family(table, summary, progress);
    const Family& family = family_named(options.likelihood.value());
    if (family.has_variance) {
        options.variance = options.variance.value_or(Variance::column);
    } else if (options.variance) {
        throw UsageError("--variance cannot apply to the likelihood {}; add --likelihood gaussian",
                         family.name);
    }
    auto [likelihood, scaling] = family.design(table, summary, options);

    options.latent = options.latent.value_or(std::min<Index>(10, width));
    options.hidden = options.hidden.value_or(default_hidden(table.values->rows()));
    Model model(table.schema, scaling, std::move(likelihood),
                {options.groups.value_or(density::LatentSpec::independent(*options.latent)),
                 *options.hidden});
    model.initialise(summary, seed);
    return model;
}

}  // namespace latent::vae
