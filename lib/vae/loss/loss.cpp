#include "vae/loss/loss.hpp"

#include "vae/loss/penalties.hpp"

namespace latent::vae {
namespace {

WeightedTerm further_term(Model& model, const LossOptions& options, const Course& course) {
    switch (options.preset) {
        case Preset::capacity:
            return {
                capacity_term(options.prior.term, options.capacity, divide_up(course.epochs, 2)),
                options.capacity_weight};
        case Preset::factor:
            return {discriminator_term(model, options.discriminator, course.seed),
                    options.factor_weight};
        case Preset::info:
            return {discrepancy_term(), options.mmd_weight};
        case Preset::dip:
            return {covariance_term(options.dip_diagonal_weight.value() / options.dip_weight,
                                    options.dip_type == 2),
                    options.dip_weight};
        default:
            return {};
    }
}

}  // namespace

void LossOptions::resolve(const density::LatentSpec& latent_spec) {
    const bool several_groups = latent_spec.groups.size() > 1;
    const bool any_normal = latent_spec.categoricals().size() < latent_spec.variables.size();
    const bool compound = latent_spec.variables.size() > latent_spec.groups.size();
    if (!several_groups && (correlation || preset == Preset::tcvae || preset == Preset::factor))
        throw UsageError("{} cannot apply to the latents {}, which are one group",
                         correlation ? "--tc-weight" : "--objective " + name_of(preset),
                         latent_spec.text());
    if (!compound && group_correlation)
        throw UsageError(
            "--group-tc-weight cannot apply without a group of several units, such as --latent "
            "normal:10");
    if ((preset == Preset::info || preset == Preset::dip) &&
        (!prior.is_standard() || !latent_spec.categoricals().empty()))
        throw UsageError("--objective {} cannot apply to {} latents", name_of(preset),
                         prior.is_standard() ? "categorical" : prior.kind);

    if (!any_normal &&
        (information || correlation || preset == Preset::tcvae || preset == Preset::hfvae))
        throw UsageError(
            "--mi-weight and --tc-weight, and so tcvae and hfvae, cannot apply without normal "
            "latents; use --beta");

    const bool own_weights = preset == Preset::tcvae || preset == Preset::hfvae;
    const bool replaces_kl = preset == Preset::capacity || preset == Preset::info;
    if (!own_weights) beta = beta.value_or(preset == Preset::beta ? 4 : replaces_kl ? 0 : 1);
    const double usual = beta.value_or(1);

    if (any_normal) information = information.value_or(usual);
    dimension = dimension.value_or(usual);
    if (several_groups && any_normal) correlation = correlation.value_or(own_weights ? 12 : usual);
    if (compound)
        group_correlation = group_correlation.value_or(preset == Preset::hfvae ? 4 : usual);
    if (preset == Preset::dip)
        dip_diagonal_weight = dip_diagonal_weight.value_or(dip_weight * (dip_type == 1 ? 10 : 1));
}

bool LossOptions::is_plain() const {
    return preset < Preset::capacity && information.value_or(0) == 0 && dimension == 0 &&
           correlation.value_or(0) == 0 && group_correlation.value_or(0) == 0;
}

void LossOptions::save(Record& stage) const {
    const auto set = [&](const std::string& name, std::optional<double> value,
                         bool applies = true) {
        if (value && applies) stage.values["settings/" + name] = *value;
    };
    stage.values["settings/objective"] = name_of(preset);
    set("reconstruction_weight", reconstruction);
    set("beta", beta);
    set("mi_weight", information);
    set("tc_weight", correlation);
    set("group_tc_weight", group_correlation);
    set("dimension_weight", dimension);
    set("capacity", capacity, preset == Preset::capacity);
    set("capacity_weight", capacity_weight, preset == Preset::capacity);
    set("factor_weight", factor_weight, preset == Preset::factor);
    set("mmd_weight", mmd_weight, preset == Preset::info);
    set("dip_type", dip_type, preset == Preset::dip);
    set("dip_weight", dip_weight, preset == Preset::dip);
    set("dip_diagonal_weight", dip_diagonal_weight);
}

// The four parts add up to the KL, whose closed form has no noise. So that takes the weight of the
// last part, and the estimates of the others take what is left of theirs.
std::vector<WeightedTerm> loss_terms(Model& model, const LossOptions& options,
                                     const Course& course) {
    const double base = options.dimension.value();
    const auto beyond_base = [&](std::optional<double> weight) {
        return static_cast<float>(weight.value_or(base) - base);
    };
    const density::KlTerms excess{beyond_base(options.information),
                                  beyond_base(options.correlation),
                                  beyond_base(options.group_correlation)};
    if (course.batch_size < 2 &&
        (excess != density::KlTerms() || options.preset > Preset::capacity))
        throw UsageError(
            "--batch-size 1 cannot apply to an objective that compares the rows of a batch");
    std::vector<WeightedTerm> terms{
        {reconstruction_term(options.is_plain() ? &Codes::mean : &Codes::sample),
         options.reconstruction},
        {options.prior.term, base, course.warm_up},
        {dependence_term(options.prior.term, excess, course.rows), 1, course.warm_up}};
    if (const WeightedTerm further = further_term(model, options, course); further.term)
        terms.push_back({further.term, further.weight, course.warm_up});
    return terms;
}

}  // namespace latent::vae
