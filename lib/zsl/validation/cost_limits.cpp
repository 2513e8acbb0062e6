#include "zsl/validation/cost_limits.hpp"

#include <cmath>

#include "math/product/float_product.hpp"
#include "math/stats/lda.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::zsl {
namespace {

/// Of the test rows of seen classes, and likewise of unseen ones.
constexpr double share_accepted = 0.97;
constexpr Index most_rotated_folds = 5;  // they hold out about every class

}  // namespace

CostLimits cost_limits(const ClassCrossValidation& cv, std::span<const FoldCosts> costs) {
    std::array<std::vector<float>, 2> own;  // the least costs among the seen or the unseen classes
    for (std::size_t f = 0; f < costs.size(); ++f) {
        const Fold& fold = cv.folds[f];
        const auto unseen = fold.unseen_among(cv.classes());
        for (Index i = 0; i < costs[f].rows(); ++i) {
            const auto kind = unseen[cv.labels[fold.test[i]]];
            own[kind].push_back(NearestClasses(costs[f].row(i), unseen).cost[kind]);
        }
    }
    if (own[0].empty() && own[1].empty()) return {};
    const auto limit = [&](bool unseen) -> double {
        auto& values = own[own[unseen].empty() ? !unseen : unseen];
        const auto at =
            values.begin() + std::lround(share_accepted * static_cast<double>(values.size() - 1));
        std::ranges::nth_element(values, at);
        return *at;
    };
    return std::array{limit(false), limit(true)};
}

// Each fold has its own rotation: rows lie nearer to their class on axes that were fitted to them.
CostLimits rotated_cost_limits(const ClassCrossValidation& cv, const Matrix<float>& codes,
                               Callback<Matrix<double>(const ClassStatistics&)> means_of) {
    std::vector<FoldCosts> costs(std::min(std::ssize(cv.folds), most_rotated_folds));
    parallel_for(std::ssize(costs), [&](Index f) {
        const Fold& fold = cv.folds[f];
        const Matrix<float> rotation = within_class_axes(
            take(codes, fold.training), take(cv.labels, fold.training), cv.classes());
        const Matrix<double> means = product(means_of(FoldCodes(cv, fold, codes).statistics),
                                             copy_of<double>(rotation.view()));
        const FoldCodes rotated(cv, fold, product(codes, rotation));
        costs[f] = Gaussians::pooled(rotated.statistics, means).costs(rotated.test.view());
    });
    return cost_limits(cv, costs);
}

}  // namespace latent::zsl
