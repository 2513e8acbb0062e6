#include "vae/loss/loss.hpp"

#include "vae/loss/penalties.hpp"

namespace latent::vae {
namespace {

void check_anchors(const LossOptions& options, const density::LatentSpec& latents) {
    if (options.anchors >= latents.units())
        throw UsageError("--anchors {} must be fewer than the {}", options.anchors,
                         counted(latents.units(), "latent unit"));
    if (std::ranges::max(std::span(latents.choices).first(options.anchors)) > 0)
        throw UsageError("--anchors cannot apply to categorical latents; put normal ones first");
    // Otherwise the loss would fall without bound as an anchor's KL grows.
    if (options.anchor_weight > options.dimension_weight)
        throw UsageError("--anchor-weight {} must not be above the weight of the KL, which is {}",
                         options.anchor_weight, options.dimension_weight.value());
}

/// The four parts add up to the KL, whose closed form has no noise. So the KL takes the weight of
/// the last part, and the estimates of the other three take the difference from theirs.
density::KlTerms excess_weights(const LossOptions& options) {
    const double kl_weight = options.dimension_weight.value();
    const auto difference = [&](std::optional<double> weight) {
        return static_cast<float>(weight.value_or(kl_weight) - kl_weight);
    };
    return {difference(options.mi_weight), difference(options.tc_weight),
            difference(options.group_tc_weight)};
}

}  // namespace

LossOptions resolve(LossOptions options, const density::LatentSpec& latents) {
    const Preset preset = options.preset;
    const bool several_groups = latents.groups.size() > 1;
    const bool any_normal = latents.categoricals().size() < latents.variables.size();
    const bool compound = latents.variables.size() > latents.groups.size();
    const bool weighs_tc = preset == Preset::tcvae || preset == Preset::hfvae;
    if (!several_groups &&
        (options.tc_weight || preset == Preset::tcvae || preset == Preset::factor))
        throw UsageError("{} cannot apply to the latents {}, which are one group",
                         options.tc_weight ? "--tc-weight" : "--objective " + name_of(preset),
                         latents.text());
    if (!compound && options.group_tc_weight)
        throw UsageError(
            "--group-tc-weight cannot apply without a group of several units, such as --latent "
            "normal:10");
    if ((preset == Preset::info || preset == Preset::dip || preset == Preset::aae) &&
        !latents.categoricals().empty())
        throw UsageError("--objective {} cannot apply to categorical latents", name_of(preset));
    if (!any_normal && (options.mi_weight || options.tc_weight || weighs_tc))
        throw UsageError(
            "--mi-weight and --tc-weight, and so tcvae and hfvae, cannot apply without normal "
            "latents; use --beta");

    const auto by_default = [](std::optional<double>& weight, double value) {
        weight = weight.value_or(value);
    };
    const bool replaces_kl =
        preset == Preset::capacity || preset == Preset::info || preset == Preset::aae;
    if (!weighs_tc) by_default(options.beta, preset == Preset::beta ? 4 : replaces_kl ? 0 : 1);
    const double beta = options.beta.value_or(1);
    by_default(options.dimension_weight, beta);
    if (any_normal) by_default(options.mi_weight, beta);
    if (several_groups && any_normal) by_default(options.tc_weight, weighs_tc ? 12 : beta);
    if (compound) by_default(options.group_tc_weight, preset == Preset::hfvae ? 4 : beta);
    if (preset == Preset::dip)
        by_default(options.dip_diagonal_weight,
                   options.dip_weight * (options.dip_type == 1 ? 10 : 1));
    if (options.anchors > 0) check_anchors(options, latents);
    return options;
}

bool LossOptions::is_autoencoder() const {
    return preset < Preset::capacity && mi_weight.value_or(0) == 0 && dimension_weight == 0 &&
           tc_weight.value_or(0) == 0 && group_tc_weight.value_or(0) == 0;
}

bool LossOptions::needs_aggregate_posterior() const {
    return excess_weights(*this) != density::KlTerms();
}

void LossOptions::save(Record& stage) const {
    const auto set = [&](const std::string& name, std::optional<double> value,
                         bool applies = true) {
        if (value && applies) stage.values["settings/" + name] = *value;
    };
    stage.values["settings/objective"] = name_of(preset);
    set("reconstruction_weight", reconstruction_weight);
    set("beta", beta);
    set("mi_weight", mi_weight);
    set("tc_weight", tc_weight);
    set("group_tc_weight", group_tc_weight);
    set("dimension_weight", dimension_weight);
    set("capacity", capacity, preset == Preset::capacity);
    set("capacity_weight", capacity_weight, preset == Preset::capacity);
    set("factor_weight", factor_weight, preset == Preset::factor);
    set("adversarial_weight", adversarial_weight, preset == Preset::aae);
    set("mmd_weight", mmd_weight, preset == Preset::info);
    set("dip_type", dip_type, preset == Preset::dip);
    set("dip_weight", dip_weight, preset == Preset::dip);
    set("dip_diagonal_weight", dip_diagonal_weight);
    set("anchors", anchors, anchors > 0);
    set("anchor_weight", anchor_weight, anchors > 0);
}

std::vector<WeightedTerm> loss_terms(Model& model, const LossOptions& options,
                                     const TrainingInfo& training,
                                     const std::shared_ptr<Term>& prior_kl) {
    if (training.batch_size < 2 &&
        (options.needs_aggregate_posterior() || options.preset > Preset::capacity))
        throw UsageError(
            "--batch-size 1 cannot apply to an objective that compares the rows of a batch");
    std::vector<WeightedTerm> terms{
        {reconstruction_term(options.is_autoencoder() ? &Codes::mean : &Codes::sample),
         options.reconstruction_weight},
        {prior_kl ? prior_kl : standard_prior_term(), options.dimension_weight.value(),
         training.warm_up}};
    const auto add_penalty = [&](std::shared_ptr<Term> term, double weight) {
        terms.push_back({std::move(term), weight, training.warm_up});
    };
    if (!prior_kl) add_penalty(kl_decomposition_term(excess_weights(options), training.rows), 1);
    if (options.preset == Preset::capacity)
        add_penalty(capacity_term(options.capacity, divide_up(training.epochs, 2)),
                    options.capacity_weight);
    if (options.preset == Preset::factor)
        add_penalty(
            discriminator_term(model, options.discriminator, Reference::permuted, training.seed),
            options.factor_weight);
    if (options.preset == Preset::aae)
        add_penalty(
            discriminator_term(model, options.discriminator, Reference::prior, training.seed),
            options.adversarial_weight);
    if (options.anchors > 0) add_penalty(anchor_term(options.anchors), -options.anchor_weight);
    if (options.preset == Preset::info) add_penalty(mmd_term(), options.mmd_weight);
    if (options.preset == Preset::dip) {
        const double diagonal = options.dip_diagonal_weight.value() / options.dip_weight;
        add_penalty(dip_term(diagonal, options.dip_type == 2), options.dip_weight);
    }
    return terms;
}

}  // namespace latent::vae
