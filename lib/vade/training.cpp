#include "vade/training.hpp"

#include <cmath>

#include "base/phases.hpp"
#include "checkpoint/scope.hpp"
#include "math/eigen.hpp"
#include "vade/initialisation.hpp"
#include "vade/terms.hpp"
#include "vae/inference.hpp"

namespace latent::vade {
namespace {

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

/// Whether the model of `run` has lost no cluster, and gives nearly all rows one that has most of
/// their votes.
bool has_learnt(const Start& start, const Run& run) {
    constexpr double tolerated_regret = 0.02;
    const SoftLabels& labels = start.levels.best().labels;
    return neighbors::occupied_clusters(run.clusters) >=
               neighbors::occupied_clusters(labels.clusters) &&
           labels.regret(run.clusters, run.mixture.components()) <= tolerated_regret;
}

/// Trains the networks and the mixture of `run` together: with a `start` by the default recipe.
void train_with_mixture(const Problem& problem, const std::optional<Start>& start, Effort effort,
                        Index seed, Run& run, Progress& progress) {
    const Options& options = problem.options;
    // The pseudo-label losses would bias the weights, so these stay the shares of the clusters.
    const vae::LearntPrior prior(run.model.parameters, run.mixture, start.has_value());
    const auto kl = std::make_shared<vae::MixtureKl>(prior);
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
    const auto responsibilities = [&] {
        return density::MixturePrior(run.mixture).assign(codes.posteriors()).responsibilities;
    };
    if (!start) {                             // the weights that maximise the ELBO
        constexpr double min_weight = 1e-15;  // keeps its logarithm finite
        auto weights = as_eigen(run.mixture.weights);
        weights = as_eigen(responsibilities()).cast<double>().colwise().sum();
        weights = (weights / weights.sum()).cwiseMax(min_weight);
    }
    run.clusters = SoftLabels::of(responsibilities()).clusters;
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
        if (&effort != &efforts.back() && !has_learnt(start.value(), attempt)) continue;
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
    const vae::Encoded measured = encode(run.model, *problem.sample, chosen, true);
    run.kl = density::MixturePrior(run.mixture).assign(measured.posteriors()).mean_kl();
    run.elbo = as_eigen(measured.reconstruction).mean() - run.kl;
    return run;
}

}  // namespace latent::vade
