#include "zsl/linear/hyperparameters.hpp"

#include <map>
#include <set>

#include "checkpoint/scope.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::zsl {
namespace {

class Search {
public:
    Search(const ClassCrossValidation& cv, const Summary& summary, Index width, Progress& progress)
        : cv_(cv), summary_(summary), width_(width), progress_(progress) {}

    const Hyperparameters& best() const { return best_; }

    Features& features(Normalisation units) {
        return features_.try_emplace(units, cv_.table, summary_, units, width_).first->second;
    }

    void consider(const Hyperparameters& hyperparameters) {
        if (!tried_.insert(hyperparameters).second) return;
        const CvScore cv_score =
            checkpointed("verdict", [&] { return cross_validate(hyperparameters); });
        // No kind of foretelling is the natural one, so among those a small gain decides.
        const bool level_field =
            hyperparameters.shrinkage == best_.shrinkage &&
            hyperparameters.kernel_params.gp_target != best_.kernel_params.gp_target;
        if (cv_score.clearly_beats(verdict_) ||
            (level_field && cv_score.score() > verdict_.score() + 0.01)) {
            best_ = hyperparameters;
            verdict_ = cv_score;
        }
    }

    void vary(double KernelParams::*choice, std::initializer_list<double> values) {
        for (const double value : values) {
            Hyperparameters hyperparameters = best_;
            hyperparameters.kernel_params.*choice = value;
            consider(hyperparameters);
        }
    }

private:
    CvScore cross_validate(const Hyperparameters& hyperparameters) {
        ranks::barrier();  // in case of a stop
        encode(hyperparameters);
        std::vector<FoldCosts> fold_costs(codes_.size());
        parallel_for(std::ssize(fold_costs), [&](Index f) {
            fold_costs[f] = codes_[f].costs(cv_, cv_.folds[f], hyperparameters.kernel_params);
        });
        CvScore cv_score = evaluate_folds(cv_, fold_costs);
        progress_.detail(fmt::format("{}: accuracy {:.3f}, harmonic mean {:.3f}",
                                     hyperparameters.describe(), cv_score.unseen_accuracy,
                                     cv_score.harmonic_mean));
        progress_.advance(std::min(static_cast<double>(tried_.size()) / 40, 1.0),
                          "trying designs on held-out classes");
        return cv_score;
    }

    void encode(const Hyperparameters& hyperparameters) {
        if (!codes_.empty() && hyperparameters.units == encoded_.units &&
            hyperparameters.shrinkage == encoded_.shrinkage)
            return;
        encoded_ = hyperparameters;
        const Features& input = features(hyperparameters.units);
        codes_.resize(cv_.folds.size());
        parallel_for(std::ssize(codes_), [&](Index f) {
            const Fold& fold = cv_.folds[f];
            codes_[f] = {
                cv_, fold,
                mapped(input.values, fold_lda(cv_, fold, input, hyperparameters.shrinkage))};
        });
    }

    const ClassCrossValidation& cv_;
    const Summary& summary_;
    Index width_;
    Progress& progress_;
    std::map<Normalisation, Features> features_;
    std::set<Hyperparameters> tried_;
    Hyperparameters best_;
    CvScore verdict_;  // on the best
    Hyperparameters encoded_;
    std::vector<FoldCodes> codes_;
};

}  // namespace

std::string Hyperparameters::describe() const {
    return fmt::format("{} units, shrinkage {}, {} foretold, power {}, sharpness {}, nugget {}",
                       name_of(units), shrinkage, name_of(kernel_params.gp_target),
                       kernel_params.power, kernel_params.rbf_gamma, kernel_params.nugget);
}

FoldCodes::FoldCodes(const ClassCrossValidation& cv, const Fold& fold, const Matrix<float>& codes)
    : statistics(cv.classes(), codes.columns()), test(take(codes, fold.test)) {
    for (const Index row : fold.training) statistics.observe(cv.labels[row], codes.row(row));
}

FoldCosts FoldCodes::costs(const ClassCrossValidation& cv, const Fold& fold,
                           const KernelParams& kernel_params) const {
    return GaussianProcess(cv.attributes, fold.seen, statistics, kernel_params)
        .predict(statistics)
        .costs(test.view());
}

Matrix<float> fold_lda(const ClassCrossValidation& cv, const Fold& fold, const Features& features,
                       double shrinkage) {
    return shrinkage_lda(take(features.values, fold.training), take(cv.labels, fold.training),
                         cv.classes(), shrinkage);
}

std::pair<Hyperparameters, Features> choose_hyperparameters(const ClassCrossValidation& cv,
                                                            const Summary& summary, Index width,
                                                            Progress& progress) {
    Search search(cv, summary, width, progress);
    const auto choices = possible_normalisations(summary);
    for (int round = 0; round < 2 && !cv.folds.empty(); ++round) {
        for (const Normalisation units : choices) {
            if (choices.size() > 1)
                search.consider({units, search.best().shrinkage, search.best().kernel_params});
        }
        // Variances are diagonal, so what they show depends on the axes; departures need the
        // columns' own.
        for (Hyperparameters hyperparameters = search.best();
             const double shrinkage : {0.0, 0.5, 2.0, 0.05, 0.001}) {
            for (const GpTarget gp_target :
                 {GpTarget::means, GpTarget::variances, GpTarget::departures}) {
                hyperparameters.shrinkage = shrinkage;
                hyperparameters.kernel_params.gp_target = gp_target;
                if (gp_target != GpTarget::departures || shrinkage == 0)
                    search.consider(hyperparameters);
            }
        }
        search.vary(&KernelParams::nugget, {0.15, 0.5, 1.5, 0.03, 0.003});
        search.vary(&KernelParams::rbf_gamma, {0.25, 0.08, 0.01, 0.6, 1.5});
        search.vary(&KernelParams::power, {0.5, 1.0});
    }
    return {search.best(), std::move(search.features(search.best().units))};
}

}  // namespace latent::zsl
