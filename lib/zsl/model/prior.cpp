#include "zsl/model/prior.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "checkpoint/scope.hpp"
#include "math/linear_algebra.hpp"
#include "table/views.hpp"
#include "vae/inference.hpp"

namespace latent::zsl {
namespace {

Gaussians linear_gaussians(const LinearPrior& linear, const Matrix<double>& inputs) {
    Matrix<double> both = product(inputs, linear.weights);
    for (Index c = 0; c < both.rows(); ++c) add_scaled(both.row(c), 1, linear.bias);
    const Index units = both.columns() / 2;
    return {copy_of<float>(both.view().column_range(0, units)),
            copy_of<float>(both.view().column_range(units, units))};
}

Matrix<float> gaussian_costs(const Prior& prior, const density::DiagonalGaussians& posteriors,
                             std::span<const Index> chosen) {
    const Gaussians& all = prior.gaussians;
    const Gaussians subset{take(all.mean, chosen), take(all.log_variance, chosen), all.baseline};
    return prior.is<LinearPrior>() ? subset.costs(posteriors) : subset.costs(posteriors.mean);
}

Matrix<float> classifier_costs(const LinearClassifier& all, MatrixView<const float> codes,
                               std::span<const Index> chosen) {
    return costs_of({take(all.weights, chosen), take(all.bias, chosen)}, codes);
}

}  // namespace

Matrix<double> linear_prior_inputs(const Matrix<double>& attributes, std::span<const Index> seen) {
    Matrix<double> inputs = scaled_attributes(attributes, seen, KernelParams().scaling_power);
    for (double& value : inputs.values()) value *= std::sqrt(inputs.columns());
    return inputs;
}

void add_code_statistics(const vae::Model& model, const RowSource& rows,
                         std::span<const Index> labels, ClassStatistics& statistics) {
    statistics = checkpointed("class statistics", [&] {
        ClassStatistics part(statistics.classes(), statistics.width());
        for_each_own_block(rows, [&](Index first, const Array& block) {
            const auto codes = vae::encode(model, block, false).mean;
            for (Index i = 0; i < codes.rows(); ++i) {
                if (labels[first + i] != no_label) part.add_row(labels[first + i], codes.row(i));
            }
        });
        ClassStatistics total = statistics;
        for (const auto& packed : ranks::gather(pack(part))) {
            unpack(packed, part);
            total.merge(part);
        }
        return total;
    });
}

Prior Prior::untrained(Classes classes, std::vector<Index> rows) {
    Prior prior;
    prior.classes = std::move(classes);
    prior.rows = std::move(rows);
    for (const Index count : prior.rows) {
        prior.seen.push_back(count > 0);
        prior.unseen_weight.push_back(count > 0 ? 0 : 1);
    }
    return prior;
}

std::vector<Index> Prior::seen_classes() const {
    auto indices = first_indices(classes.size());
    std::erase_if(indices, [&](Index c) { return seen[c] == 0; });
    return indices;
}

std::vector<Index> Prior::candidates(Candidates which) const {
    auto indices = classes.order;
    if (which != Candidates::all)
        std::erase_if(indices,
                      [&](Index c) { return (seen[c] != 0) != (which == Candidates::seen); });
    return indices;
}

const LinearClassifier* Prior::classifier() const {
    const auto* shared = std::get_if<SharedPrior>(&predictor);
    return shared ? &shared->classifier : std::get_if<LinearClassifier>(&predictor);
}

void Prior::predict_classes() {
    if (auto* shared = std::get_if<SharedPrior>(&predictor)) {
        const SharedSpace& space = shared->space;
        auto predicted = space.predict(space.directions(classes.attributes), statistics);
        shared->classifier = std::move(predicted.classifier);
        gaussians = Gaussians::pooled(statistics, predicted.means);
    } else if (is<LinearClassifier>()) {
        gaussians = Gaussians::pooled(statistics, statistics.mean);
    } else if (const auto* linear = std::get_if<LinearPrior>(&predictor)) {
        gaussians =
            linear_gaussians(*linear, linear_prior_inputs(classes.attributes, seen_classes()));
    } else {
        gaussians = regression().predict(statistics);
    }
    // Attributes far outside those of the seen classes must not overflow float32.
    constexpr float max_log_variance = 30;
    constexpr float max_mean = 1e10F;
    for (float& value : gaussians.log_variance.values())
        value = std::clamp(value, -max_log_variance, max_log_variance);
    for (float& value : gaussians.mean.values()) value = std::clamp(value, -max_mean, max_mean);
}

void Prior::add_classes(const store::Document& table) {
    const Gaussians before = gaussians;
    classes.add(table);
    seen.resize(classes.size());
    rows.resize(classes.size());
    unseen_weight.resize(classes.size(), 1);
    ClassStatistics extended(classes.size(), statistics.width());
    extended.merge(statistics);
    statistics = std::move(extended);
    predict_classes();
    std::ranges::copy(before.mean.values(), gaussians.mean.values().begin());
    std::ranges::copy(before.log_variance.values(), gaussians.log_variance.values().begin());
    gaussians.baseline = before.baseline;
}

void Prior::warn_of_duplicates(Progress& progress) const {
    const Matrix<double> scaled = is<SharedPrior>()
                                      ? classes.attributes
                                      : scaled_attributes(classes.attributes, seen_classes(), 1);
    std::map<std::vector<double>, Index> first_with;
    Strings same;
    Strings alike;
    for (const Index c : classes.order) {
        const auto [first, added] =
            first_with.emplace(std::vector(scaled.row(c).begin(), scaled.row(c).end()), c);
        if (added) continue;
        const bool equal =
            std::ranges::equal(classes.attributes.row(c), classes.attributes.row(first->second));
        (equal ? same : alike)
            .push_back(in_quotes(classes.names[first->second]) + " and " +
                       in_quotes(classes.names[c]));
    }
    const auto warn = [&](const Strings& pairs, std::string_view reason) {
        if (pairs.empty()) return;
        progress.warn(fmt::format("classes {} {}, so only labelled rows can tell them apart",
                                  listed(pairs), reason));
    };
    warn(same, "have identical attributes");
    warn(alike, "differ only in attributes that are the same for all seen classes");
}

Matrix<float> Prior::log_odds(const density::DiagonalGaussians& posteriors,
                              std::span<const Index> chosen) const {
    Matrix<float> table = classifier() ? classifier_costs(*classifier(), posteriors.mean, chosen)
                                       : gaussian_costs(*this, posteriors, chosen);
    for (Index i = 0; i < table.rows(); ++i) {
        for (Index k = 0; k < table.columns(); ++k)
            table(i, k) =
                static_cast<float>(calibration.log_odds(table(i, k), unseen_weight[chosen[k]]));
    }
    return table;
}

// A classifier's logits only compare the classes, so it is the Gaussians that measure a row's fit.
std::vector<bool> Prior::fits_any(const density::DiagonalGaussians& posteriors,
                                  std::span<const Index> chosen) const {
    const Matrix<float> costs = gaussian_costs(*this, posteriors, chosen);
    std::vector<bool> fits(costs.rows());
    for (Index i = 0; i < costs.rows(); ++i) {
        for (Index k = 0; k < costs.columns() && !fits[i]; ++k)
            fits[i] = calibration.fits(costs(i, k), unseen_weight[chosen[k]]);
    }
    return fits;
}

// A shared variance is isotropic, which classifies best; a density needs one for each unit.
gmm::Mixture Prior::mixture() const {
    gmm::Mixture result(gmm::Covariance::diag, classes.size(), statistics.width());
    const auto sizes =
        is<SharedPrior>() ? statistics.count : std::vector<double>(rows.begin(), rows.end());
    const double total = std::reduce(sizes.begin(), sizes.end());
    const auto* kernel = std::get_if<KernelParams>(&predictor);
    const bool isotropic = kernel && kernel->gp_target == GpTarget::means;
    const auto pooled =
        isotropic ? statistics.pooled_variances(seen_classes()) : std::vector<double>();
    std::ranges::copy(gaussians.mean.values(), result.means.values().begin());
    for (Index c = 0; c < classes.size(); ++c) {
        result.weights[c] = sizes[c] / total;
        for (Index j = 0; j < statistics.width(); ++j)
            result.variance(c, j) = isotropic ? pooled[j] : std::exp(gaussians.log_variance(c, j));
    }
    return result;
}

}  // namespace latent::zsl
