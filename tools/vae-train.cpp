#include "base/phases.hpp"
#include "chain/results.hpp"
#include "cli/networks.hpp"
#include "cli/runtime/main.hpp"
#include "vae/design.hpp"
#include "vae/train/train.hpp"

namespace {

using namespace latent;

struct Arguments {
    std::string input;
    std::string from;
    std::string latents;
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
    only_for(Preset::factor, {"factor-weight", "discriminator"});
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
                "a number of latent units, or groups such as `normal:10,categorical:10`; by "
                "default 10, or the number of columns if that is less");
    return with_network_options(tool, args.design, args.train.precision)
        .input(args.input)
        .output(store::Content::binary)
        .option("epochs N", args.train.epochs,
                "most passes over the rows; by default enough for 5,000 to 15,000 steps, and at "
                "least 5",
                cli::between(1, 1e9))
        .option("batch-size N", args.train.batch_size,
                "rows in a step; by default an eighth of the rows, from 16 to 128",
                cli::between(1, 1e9))
        .option("learning-rate X", args.train.learning_rate,
                "Adam's highest learning rate; by default 1 over the widest hidden layer, from "
                "0.001 to 0.004",
                cli::above(0))
        .option("objective", loss.preset, "the weights to start from, and any further term")
        .option("beta X", loss.beta,
                "weight of all four parts of the KL; 1 gives the ELBO, and 0 a plain autoencoder, "
                "which decodes the mean and draws no noise",
                weight)
        .option("reconstruction-weight X", loss.reconstruction,
                "weight of the reconstruction error", weight)
        .option("mi-weight X", loss.information,
                "weight of the mutual information between row and code", weight)
        .option("tc-weight X", loss.correlation, "weight of the total correlation between groups",
                weight)
        .option("group-tc-weight X", loss.group_correlation,
                "weight of the total correlation within groups", weight)
        .option("dimension-weight X", loss.dimension, "weight of each variable's marginal KL",
                weight)
        .option("capacity NATS", loss.capacity,
                "for `capacity`, the KL to reach by the middle epoch", weight)
        .option("capacity-weight X", loss.capacity_weight,
                "for `capacity`, weight of the KL's distance from that", weight)
        .option("factor-weight X", loss.factor_weight,
                "for `factor`, weight of the discriminator's total correlation", weight)
        .option("discriminator N,N,...", loss.discriminator,
                "for `factor`, widths of its hidden layers", cli::between(1, 1e6))
        .option("mmd-weight X", loss.mmd_weight, "for `info`, weight of the squared discrepancy",
                weight)
        .option("dip-type N", loss.dip_type,
                "for `dip`, 1 for the covariance of the means or 2 for that of the codes",
                cli::between(1, 2))
        .option("dip-weight X", loss.dip_weight,
                "for `dip`, weight of the squares off its diagonal", cli::above(0))
        .option("dip-diagonal-weight X", loss.dip_diagonal_weight,
                "for `dip`, weight of the diagonal's squared distance from 1; by default the same, "
                "or ten times that for type 1",
                weight)
        .option("warm-up EPOCHS", args.train.warm_up,
                "epochs over which all weights but that of reconstruction rise from 0; by default "
                "a fiftieth of `--epochs`",
                cli::between(0, 1e9))
        .option("validation FRACTION", args.train.validation,
                "share of the rows held out for early stopping, up to 100,000 rows; 0 for none",
                cli::between(0, 0.9))
        .option("patience EPOCHS", args.train.patience,
                "stop after this many epochs without a better validation loss; by default 3,000 "
                "steps' worth, and at least 5",
                cli::at_least(1))
        .file("from MODEL", args.from,
              "continue training the VAE in this file, with its scaling and likelihood")
        .flag("model-only", args.results.model_only,
              "write only the model, and nothing that tells of a single row; see latent-tools(7)")
        .seed(args.train.seed)
        .resumable()
        .on_ranks()
        .check([&args](cli::Given& given) { check(args, given); })
        .section(cli::likelihood_manual());
}

void run(Arguments& args, const cli::Context& context) {
    const auto earlier = args.from.empty() ? store::Document() : context.read(args.from);
    auto input = context.read_for(earlier, args.input);
    Table table = input.table();
    std::optional<vae::Model> model;
    if (!args.from.empty()) {
        const Record& start =
            chain::stage_to_continue(earlier, input, {args.train.loss.prior.kind});
        model = vae::Model::load(start);
        table = context.table_for(start, input);
    }
    context.report_columns(input, table.schema);
    table.values = context.cache_rows(table.values);
    const auto others = [&] {
        return cli::Context::Inputs{{"models of --from", model ? model->save() : Record()}};
    };
    Phases phases(context.progress);
    Progress& fitting = phases.next(share_of_fit);
    const Record stage = context.fit(input, table, others, [&] {
        if (!model)
            model = vae::design_model(table, args.design, args.train.seed, context.progress);
        args.latents = model->posterior.latent_spec().text();
        return vae::train(*model, table.values, args.train, fitting);
    });
    chain::write_fitted(context.output, input, table, stage, args.results, phases.next(1));
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
