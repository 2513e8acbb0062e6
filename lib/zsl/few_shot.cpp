#include "zsl/few_shot.hpp"

#include <cmath>

#include "density/mixture_prior.hpp"
#include "table/views.hpp"
#include "vae/inference.hpp"
#include "zsl/predict_options.hpp"
#include "zsl/shared/fit.hpp"
#include "zsl/transductive/trial.hpp"
#include "zsl/transductive/update.hpp"

namespace latent::zsl {
namespace {

/// The earlier rows are not at hand, so codes are drawn from their statistics, and get the
/// posterior variances of some `new_rows`.
std::vector<double> elbo_changes(const Prior& before, const Prior& after, const vae::Model& model,
                                 const RowSource& new_rows) {
    constexpr Index draws = 1024;
    const ClassStatistics& codes = before.statistics;
    const gmm::Mixture old_mixture = before.mixture();
    Random random(0, "elbo change");
    const Array sample = gathered(new_rows, random.subset(new_rows.rows(), draws));
    const auto log_variances = vae::encode(model, sample, false).log_variance;

    Matrix<float> mean(draws, codes.width());
    Matrix<float> log_variance(draws, codes.width());
    for (Index i = 0; i < draws; ++i) {
        const Index c = random.weighted(old_mixture.weights);
        for (Index j = 0; j < codes.width(); ++j) {
            const double deviation = std::sqrt(codes.scatter(c, j) / codes.count[c]);
            mean(i, j) = static_cast<float>(codes.mean(c, j) + deviation * random.normal());
            log_variance(i, j) = log_variances(i % sample.rows(), j);
        }
    }
    auto changes = density::MixturePrior(old_mixture).assign({mean, log_variance}).kl;
    const auto now = density::MixturePrior(after.mixture()).assign({mean, log_variance}).kl;
    std::ranges::transform(changes, now, changes.begin(), std::minus());
    return changes;
}

/// An unseen class becomes more like a seen one, the more labelled rows it has.
void lower_unseen_weights(Prior& prior) {
    std::optional<ClassRegression> regression;
    if (prior.is<KernelParams>()) regression = prior.regression();
    for (const Index c : prior.candidates(Candidates::unseen)) {
        const auto rows = static_cast<double>(prior.rows[c]);
        prior.unseen_weight[c] =
            std::min(prior.unseen_weight[c], regression ? regression->unseen_weight(rows)
                                                        : SharedSpace::unseen_weight(rows));
    }
}

/// The new labelled rows test EM on the prior `before` them.
bool em_is_safe(const Prior& before, const vae::Model& model, const Examples& examples,
                const Matrix<float>& unlabeled, const Options& options) {
    constexpr Index most_tested_rows = 4096;
    const auto rows = examples.row_numbers(true, most_tested_rows, options.seed);
    if (rows.empty()) return true;
    const Matrix<float> codes = vae::encode(model, *with_rows(examples.table.values, rows)).mean;
    return em_is_safe_on_rows(before, unlabeled, options.unlabeled_classes, codes,
                              take(examples.labels, rows));
}

}  // namespace

FewShotResult few_shot_update(Record stage, const Prior& before, const Examples& examples,
                              const Options& options, Progress& progress) {
    if (!before.classes.are_described())
        throw Error("a model without --attributes cannot be updated; train it again on all rows");
    const vae::Model model = vae::Model::load(stage);
    Prior start = before;
    if (const auto* linear = std::get_if<LinearPrior>(&before.predictor)) {
        progress.note("replacing the linear prior by a Gaussian process, for few-shot learning");
        start.predictor = KernelParams();
        start.calibration = linear->gp_calibration;
        start.predict_classes();
    }
    Prior prior = start;
    std::ranges::transform(prior.rows, examples.class_sizes(prior.classes.size()),
                           prior.rows.begin(), std::plus());
    check_class_counts(prior, examples, options.unlabeled_classes);
    add_code_statistics(model, *examples.table.values, examples.labels, prior.statistics);
    prior.predict_classes();
    lower_unseen_weights(prior);
    const auto unseen = prior.candidates(Candidates::unseen);
    if (!unseen.empty())
        progress.note(
            fmt::format("{} of the {} now have labelled rows",
                        std::ranges::count_if(unseen, [&](Index c) { return prior.rows[c] > 0; }),
                        counted(std::ssize(unseen), "unseen class")));
    if (const Rows unlabeled = examples.unlabeled()) {
        const Matrix<float> codes = vae::encode(model, *unlabeled).mean;
        const Candidates classes = options.unlabeled_classes;
        const Index used =
            prior.is<SharedPrior>()
                ? update_in_shared_space(prior, codes, classes, options.seed, progress)
                : transductive_update(prior, codes, classes,
                                      em_is_safe(start, model, examples, codes, options),
                                      options.seed, progress);
        stage.values["unlabeled_rows"] = stage.integer("unlabeled_rows") + used;
    }

    prior.save(stage);
    PredictOptions().save(stage, prior);
    const Strings hashes{stage.text("split_hash"), split_hash(examples, prior.classes)};
    stage.values["split_hash"] = Record{{}, {{"hashes", Array::of(hashes)}}}.checksum();
    stage.values["training_rows"] = stage.integer("training_rows") + std::ssize(examples.labels);
    return {std::move(stage), elbo_changes(before, prior, model, *examples.table.values)};
}

}  // namespace latent::zsl
