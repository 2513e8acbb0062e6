#include "vade/training.hpp"

#include <cmath>

#include "base/phases.hpp"
#include "checkpoint/scope.hpp"
#include "math/eigen.hpp"
#include "vade/init/consensus.hpp"
#include "vade/init/mixtures.hpp"
#include "vade/terms.hpp"
#include "vae/inference.hpp"

namespace latent::vade {
namespace {

/// Of the learning rate. At the full one, a network would go on to learn the noise of counts.
constexpr double count_rate_factor = 0.25;

struct Assignment {
    neighbors::Partition clusters;
    std::vector<double> weights;  ///< the mean of q(c|x), which maximises the ELBO
    double kl = 0;                ///< per row
};

Assignment assign(const vae::Encoded& codes, const gmm::Mixture& mixture) {
    constexpr double min_weight = 1e-15;  // keeps its logarithm finite
    Matrix<float> table(codes.mean.rows(), mixture.components());
    density::MixturePrior(mixture).log_joint({codes.mean, codes.log_variance}, table);
    Assignment result{{}, std::vector<double>(table.columns())};
    const auto rows = static_cast<double>(table.rows());
    for (Index i = 0; i < table.rows(); ++i) {
        result.clusters.push_back(std::ranges::max_element(table.row(i)) - table.row(i).begin());
        result.kl -= density::softmax(table.row(i)) / rows;
    }
    auto weights = as_eigen(result.weights);
    weights = as_eigen(table).cast<double>().colwise().sum();
    weights = (weights / weights.sum()).cwiseMax(min_weight);
    return result;
}

struct Initialisation {
    void serialize(auto& archive) { archive(partition, mixture, graph); }

    neighbors::Partition partition;
    gmm::Mixture mixture;
    std::optional<neighbors::KnnGraph> graph;
};

Initialisation initialise(const Problem& problem, const vae::Model& model, Index seed,
                          Progress& progress) {
    const Index clusters = problem.options.clusters;
    const vae::Encoded codes = encode(model, *problem.sample);
    Initialisation init;
    KnnFeatures features;
    if (problem.options.recipe == Recipe::graph) {
        features = checkpointed("features", [&] {
            return knn_features(model, problem.sample, codes.mean, problem.image_shape, seed);
        });
        // At most a quarter of an average cluster, so that all neighbours can be in one.
        const Index k = std::clamp<Index>(problem.sample->rows() / (4 * clusters), 3, 30);
        init.graph =
            checkpointed("graph", [&] { return neighbors::KnnGraph(features.combined, k); });
    }
    if (const auto& prior = problem.start.prior)
        return {assign(codes, *prior).clusters, *prior, std::move(init.graph)};
    init.partition = init.graph
                         ? consensus_partition(*init.graph, features, clusters, seed, progress)
                         : mixture_partition(codes.mean, clusters, gmm::Covariance::diag, seed);
    init.mixture = mixture_of({codes.mean, codes.log_variance}, init.partition, clusters);
    return init;
}

/// For a table of only the `rows`, which ascend.
HeldOutRows among(std::span<const Index> rows, const HeldOutRows& held_out) {
    HeldOutRows result{std::ssize(rows)};
    for (const Index row : held_out.rows) {
        const auto found = std::ranges::lower_bound(rows, row);
        if (found != rows.end() && *found == row) result.rows.push_back(found - rows.begin());
    }
    return result;
}

}  // namespace

void use_paper_schedule(vae::Phase& phase) {
    phase.schedule = [epochs = static_cast<double>(phase.epochs)](double step, double steps) {
        return std::max(std::pow(0.9, std::floor(step * epochs / steps / 10)), 0.1);
    };
    phase.adam_epsilon = 1e-4;
}

Run train(const Problem& problem, Index restart, Progress& progress) {
    const Options& options = problem.options;
    const Index seed =
        restart == 1 ? options.seed : Random(options.seed, "restart", restart).below(1'000'000'000);
    Run run{problem.start.model, {restart}};
    vae::Model& model = run.model;
    if (problem.untrained) model.initialise(seed);
    Phases phases(progress);
    phases.next(0.4);
    vae::TrainOptions pretraining = problem.pretraining;
    pretraining.seed = seed;
    run.held_out = held_out_rows(problem.rows->rows(), pretraining);
    if (options.pretrain_epochs == 0) {
        model.check(*problem.rows);
    } else {
        run.pretraining = vae::train(model, problem.rows, pretraining, phases).trace;
    }
    phases.next(0.3);
    Initialisation init =
        checkpointed("init", [&] { return initialise(problem, model, seed, phases); });

    const Prior prior(model.parameters, init.mixture);
    const auto kl = std::make_shared<MixtureKl>(prior);
    // The validation rows take part in the clustering, but the decoder never learns them.
    const auto reconstruction = vae::reconstruction_term(
        &vae::Codes::sample, 1,
        init.graph ? among(problem.sampled_rows, run.held_out) : run.held_out);
    vae::Phase phase{"clustering",
                     {{reconstruction}, {kl}},
                     options.epochs.value(),
                     options.batch_size.value(),
                     options.learning_rate.value() *
                         (init.graph && model.is_of_counts() ? count_rate_factor : 1)};
    if (init.graph) {
        add_graph_terms(phase, prior, *init.graph, init.partition, problem.sample,
                        problem.image_shape, options, seed);
    } else {
        use_paper_schedule(phase);
    }
    progress.note(fmt::format("training the networks with a mixture of {} for {}",
                              counted(options.clusters, "component"),
                              counted(phase.epochs, "epoch")));
    const Rows data = init.graph ? problem.sample : problem.rows;
    vae::Trainer trainer(model, data, {RowSet::all(data->rows())}, {phase},
                         options.precision.value(), seed, phases.next(1));
    trainer.run();
    run.trace = trainer.trace();
    run.reseeded = kl->reseeded();
    run.training_rows = data->rows();

    // The graph's terms bias the weights, so these end with an EM step.
    const vae::Encoded codes = encode(model, *problem.sample);
    run.mixture = prior.mixture(model.parameters);
    run.mixture.weights = assign(codes, run.mixture).weights;
    run.score.clusters = assign(codes, run.mixture).clusters;
    run.score.graph = std::move(init.graph);

    constexpr Index elbo_rows = 8192;
    const auto chosen = Random(0, "measure").subset(problem.sample->rows(), elbo_rows);
    const vae::Encoded measured = encode(model, gathered(*problem.sample, chosen), true);
    run.kl = assign(measured, run.mixture).kl;
    run.score.elbo = as_eigen(measured.reconstruction).mean() - run.kl;
    return run;
}

Record save_stage(const Run& run, const Options& options) {
    Record stage = run.model.save("vade");
    stage.erase("prior");  // stored as a mixture instead
    run.held_out.save(stage);
    Record mixture = run.mixture.save();
    stage.arrays.merge(mixture.arrays);
    stage.values.merge(mixture.values);
    stage.values.insert({{"components", options.clusters},
                         {"reseeded", run.reseeded},
                         {"training_rows", run.training_rows},
                         {"elbo", run.score.elbo},
                         {"kl", run.kl},
                         {"kept_restart", run.score.restart},
                         {"settings/recipe", name_of(options.recipe)},
                         {"settings/restarts", options.restarts},
                         {"settings/pretrain_epochs", options.pretrain_epochs.value()},
                         {"settings/epochs", options.epochs.value()},
                         {"settings/batch_size", options.batch_size.value()},
                         {"settings/learning_rate", options.learning_rate.value()},
                         {"settings/precision", name_of(options.precision.value())},
                         {"settings/seed", options.seed}});
    if (const auto& graph = run.score.graph)
        stage.values.insert(
            {{"normalised_cut", normalised_cut(*graph, run.score.clusters, options.clusters)},
             {"settings/start_weight", options.start_weight},
             {"settings/neighbour_weight", options.neighbour_weight}});
    stage.put("trace", run.trace.save_series());
    for (const std::string name : graph_term_names) {
        if (run.trace.series.contains(name))
            stage.values[name + "_loss"] = run.trace.series.at(name).back();
    }
    if (run.pretraining) {
        stage.put("trace/pretraining", run.pretraining->save_series());
        stage.values["trace/pretraining/kept_epoch"] = run.pretraining->kept_epoch;
    }
    return stage;
}

}  // namespace latent::vade
