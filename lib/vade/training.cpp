#include "vade/training.hpp"

#include <numeric>

#include "base/phases.hpp"
#include "checkpoint/scope.hpp"
#include "vade/init/consensus.hpp"
#include "vade/init/mixtures.hpp"
#include "vade/recipe.hpp"
#include "vade/terms.hpp"
#include "vae/inference.hpp"
#include "vae/train/train.hpp"

namespace latent::vade {
namespace {

/// Trains as vae-train does, unless that is not wanted, and gives the trace.
Record pretrain(vae::Model& model, const Rows& data, Options& options, Index seed,
                Progress& progress) {
    vae::TrainOptions train{.epochs = options.pretrain_epochs,
                            .batch_size = options.batch_size,
                            .learning_rate = options.learning_rate,
                            .precision = options.precision,
                            .seed = seed};
    if (options.recipe == Recipe::paper) train.loss.beta = train.validation = 0;
    train = resolve(train, model, data->rows());
    Record trace;
    if (options.from || options.pretrain_epochs == 0) {
        model.check(*data);
    } else {
        const vae::TrainResult result = vae::train(model, data, train, progress);
        trace = result.trace.save_series();
        trace.values["kept_epoch"] = result.trace.kept_epoch;
    }
    options.pretrain_epochs = train.epochs;
    options.batch_size = train.batch_size;
    options.learning_rate = train.learning_rate;
    options.precision = train.precision;
    return trace;
}

struct Assignment {
    neighbors::Partition clusters;
    std::vector<double> shares;  ///< the mean of q(c|x): the weights that give the highest ELBO
    double kl = 0;               ///< the mean
};

Assignment assign(const vae::Encoding& codes, const gmm::Mixture& mixture) {
    Matrix<float> table(codes.mean.rows(), mixture.components());
    density::MixturePrior(mixture).log_joint({codes.mean, codes.log_variance}, table);
    Assignment result{{}, std::vector<double>(table.columns())};
    const auto rows = static_cast<double>(table.rows());
    for (Index i = 0; i < table.rows(); ++i) {
        result.clusters.push_back(std::ranges::max_element(table.row(i)) - table.row(i).begin());
        result.kl -= density::softmax(table.row(i)) / rows;
        for (Index c = 0; c < table.columns(); ++c) result.shares[c] += table(i, c);
    }
    const double total = std::reduce(result.shares.begin(), result.shares.end());
    for (double& share : result.shares) share = std::max(share / total, 1e-15);
    return result;
}

struct Start {
    void serialize(auto& archive) { archive(partition, mixture, graph); }

    neighbors::Partition partition;
    gmm::Mixture mixture;
    std::optional<neighbors::KnnGraph> graph;
};

Start make_start(const vae::Model& model, const Sample& sample, const Options& options, Index seed,
                 Progress& progress) {
    const vae::Encoding codes = encode(model, *sample.rows);
    Start start;
    KnnFeatures features;
    if (options.recipe == Recipe::graph) {
        features = checkpointed("likeness", [&] {
            return knn_features(model, sample.rows, codes.mean, sample.image_shape, seed);
        });
        const Index degree = std::clamp<Index>(sample.rows->rows() / (4 * options.clusters), 3, 30);
        start.graph =
            checkpointed("graph", [&] { return neighbors::KnnGraph(features.joined, degree); });
    }
    if (options.from && components_of(*options.from) == options.clusters) {
        start.mixture = density::load_prior(*options.from, model.posterior.units());
        start.partition = assign(codes, start.mixture).clusters;
        return start;
    }
    start.partition =
        start.graph ? consensus_partition(*start.graph, features, options.clusters, seed, progress)
                    : mixture_partition(codes.mean, options.clusters, gmm::Covariance::diag, seed);
    start.mixture = mixture_of({codes.mean, codes.log_variance}, start.partition, options.clusters);
    return start;
}

Record settings(const Options& options) {
    Record record{{{"recipe", name_of(options.recipe)},
                   {"restarts", options.restarts},
                   {"pretrain_epochs", options.from ? 0 : options.pretrain_epochs.value()},
                   {"epochs", options.epochs.value()},
                   {"batch_size", options.batch_size.value()},
                   {"learning_rate", options.learning_rate.value()},
                   {"precision", name_of(options.precision.value())},
                   {"seed", options.seed}},
                  {}};
    if (options.recipe == Recipe::graph)
        record.values.insert({{"start_weight", options.start_weight},
                              {"neighbour_weight", options.neighbour_weight}});
    return record;
}

/// Adds the ELBO and its KL term, measured on some of the rows.
void measure(const vae::Model& model, const gmm::Mixture& mixture, const RowSource& rows,
             Record& stage) {
    const Array some = gathered(rows, Random(0, "measure").subset(rows.rows(), 8192));
    const vae::Encoding codes = encode(model, some, true);
    const double kl = assign(codes, mixture).kl;
    double elbo = -kl;
    for (const double each : codes.reconstruction) elbo += each / static_cast<double>(some.rows());
    stage.values.insert({{"elbo", elbo}, {"kl", kl}});
}

}  // namespace

Run run(const Table& table, const Sample& sample, Options& options, Index seed,
        Progress& progress) {
    const auto untrained = [&] {
        const Summary summary = summarise(table);
        options.design = resolve(options.design, table, summary, progress);
        return design_model(table, summary, options.design, seed);
    };
    vae::Model model = options.from ? vae::Model::load(*options.from) : untrained();
    Phases phases(progress);
    const Record pretraining = pretrain(model, table.values, options, seed, phases.next(0.4));
    Progress& starting = phases.next(0.3);
    Start start =
        checkpointed("start", [&] { return make_start(model, sample, options, seed, starting); });

    const Rows data = start.graph ? sample.rows : table.values;
    const Index batch_size = options.batch_size.value();
    options.epochs = options.epochs.value_or(
        std::max<Index>(10, divide_up(1500, divide_up(data->rows(), batch_size))));
    const Prior prior(model.parameters, start.mixture);
    const auto kl = std::make_shared<MixtureKl>(prior);
    vae::Phase phase{"clustering",
                     {{vae::reconstruction_term()}, {kl}},
                     *options.epochs,
                     batch_size,
                     options.learning_rate.value()};
    if (start.graph) {
        add_graph_terms(phase, prior, *start.graph, start.partition, sample.rows,
                        sample.image_shape, options, seed);
    } else {
        schedule_as_published(phase);
    }
    progress.note(fmt::format("training the networks with a mixture of {} for {}",
                              counted(options.clusters, "component"),
                              counted(phase.epochs, "epoch")));
    vae::Trainer trainer(model, data, {RowSet::all(data->rows())}, {phase},
                         options.precision.value(), seed, phases.next(1));
    trainer.run();

    // The graph's terms pull on the weights too, so they end with a step of EM.
    const vae::Encoding codes = encode(model, *sample.rows);
    gmm::Mixture mixture = prior.mixture(model.parameters);
    mixture.weights = assign(codes, mixture).shares;
    Record stage = model.save("vade");
    // The mixture itself stands for the prior's parameters.
    stage.erase("prior");
    Record saved = mixture.save();
    stage.arrays.merge(saved.arrays);
    stage.values.merge(saved.values);
    stage.values.insert({{"components", options.clusters},
                         {"reseeded", kl->reseeded()},
                         {"training_rows", data->rows()}});
    measure(model, mixture, *sample.rows, stage);
    stage.put("trace", trainer.trace().save_series());
    for (const auto& [name, series] : trainer.trace().series) {
        if (name == "start" || name == "neighbours") stage.values[name + "_loss"] = series.back();
    }
    stage.put("trace/pretraining", pretraining);
    stage.put("settings", settings(options));
    return {stage, assign(codes, mixture).clusters, std::move(start.graph)};
}

}  // namespace latent::vade
