#include "chain/posteriors.hpp"

#include "chain/chain.hpp"

namespace latent::chain {
namespace {

Matrix<float> as_floats(const RowSource& source) {
    Matrix<float> values(source.rows(), source.columns());
    for_each_block(source, [&](Index first, const Array& block) {
        block.read(0, values.view().row_range(first, block.rows()));
    });
    return values;
}

}  // namespace

elbo::PosteriorSet load_posteriors(const Record* stage, vae::Encoded posteriors,
                                   const std::string& groups, Progress& progress) {
    const Index units = posteriors.mean.columns();
    const auto loaded = stage ? load_stage(*stage) : nullptr;
    const auto own = loaded ? loaded->latent_spec() : density::LatentSpec::independent(units);
    if (own.units() != units || posteriors.log_variance.columns() != units)
        throw Error(
            "the means, the log-variances and the model differ in their number of latent units");
    const auto latent_spec = groups.empty() ? own : density::LatentSpec::parse(groups, true);
    if (latent_spec.choices != own.choices)
        throw UsageError("--groups {} does not fit the latents, which are {}", groups, own.text());
    const auto prior = loaded ? loaded->prior() : gmm::Mixture::standard(units);
    progress.note(stage ? fmt::format("measuring the {} against {}", stage->text("kind"),
                                      prior.components() > 1 ? "its mixture" : "the standard prior")
                        : "there is no model, so the prior is taken to be N(0, I)");
    return {latent_spec, std::move(posteriors.mean), std::move(posteriors.log_variance), prior};
}

elbo::PosteriorSet load_posteriors(const store::Document& file, const std::string& groups,
                                   Progress& progress) {
    const auto stages = upstream_stages(file);
    return within(file.name, [&] {
        return load_posteriors(stages.empty() ? nullptr : &stages.back(),
                               {as_floats(*file.embedding), as_floats(*file.embedding_logvar), {}},
                               groups, progress);
    });
}

}  // namespace latent::chain
