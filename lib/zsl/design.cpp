#include "zsl/design.hpp"

#include <map>
#include <set>

#include "base/threads.hpp"

namespace latent::zsl {
namespace {

class Search {
public:
    Search(const Study& study, const Summary& summary, Index width, Progress& progress)
        : study_(study), summary_(summary), width_(width), progress_(progress) {}

    /// Tries each value for the choice that `part` picks out of a design.
    template <class Part, class Value>
    void vary(const Part& part, const std::vector<Value>& values) {
        for (const Value value : values) {
            Design design = best;
            part(design) = value;
            if (tried_.insert(design).second) consider(design);
        }
    }

    Features& features(Units units) {
        return features_.try_emplace(units, study_.table, summary_, units, width_).first->second;
    }

    Design best;

private:
    void consider(const Design& design) {
        const Index folds = std::ssize(study_.folds);
        const bool same_codes =
            !codes_.empty() && design.units == best.units && design.shrinkage == best.shrinkage;
        const Features& input = features(design.units);
        std::vector<FoldCodes> fresh(same_codes ? 0 : folds);
        std::vector<Trial> trials(folds);
        parallel_for(folds, [&](Index f) {
            const Fold& fold = study_.folds[f];
            if (!same_codes)
                fresh[f] = {
                    study_, fold,
                    mapped(input.values, fold_discriminant(study_, fold, input, design.shrinkage))};
            trials[f] = (same_codes ? codes_ : fresh)[f].trial(study_, fold, design.smoothing);
        });
        const Verdict verdict = judge(study_, trials);
        progress_.detail(fmt::format("{}: accuracy {:.3f}, harmonic mean {:.3f}", design.describe(),
                                     verdict.unseen_accuracy, verdict.harmonic_mean));
        progress_.advance(std::min(static_cast<double>(tried_.size()) / 35, 1.0),
                          "trying designs on held-out classes");
        if (verdict.merit() < merit_ + 0.002) return;
        merit_ = verdict.merit();
        best = design;
        if (!same_codes) codes_ = std::move(fresh);
    }

    const Study& study_;
    const Summary& summary_;
    Index width_;
    Progress& progress_;
    std::map<Units, Features> features_;
    std::set<Design> tried_;
    double merit_ = -1;
    std::vector<FoldCodes> codes_;  // of the best design
};

}  // namespace

std::string Design::describe() const {
    return fmt::format("{} units, shrinkage {}, {} variances, power {}, sharpness {}, nugget {}",
                       name_of(units), shrinkage, smoothing.own_variances ? "own" : "shared",
                       smoothing.power, smoothing.sharpness, smoothing.nugget);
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
    for (int round = 0; round < 2 && !study.folds.empty(); ++round) {
        search.vary(
            [](Design & d) -> auto& { return d.units; }, possible_units(summary));
        search.vary(
            [](Design & d) -> auto& { return d.smoothing.own_variances; },
            std::vector{false, true});
        search.vary(
            [](Design & d) -> auto& { return d.shrinkage; },
            std::vector{0.5, 0.05, 0.001, 2.0, 0.0});
        search.vary(
            [](Design & d) -> auto& { return d.smoothing.nugget; },
            std::vector{0.15, 0.5, 1.5, 0.03, 0.003});
        search.vary(
            [](Design & d) -> auto& { return d.smoothing.sharpness; },
            std::vector{0.25, 0.08, 0.01, 0.6, 1.5});
        search.vary(
            [](Design & d) -> auto& { return d.smoothing.power; }, std::vector{0.5, 1.0});
    }
    return {search.best, std::move(search.features(search.best.units))};
}

}  // namespace latent::zsl
