#include "vae/design.hpp"

#include <bit>
#include <cmath>

namespace latent::vae {
namespace {

FamilyName choose_family(const Table& table, const Summary& summary, Progress& progress) {
    for (const Family* family : families()) {
        const std::string values = family->suits ? family->suits(table, summary) : "";
        if (values.empty()) continue;
        progress.note(fmt::format("the values are {}, so the likelihood is {}{}", values,
                                  family->name, family->advice));
        return parse_choice<FamilyName>(family->name).value();
    }
    throw Error("no likelihood suits the values; choose one with --likelihood");
}

/// The first layer has about 8·√N units: enough to fit the rows, too few to memorise them.
std::vector<Index> default_hidden(Index rows) {
    const auto wanted = static_cast<std::size_t>(8 * std::sqrt(rows));
    const auto first = std::clamp<Index>(static_cast<Index>(std::bit_floor(wanted)), 128, 512);
    return {first, first / 2};
}

}  // namespace

DesignOptions resolve(DesignOptions options, const Table& table, const Summary& summary,
                      Progress& progress) {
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
    options.latent = options.latent.value_or(std::min<Index>(10, table.schema.width()));
    options.hidden = options.hidden.value_or(default_hidden(table.values->rows()));
    return options;
}

Model design_model(const Table& table, const Summary& summary, const DesignOptions& options,
                   Index seed) {
    const auto [likelihood, input_scaling] =
        family_named(options.likelihood.value())
            .design(table, summary, options.variance.value_or(Variance::column));
    const auto latents =
        options.groups.value_or(density::LatentSpec::independent(options.latent.value()));
    Model model =
        Model::dense(table.schema, input_scaling, latents, options.hidden.value(), {likelihood});
    model.initialise(summary, seed);
    return model;
}

}  // namespace latent::vae
