#include "cli/network_input.hpp"
#include "cli/runtime/main.hpp"
#include "vae/train/train.hpp"

namespace {

using namespace latent;

struct Arguments {
    cli::NetworkArguments network;
    std::string latents;
    bool binarize = false;
    vae::DesignOptions design;
    vae::TrainOptions train;
    chain::ResultOptions results;
};

void check_objective(const vae::LossOptions& loss, cli::Given& given) {
    using vae::Preset;
    const auto only_for = [&](Preset preset, const Strings& options) {
        if (loss.preset != preset) given.refuse(options, "without --objective " + name_of(preset));
    };
    only_for(Preset::capacity, {"capacity", "capacity-weight"});
    only_for(Preset::factor, {"factor-weight"});
    only_for(Preset::aae, {"adversarial-weight"});
    if (loss.preset != Preset::factor && loss.preset != Preset::aae)
        given.refuse({"discriminator"}, "without --objective factor or aae");
    if (loss.anchors == 0) given.refuse({"anchor-weight"}, "without --anchors");
    only_for(Preset::info, {"mmd-weight"});
    only_for(Preset::dip, {"dip-type", "dip-weight", "dip-diagonal-weight"});
    if (loss.preset == Preset::tcvae || loss.preset == Preset::hfvae)
        given.refuse({"beta"}, fmt::format("with --objective {}, whose beta is --tc-weight",
                                           name_of(loss.preset)));
    const Strings weights{"mi-weight", "tc-weight", "group-tc-weight", "dimension-weight"};
    if (loss.beta == 0 && loss.preset <= Preset::beta && std::ranges::none_of(weights, given))
        given.refuse({"warm-up"}, "with --beta 0");
}

void check(Arguments& args, cli::Given& given) {
    if (args.train.validation == 0) given.refuse({"patience"}, "with --validation 0");
    check_objective(args.train.loss, given);
    if (args.latents == "auto") args.latents.clear();
    if (args.latents.empty() && args.train.loss.preset == vae::Preset::hfvae)
        args.latents = "normal:10,categorical:10";
    if (!args.latents.empty())
        args.design.groups = cli::parse_latent_spec("latent", args.latents, false);
    check_network_options(given, args.design, args.train.precision);
}

cli::Tool declare(Arguments& args) {
    vae::LossOptions& loss = args.train.loss;
    const cli::Range weight = cli::between(0, 1e9);
    cli::Tool tool("vae-train", "train a variational autoencoder and embed the rows");
    tool.option("latent GROUPS", args.latents,
                "number of latent units, or groups of them; by default up to 10, or 30 for batches "
                "of counts");
    return with_network_options(tool, args.network, args.design, args.train.precision)
        .input(args.network.input)
        .output(store::Content::binary)
        .option("prior", args.train.prior, "N(0, I), the default, or a learnt Gaussian mixture")
        .option("components,k K", args.train.components,
                "for `mixture`, their number; by default up to 100", cli::between(1, 1e4))
        .flag("binarize", args.binarize, "draw each pixel as black or white, afresh in each epoch")
        .option("epochs N", args.train.epochs,
                "most passes over the rows; by default up to 15,000 steps' worth, or 60,000 with "
                "--binarize",
                cli::between(1, 1e9))
        .option("batch-size N", args.train.batch_size,
                "rows in a step; by default 16 to 128, or to 512 for tcvae and hfvae",
                cli::between(1, 1e9))
        .option("learning-rate X", args.train.learning_rate,
                "Adam's peak learning rate; by default 0.001 to 0.004", cli::above(0))
        .option("objective", loss.preset, "the variant of the loss")
        .option("beta X", loss.beta, "weight of the whole KL; 0 gives a plain autoencoder", weight)
        .option("reconstruction-weight X", loss.reconstruction_weight,
                "weight of the reconstruction error", weight)
        .option("mi-weight X", loss.mi_weight, "weight of the mutual information", weight)
        .option("tc-weight X", loss.tc_weight, "weight of the total correlation between groups",
                weight)
        .option("group-tc-weight X", loss.group_tc_weight,
                "weight of the total correlation within groups", weight)
        .option("dimension-weight X", loss.dimension_weight,
                "weight of each variable's marginal KL", weight)
        .option("capacity NATS", loss.capacity, "for `capacity`, the target KL", weight)
        .option("capacity-weight X", loss.capacity_weight, "for `capacity`, weight of the penalty",
                weight)
        .option("factor-weight X", loss.factor_weight, "for `factor`, weight of the penalty",
                weight)
        .option("adversarial-weight X", loss.adversarial_weight, "for `aae`, weight of the penalty",
                weight)
        .option("discriminator N,N,...", loss.discriminator,
                "for `factor` and `aae`, the hidden widths", cli::between(1, 1e6))
        .option("mmd-weight X", loss.mmd_weight, "for `info`, weight of the penalty", weight)
        .option("dip-type N", loss.dip_type, "for `dip`, DIP-VAE-I or II", cli::between(1, 2))
        .option("dip-weight X", loss.dip_weight, "for `dip`, weight off the diagonal",
                cli::above(0))
        .option("dip-diagonal-weight X", loss.dip_diagonal_weight,
                "for `dip`, weight on the diagonal", weight)
        .option("anchors N", loss.anchors, "make the first N latent units the most informative",
                cli::at_least(0))
        .option("anchor-weight X", loss.anchor_weight,
                "what the weight of an anchor's KL is lowered by", cli::above(0))
        .option("warm-up EPOCHS", args.train.warm_up,
                "length of KL annealing; by default 2% of the epochs", cli::between(0, 1e9))
        .option("validation FRACTION", args.train.validation,
                "share of the rows held out for early stopping", cli::between(0, 0.9))
        .option("patience EPOCHS", args.train.patience,
                "stop after this many epochs without a lower validation loss", cli::at_least(1))
        .file("from MODEL", args.network.from, "continue training the VAE in this file")
        .flag("model-only", args.results.model_only,
              "write only the model, with nothing about single rows")
        .seed(args.train.seed)
        .resumable()
        .on_ranks()
        .check([&args](cli::Given& given) { check(args, given); })
        .section(cli::likelihood_manual());
}

/// The rules that depend on the likelihood, or on the model of --from.
void check_against_input(const Arguments& args, const cli::NetworkInput& input, cli::Given& given) {
    const vae::TrainOptions& train = args.train;
    if (train.prior ? train.prior == vae::Prior::mixture : train.earlier_prior.has_value())
        given.refuse({"mi-weight", "tc-weight", "group-tc-weight", "dimension-weight", "anchors"},
                     "with --prior mixture; use --beta");
    const vae::Family& family =
        input.model ? *input.model->family : family_named(args.design.likelihood.value());
    if (&family != &vae::bernoulli_family)
        given.refuse({"binarize"},
                     fmt::format("to the likelihood {}, only to bernoulli", family.name));
}

void run(Arguments& args, const cli::Context& context) {
    cli::NetworkInput input(args.network, args.design, {"vae", "vae-mixture"}, context);
    if (input.model && input.start.text("kind") == "vae-mixture")
        args.train.earlier_prior = chain::load_stage(input.start)->prior();
    check_against_input(args, input, context.given);
    input.fit(context, args.results, [&](Progress& progress) {
        if (!input.model) {
            args.design = resolve(args.design, input.training);
            input.model = design_model(input.training, input.summary, args.design, args.train.seed);
        }
        vae::Model& model = *input.model;
        args.binarize = model.binarizes = model.binarizes || args.binarize;
        const Rows rows = input.training.rows();
        args.latents = model.posterior.latent_spec().text();
        args.train = resolve(args.train, model, rows->rows());
        const vae::TrainResult result = train(model, rows, args.train, progress);
        if (result.usage.active == 0)
            progress.warn(
                "the embedding carries next to nothing: the columns may be independent, the "
                "epochs too few, or the weights on the KL too high");
        return save_stage(model, args.train, result);
    });
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
