#include "vade/training.hpp"

#include <cmath>

#include "base/phases.hpp"
#include "checkpoint/scope.hpp"
#include "gmm/fit.hpp"
#include "gmm/score/scorer.hpp"
#include "math/eigen.hpp"
#include "preprocess/row_hashes.hpp"
#include "vade/terms.hpp"
#include "vae/inference.hpp"

namespace latent::vade {
namespace {

struct Assignment {
    SoftLabels labels;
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
        const auto row = table.row(i);
        result.kl -= density::softmax(row) / rows;
        result.labels.add(std::ranges::max_element(row) - row.begin(), row);
    }
    auto weights = as_eigen(result.weights);
    weights = as_eigen(table).cast<double>().colwise().sum();
    weights = (weights / weights.sum()).cwiseMax(min_weight);
    return result;
}

/// The paper's initial clusters: those of one diagonal mixture on the codes.
neighbors::Partition mixture_partition(const Matrix<float>& codes, Index clusters, Index seed) {
    const Array points = Array::of(codes.view());
    clusters = std::ssize(distinct_rows(*rows_of(points), clusters));
    if (clusters == 1) return neighbors::Partition(codes.rows());
    Progress silent;
    const gmm::FitOptions options{.components = {clusters},
                                  .models = {gmm::Covariance::diag},
                                  .search = {gmm::Init::k_means_plus_plus, 1, 0, 100, 1e-4, seed}};
    const gmm::Model model = gmm::fit(embedding_table(rows_of(points)), {}, options, silent).model;
    const auto found = gmm::Scorer(model.mixture)(model.encode(points)).clusters;
    neighbors::Partition partition(found.begin(), found.end());
    neighbors::renumber_by_size(partition);
    return partition;
}

void report_start(const Start& start, const Problem& problem, Progress& progress) {
    if (const Shape& shape = problem.image_shape; !shape.empty())
        progress.note(fmt::format("the rows are images of {} x {}, and are compared by {}",
                                  shape[0], shape[1],
                                  start.image_shape.empty() ? "their pixels" : "HOG features"));
    const Level& best = start.levels.best();
    if (!best.method.empty())
        progress.note(
            fmt::format("starting from {}, by {}; their stability under resampling is {:.2f}",
                        counted(best.clusters(), "cluster"), best.method, best.stability));
    if (problem.options.clusters > 0) return;
    if (best.clusters() == 1)
        progress.note("no valley separates any of the rows, so they are one cluster");
    Strings others;
    for (const Level& level : start.levels.all) {
        if (&level != &best && level.clusters() > 1)
            others.push_back(fmt::format("{} ({:.2f})", level.clusters(), level.stability));
    }
    if (!others.empty())
        progress.note("other numbers of clusters, and their stability: " + join(others, ", "));
}

/// The default recipe's clusters: those of the model to start from, one of its levels, or new ones.
Start start_of(const Problem& problem, const vae::Model& model, Index seed, Progress& progress) {
    const Options& options = problem.options;
    const auto& [earlier, prior, stage] = problem.start;
    auto stored = Levels::load(stage, checksum(*problem.sample), problem.sample->rows());
    const bool by_pixels =
        stage.values.contains("image_features") && stage.text("image_features") == "pixels";
    const auto level = stored ? stored->find(options.clusters) : std::nullopt;
    const bool known = prior || level;
    Start start = find_start(model.preprocessing, problem.sample,
                             {options.clusters, options.resolution,
                              known && by_pixels ? Shape() : problem.image_shape, seed, known},
                             progress);
    if (level) {
        start.levels = {std::move(stored->all), *level};
    } else if (prior) {
        start.levels = {{{assign(encode(earlier, *problem.sample), *prior).labels}}};
    }
    return start;
}

/// The mixture over the codes that training starts from.
gmm::Mixture initial_mixture(const Problem& problem, const vae::Model& model,
                             const std::optional<Start>& start, Index seed) {
    if (problem.start.prior) return *problem.start.prior;
    const vae::Encoded codes = encode(model, *problem.sample);
    if (start) {
        const Level& level = start->levels.best();
        return mixture_of({codes.mean, codes.log_variance}, level.labels.clusters,
                          level.clusters());
    }
    const Index clusters = problem.options.clusters;
    return mixture_of({codes.mean, codes.log_variance},
                      mixture_partition(codes.mean, clusters, seed), clusters);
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

struct Effort {
    Index epochs;
    double rate_factor;  ///< of the learning rate
};

/// A network whose validation loss has stopped falling would go on to overfit. So it first gets a
/// short, slow training, and a longer one only if that does not teach it the clusters.
std::vector<Effort> efforts_for(const Problem& problem, const Run& run) {
    constexpr Index least_epochs = 5;
    if (problem.options.epochs) return {{*problem.options.epochs, 1}};
    const auto& trace = run.pretraining;
    const bool converged = trace
                               ? run.model.is_of_counts() ||
                                     5 * trace->kept_epoch <= 4 * problem.pretraining.epochs.value()
                               : !problem.untrained;
    std::vector<Effort> efforts;
    Effort effort{std::max(trace ? trace->kept_epoch / 6 : 0, least_epochs), 0.25};
    for (; converged && 2 * effort.epochs <= problem.most_epochs; effort.epochs *= 4) {
        efforts.push_back(effort);
        effort.rate_factor = std::min(2 * effort.rate_factor, 1.0);
    }
    efforts.push_back({problem.most_epochs, converged ? effort.rate_factor : 1});
    return efforts;
}

/// Whether the `clusters` are the labels, for nearly all rows whose label is sure.
bool has_learnt(const SoftLabels& labels, const neighbors::Partition& clusters) {
    constexpr float sure = 0.9F;
    constexpr Index rows_per_error = 100;
    Index errors = 0;
    for (std::size_t i = 0; i < clusters.size(); ++i)
        errors += labels.confidences[i] > sure && labels.clusters[i] != clusters[i];
    return errors * rows_per_error <= std::ssize(clusters);
}

/// Trains the networks and the mixture of `run` together: with a `start` by the default recipe.
void train_with_mixture(const Problem& problem, const std::optional<Start>& start, Effort effort,
                        Index seed, Run& run, Progress& progress) {
    const Options& options = problem.options;
    // The pseudo-label losses would bias the weights, so these stay the shares of the clusters.
    const Prior prior(run.model.parameters, run.mixture, start.has_value());
    const auto kl = std::make_shared<MixtureKl>(prior);
    // The validation rows take part in the clustering, but the decoder never learns them.
    const auto reconstruction = vae::reconstruction_term(
        &vae::Codes::sample, 1, start ? among(problem.sampled_rows, run.held_out) : run.held_out);
    vae::Phase phase{"clustering",
                     {{reconstruction}, {kl}},
                     effort.epochs,
                     options.batch_size.value(),
                     options.learning_rate.value() * effort.rate_factor};
    if (start) {
        add_graph_terms(phase, prior, *start, problem.sample, options, seed);
    } else {
        use_paper_schedule(phase);
    }
    progress.note(fmt::format("training the networks with a mixture of {} for {}",
                              counted(prior.components(), "component"),
                              counted(phase.epochs, "epoch")));
    const Rows data = start ? problem.sample : problem.rows;
    vae::Trainer trainer(run.model, data, {RowSet::all(data->rows())}, {phase},
                         options.precision.value(), seed, progress);
    trainer.run();
    run.trace = trainer.trace();
    run.reseeded = kl->reseeded();
    run.training_rows = data->rows();

    const vae::Encoded codes = encode(run.model, *problem.sample);
    run.mixture = prior.mixture(run.model.parameters);
    if (!start) run.mixture.weights = assign(codes, run.mixture).weights;
    run.clusters = assign(codes, run.mixture).labels.clusters;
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
    Run run{problem.start.model, restart};
    if (problem.untrained) run.model.initialise(seed);
    Phases phases(progress);
    phases.next(0.3);
    vae::TrainOptions pretraining = problem.pretraining;
    pretraining.seed = seed;
    run.held_out = held_out_rows(problem.rows->rows(), pretraining);
    if (options.pretrain_epochs == 0) {
        run.model.check(*problem.rows);
    } else {
        run.pretraining = vae::train(run.model, problem.rows, pretraining, phases).trace;
    }

    phases.next(0.4);
    std::optional<Start> start;
    if (options.recipe == Recipe::graph) {
        start = checkpointed("start", [&] { return start_of(problem, run.model, seed, phases); });
        report_start(*start, problem, progress);
    }
    run.mixture =
        checkpointed("mixture", [&] { return initial_mixture(problem, run.model, start, seed); });

    const auto efforts = efforts_for(problem, run);
    for (const Effort& effort : efforts) {
        Run attempt = run;
        train_with_mixture(problem, start, effort, seed, attempt,
                           phases.next_of(&efforts.back() - &effort + 1));
        if (&effort != &efforts.back() &&
            !has_learnt(start.value().levels.best().labels, attempt.clusters))
            continue;
        run = std::move(attempt);
        break;
    }
    if (start) {
        run.normalised_cut =
            normalised_cut(contracted(start->graph, run.clusters), start->graph.size());
        run.levels = std::move(start->levels);
        run.by_hog = !start->image_shape.empty();
        run.from_levels = !problem.start.prior;
    }

    constexpr Index elbo_rows = 8192;
    const auto chosen = Random(0, "measure").subset(problem.sample->rows(), elbo_rows);
    const vae::Encoded measured = encode(run.model, gathered(*problem.sample, chosen), true);
    run.kl = assign(measured, run.mixture).kl;
    run.elbo = as_eigen(measured.reconstruction).mean() - run.kl;
    return run;
}

Record save_stage(const Run& run, const Problem& problem) {
    const Options& options = problem.options;
    Record stage = run.model.save("vade");
    stage.erase("prior");  // stored as a mixture instead
    run.held_out.save(stage);
    Record mixture = run.mixture.save();
    stage.arrays.merge(mixture.arrays);
    stage.values.merge(mixture.values);
    stage.values.insert({{"components", run.mixture.components()},
                         {"reseeded", run.reseeded},
                         {"training_rows", run.training_rows},
                         {"elbo", run.elbo},
                         {"kl", run.kl},
                         {"kept_restart", run.restart},
                         {"settings/recipe", name_of(options.recipe)},
                         {"settings/restarts", options.restarts},
                         {"settings/pretrain_epochs", options.pretrain_epochs.value()},
                         {"settings/epochs", run.trace.epochs},
                         {"settings/batch_size", options.batch_size.value()},
                         {"settings/learning_rate", options.learning_rate.value()},
                         {"settings/precision", name_of(options.precision.value())},
                         {"settings/seed", options.seed}});
    if (run.normalised_cut)
        stage.values.insert({{"normalised_cut", *run.normalised_cut},
                             {"settings/start_weight", options.start_weight},
                             {"settings/neighbour_weight", options.neighbour_weight}});
    if (!problem.image_shape.empty())
        stage.values["image_features"] = run.by_hog ? "hog" : "pixels";
    if (run.from_levels) stage.values["stability"] = run.levels.best().stability;
    if (run.levels.all.size() > 1) run.levels.save(stage, checksum(*problem.sample));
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
