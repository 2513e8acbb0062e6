#include "zsl/linear/hyperparameter_search.hpp"

#include <map>
#include <set>

#include "checkpoint/scope.hpp"
#include "parallel/parallel_for.hpp"
#include "zsl/validation/calibrated_stacking.hpp"

namespace latent::zsl {
namespace {

constexpr int search_rounds = 2;
constexpr double expected_candidates = 40;  // only for showing progress
/// No GpTarget is simpler than another, so between them this gain is enough.
constexpr double least_gain_of_target = 0.01;

class CoordinateSearch {
public:
    CoordinateSearch(const ClassCrossValidation& cv, const Summary& summary, Index width,
                     Progress& progress)
        : cv_(cv), summary_(summary), width_(width), progress_(progress) {}

    const Hyperparameters& best() const { return best_; }

    Features& features(Normalisation kind) {
        return features_.try_emplace(kind, cv_.table, summary_, kind, width_).first->second;
    }

    void consider(const Hyperparameters& candidate) {
        if (!tried_.insert(candidate).second) return;
        const CvScore result = checkpointed("score", [&] { return cross_validate(candidate); });
        const bool other_target = candidate.shrinkage == best_.shrinkage &&
                                  candidate.kernel.gp_target != best_.kernel.gp_target;
        if (result.clearly_beats(best_result_) ||
            (other_target && result.score() > best_result_.score() + least_gain_of_target)) {
            best_ = candidate;
            best_result_ = result;
        }
    }

    void vary(double KernelParams::*coordinate, std::initializer_list<double> values) {
        for (const double value : values) {
            Hyperparameters candidate = best_;
            candidate.kernel.*coordinate = value;
            consider(candidate);
        }
    }

private:
    CvScore cross_validate(const Hyperparameters& candidate) {
        ranks::barrier();  // lets all ranks stop here
        const Features& input = features(candidate.normalisation);
        const std::pair encoder(candidate.normalisation, candidate.shrinkage);
        std::vector<FoldCosts> costs(cv_.folds.size());
        parallel_for(std::ssize(costs), [&](Index f) {
            const Fold& fold = cv_.folds[f];
            if (encoder != cached_encoder_)
                codes_[f] = {cv_, fold, mapped(input.values, input.lda(cv_, fold, encoder.second))};
            costs[f] = codes_[f].costs(cv_, fold, candidate.kernel);
        });
        cached_encoder_ = encoder;
        CvScore result = evaluate_folds(cv_, costs);
        progress_.detail(describe_hyperparameters(candidate) + ": " + result.describe());
        progress_.advance(std::min(static_cast<double>(tried_.size()) / expected_candidates, 1.0),
                          "cross-validating hyperparameters");
        return result;
    }

    const ClassCrossValidation& cv_;
    const Summary& summary_;
    Index width_;
    Progress& progress_;
    std::map<Normalisation, Features> features_;
    std::set<Hyperparameters> tried_;
    Hyperparameters best_;
    CvScore best_result_;
    std::optional<std::pair<Normalisation, double>> cached_encoder_;  // that gave codes_
    std::vector<FoldCodes> codes_{cv_.folds.size()};
};

}  // namespace

std::string describe_hyperparameters(const Hyperparameters& hyperparameters) {
    const auto& [normalisation, shrinkage, kernel] = hyperparameters;
    return fmt::format(
        "{} normalisation, LDA shrinkage {}, a Gaussian process for class {} (scaling_power {}, "
        "rbf_gamma {}, nugget {})",
        name_of(normalisation), shrinkage, name_of(kernel.gp_target), kernel.scaling_power,
        kernel.rbf_gamma, kernel.nugget);
}

std::pair<Hyperparameters, Features> choose_hyperparameters(const ClassCrossValidation& cv,
                                                            const Summary& summary, Index width,
                                                            Progress& progress) {
    CoordinateSearch search(cv, summary, width, progress);
    const auto normalisations = possible_normalisations(summary);
    for (int round = 0; round < search_rounds && !cv.folds.empty(); ++round) {
        for (const Normalisation normalisation : normalisations) {
            if (normalisations.size() > 1)
                search.consider({normalisation, search.best().shrinkage, search.best().kernel});
        }
        // Variances are diagonal, so the best target depends on the axes, and is varied with them.
        // Squared deviations need the columns' own axes.
        Hyperparameters candidate = search.best();
        for (const double shrinkage : {0.0, 0.5, 2.0, 0.05, 0.001}) {
            for (const GpTarget target :
                 {GpTarget::means, GpTarget::variances, GpTarget::squared_deviations}) {
                candidate.shrinkage = shrinkage;
                candidate.kernel.gp_target = target;
                if (target != GpTarget::squared_deviations || shrinkage == 0)
                    search.consider(candidate);
            }
        }
        search.vary(&KernelParams::nugget, {0.15, 0.5, 1.5, 0.03, 0.003});
        search.vary(&KernelParams::rbf_gamma, {0.25, 0.08, 0.01, 0.6, 1.5});
        search.vary(&KernelParams::scaling_power, {0.5, 1.0});
    }
    return {search.best(), std::move(search.features(search.best().normalisation))};
}

}  // namespace latent::zsl
