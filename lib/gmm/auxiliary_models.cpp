#include "gmm/auxiliary_models.hpp"

#include "gmm/anomaly/cross_validation.hpp"
#include "gmm/anomaly/ensemble_fit.hpp"
#include "gmm/copula/fit.hpp"
#include "gmm/encoded_rows.hpp"
#include "gmm/score/scorer.hpp"

namespace latent::gmm {
namespace {

std::optional<Copula> copula_for(const Model& model, const TrainingRows& training, Index seed) {
    const Scorer scorer(model.mixture);
    const auto assign = [&](const Array& rows, const RowSupervision& known) {
        std::vector<Index> clusters;
        for (const Index likeliest : scorer(model.encode(rows)).clusters) {
            const Index label = known.label(std::ssize(clusters));
            const Index component = label >= 0 ? label : likeliest;
            clusters.push_back(component < 0 ? -1 : model.cluster_of[component]);
        }
        return clusters;
    };
    return fit_copula(training.table, training.summary, training.supervision, assign, seed);
}

}  // namespace

void add_auxiliary_models(Record& stage, const TrainingRows& training,
                          const AuxiliaryOptions& options) {
    const Model model = Model::load(stage);
    if (!model.automatic && !is_optimistic(model.mixture, stage.integer("training_rows"))) return;
    std::optional<EnsembleFit> fit;
    if (model.automatic) {
        if (const auto copula = copula_for(model, training, options.seed))
            stage.put("copula", copula->save());
        fit = fit_anomaly_ensemble(training.table, training.summary, training.supervision,
                                   options.shared);
    }
    if (fit) fit->ensemble.save(stage);
    const Optimism optimism =
        fit ? fit->optimism
            : log_likelihood_optimism(
                  EncodedRows(model, training).problem(model.mixture.components()), model.mixture);
    optimism.renumbered(training.chosen).save(stage);
}

}  // namespace latent::gmm
