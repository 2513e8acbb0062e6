#include "zsl/linear/hyperparameters.hpp"

#include <map>
#include <set>

#include "parallel/parallel_for.hpp"
#include "checkpoint/scope.hpp"

namespace latent::zsl {
namespace {

class Search {
public:
    Search(const Study& study, const Summary& summary, Index width, Progress& progress)
        : study_(study), summary_(summary), width_(width), progress_(progress) {}

    const Design& best() const { return best_; }

    Features& features(Units units) {
        return features_.try_emplace(units, study_.table, summary_, units, width_).first->second;
    }

    void consider(const Design& design) {
        if (!tried_.insert(design).second) return;
        const Verdict verdict = job::once("verdict", [&] { return rehearse(design); });
        // No kind of foretelling is the natural one, so among those a small gain decides.
        const bool level_field = design.shrinkage == best_.shrinkage &&
                                 design.smoothing.foretold != best_.smoothing.foretold;
        if (verdict.clearly_beats(verdict_) ||
            (level_field && verdict.merit() > verdict_.merit() + 0.01)) {
            best_ = design;
            verdict_ = verdict;
        }
    }

    void vary(double Smoothing::*choice, std::initializer_list<double> values) {
        for (const double value : values) {
            Design design = best_;
            design.smoothing.*choice = value;
            consider(design);
        }
    }

private:
    Verdict rehearse(const Design& design) {
        ranks::meet();  // in case of a stop
        encode(design);
        std::vector<Trial> trials(codes_.size());
        parallel_for(std::ssize(trials), [&](Index f) {
            trials[f] = codes_[f].trial(study_, study_.folds[f], design.smoothing);
        });
        Verdict verdict = judge(study_, trials);
        progress_.detail(fmt::format("{}: accuracy {:.3f}, harmonic mean {:.3f}", design.describe(),
                                     verdict.unseen_accuracy, verdict.harmonic_mean));
        progress_.advance(std::min(static_cast<double>(tried_.size()) / 40, 1.0),
                          "trying designs on held-out classes");
        return verdict;
    }

    void encode(const Design& design) {
        if (!codes_.empty() && design.units == encoded_.units &&
            design.shrinkage == encoded_.shrinkage)
            return;
        encoded_ = design;
        const Features& input = features(design.units);
        codes_.resize(study_.folds.size());
        parallel_for(std::ssize(codes_), [&](Index f) {
            const Fold& fold = study_.folds[f];
            codes_[f] = {
                study_, fold,
                mapped(input.values, fold_discriminant(study_, fold, input, design.shrinkage))};
        });
    }

    const Study& study_;
    const Summary& summary_;
    Index width_;
    Progress& progress_;
    std::map<Units, Features> features_;
    std::set<Design> tried_;
    Design best_;
    Verdict verdict_;  // on the best
    Design encoded_;
    std::vector<FoldCodes> codes_;
};

}  // namespace

std::string Design::describe() const {
    return fmt::format("{} units, shrinkage {}, {} foretold, power {}, sharpness {}, nugget {}",
                       name_of(units), shrinkage, name_of(smoothing.foretold), smoothing.power,
                       smoothing.sharpness, smoothing.nugget);
}

FoldCodes::FoldCodes(const Study& study, const Fold& fold, const Matrix<float>& codes)
    : evidence(study.classes(), codes.columns()), test(take(codes, fold.test)) {
    for (const Index row : fold.training) evidence.observe(study.labels[row], codes.row(row));
}

Trial FoldCodes::trial(const Study& study, const Fold& fold, const Smoothing& smoothing) const {
    return Process(study.attributes, fold.seen, evidence, smoothing)
        .predict(evidence)
        .costs(test.view());
}

Matrix<float> fold_discriminant(const Study& study, const Fold& fold, const Features& features,
                                double shrinkage) {
    return discriminant(take(features.values, fold.training), take(study.labels, fold.training),
                        study.classes(), shrinkage);
}

std::pair<Design, Features> choose_design(const Study& study, const Summary& summary, Index width,
                                          Progress& progress) {
    Search search(study, summary, width, progress);
    const auto choices = possible_units(summary);
    for (int round = 0; round < 2 && !study.folds.empty(); ++round) {
        for (const Units units : choices) {
            if (choices.size() > 1)
                search.consider({units, search.best().shrinkage, search.best().smoothing});
        }
        // Variances are diagonal, so what they show depends on the axes; departures need the
        // columns' own.
        for (Design design = search.best(); const double shrinkage : {0.0, 0.5, 2.0, 0.05, 0.001}) {
            for (const Foretold foretold :
                 {Foretold::means, Foretold::variances, Foretold::departures}) {
                design.shrinkage = shrinkage;
                design.smoothing.foretold = foretold;
                if (foretold != Foretold::departures || shrinkage == 0) search.consider(design);
            }
        }
        search.vary(&Smoothing::nugget, {0.15, 0.5, 1.5, 0.03, 0.003});
        search.vary(&Smoothing::sharpness, {0.25, 0.08, 0.01, 0.6, 1.5});
        search.vary(&Smoothing::power, {0.5, 1.0});
    }
    return {search.best(), std::move(search.features(search.best().units))};
}

}  // namespace latent::zsl
