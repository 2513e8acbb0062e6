#include "zsl/linear/hyperparameter_search.hpp"

#include <array>
#include <map>
#include <set>

#include "checkpoint/scope.hpp"
#include "zsl/validation/calibrated_stacking.hpp"

namespace latent::zsl {
namespace {

constexpr int search_rounds = 2;
/// The values that are tried. Of those that score alike, the earliest is kept.
constexpr std::array searched_shrinkages{0.0, 0.5, 2.0, 0.05, 0.001};
constexpr std::array searched_nuggets{0.15, 0.5, 1.5, 0.03, 0.003};
constexpr std::array searched_rbf_gammas{0.25, 0.08, 0.01, 0.6, 1.5};
constexpr double expected_candidates = 40;  // only for showing progress
/// No GpTarget is simpler than another, so between them this gain is enough.
constexpr double least_gain_of_target = 0.01;

struct CoordinateSearch {
    CoordinateSearch(const ClassCrossValidation& folds, const Summary& columns, Index units,
                     Progress& log)
        : cv(folds), summary(columns), width(units), progress(log) {}

    Hyperparameters run(std::span<const Normalisation> normalisations) {
        for (int round = 0; round < search_rounds && !cv.folds.empty(); ++round) {
            for (const Normalisation normalisation : normalisations) {
                if (normalisations.size() > 1)
                    consider({normalisation, best.shrinkage, best.kernel});
            }
            // Variances are diagonal, so the best target depends on the axes, and is varied with
            // them. Squared deviations need the columns' own axes.
            Hyperparameters candidate = best;
            for (const double shrinkage : searched_shrinkages) {
                for (const GpTarget target :
                     {GpTarget::means, GpTarget::variances, GpTarget::squared_deviations}) {
                    candidate.shrinkage = shrinkage;
                    candidate.kernel.gp_target = target;
                    if (target != GpTarget::squared_deviations || shrinkage == 0)
                        consider(candidate);
                }
            }
            vary(&KernelParams::nugget, searched_nuggets);
            vary(&KernelParams::rbf_gamma, searched_rbf_gammas);
        }
        return best;
    }

    Features& features(Normalisation kind) {
        return by_normalisation.try_emplace(kind, cv.table, summary, kind, width).first->second;
    }

    void consider(const Hyperparameters& candidate) {
        if (!tried.insert(candidate).second) return;
        const CvScore result = checkpointed("score", [&] { return cross_validate(candidate); });
        const bool other_target = candidate.shrinkage == best.shrinkage &&
                                  candidate.kernel.gp_target != best.kernel.gp_target;
        if (result.clearly_beats(best_result) ||
            (other_target && result.score() > best_result.score() + least_gain_of_target)) {
            best = candidate;
            best_result = result;
        }
    }

    void vary(double KernelParams::*coordinate, std::span<const double> values) {
        for (const double value : values) {
            Hyperparameters candidate = best;
            candidate.kernel.*coordinate = value;
            consider(candidate);
        }
    }

    CvScore cross_validate(const Hyperparameters& candidate) {
        ranks::barrier();  // lets all ranks stop here
        const Features& input = features(candidate.normalisation);
        const std::pair encoder(candidate.normalisation, candidate.shrinkage);
        const auto costs = cv.costs([&](Index f, const Fold& fold) {
            if (encoder != cached_encoder)
                codes[f] = {cv, fold, product(input.values, input.lda(cv, fold, encoder.second))};
            return codes[f].costs(cv, fold, candidate.kernel);
        });
        cached_encoder = encoder;
        CvScore result = evaluate_folds(cv, costs);
        progress.detail(describe_hyperparameters(candidate) + ": " + result.describe());
        progress.advance(std::min(static_cast<double>(tried.size()) / expected_candidates, 1.0),
                         "cross-validating hyperparameters");
        return result;
    }

    const ClassCrossValidation& cv;
    const Summary& summary;
    Index width;
    Progress& progress;
    std::map<Normalisation, Features> by_normalisation;
    std::set<Hyperparameters> tried;
    Hyperparameters best;
    CvScore best_result;
    std::optional<std::pair<Normalisation, double>> cached_encoder;  // that gave codes
    std::vector<FoldCodes> codes{cv.folds.size()};
};

}  // namespace

std::string describe_hyperparameters(const Hyperparameters& hyperparameters) {
    const auto& [normalisation, shrinkage, kernel] = hyperparameters;
    return fmt::format(
        "{} normalisation, LDA shrinkage {}, a Gaussian process for class {} (rbf_gamma {}, nugget "
        "{})",
        name_of(normalisation), shrinkage, name_of(kernel.gp_target), kernel.rbf_gamma,
        kernel.nugget);
}

std::pair<Hyperparameters, Features> choose_hyperparameters(const ClassCrossValidation& cv,
                                                            const Summary& summary, Index width,
                                                            Index seed, Progress& progress) {
    const auto normalisations = possible_normalisations(summary);
    if (cv.classes() > most_searched_classes) {
        const auto sample = cv.sample_of_classes(most_searched_classes, seed);
        const Summary columns = summarise(sample.table);
        const auto best = CoordinateSearch(sample, columns, width, progress).run(normalisations);
        return {best, {cv.table, summary, best.normalisation, width}};
    }
    CoordinateSearch search(cv, summary, width, progress);
    const Hyperparameters best = search.run(normalisations);
    return {best, std::move(search.features(best.normalisation))};
}

}  // namespace latent::zsl
