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

Record save_calibration(const Calibration& calibration) {
    return {{{"unseen_bias", calibration.unseen_bias},
             {"variance_scale", calibration.variance_scale},
             {"temperature", calibration.temperature}},
            {}};
}

Calibration load_calibration(const Record& record) {
    const Calibration loaded{record.number("unseen_bias"), record.number("variance_scale"),
                             record.number("temperature")};
    if (!std::isfinite(loaded.unseen_bias) || !(loaded.variance_scale >= 1) ||
        !(loaded.temperature > 0))
        throw Error("the calibration is out of range");
    return loaded;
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
            for (Index i = 0; i < codes.rows(); ++i) part.add_row(labels[first + i], codes.row(i));
        });
        ClassStatistics total = statistics;
        for (const auto& packed : ranks::gather(pack(part))) {
            unpack(packed, part);
            total.merge(part);
        }
        return total;
    });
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

void Prior::predict_gaussians() {
    gaussians =
        linear ? linear_gaussians(*linear, linear_prior_inputs(classes.attributes, seen_classes()))
               : regression().predict(statistics);
    // Attributes far outside those of the seen classes must not overflow float32.
    for (float& value : gaussians.log_variance.values()) value = std::clamp(value, -30.F, 30.F);
    for (float& value : gaussians.mean.values()) value = std::clamp(value, -1e10F, 1e10F);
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
    predict_gaussians();
    std::ranges::copy(before.mean.values(), gaussians.mean.values().begin());
    std::ranges::copy(before.log_variance.values(), gaussians.log_variance.values().begin());
    gaussians.baseline = before.baseline;
}

void Prior::warn_of_duplicates(Progress& progress) const {
    const Matrix<double> scaled = scaled_attributes(classes.attributes, seen_classes(), 1);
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
    const Gaussians subset{take(gaussians.mean, chosen), take(gaussians.log_variance, chosen),
                           gaussians.baseline};
    Matrix<float> table = linear ? subset.costs(posteriors) : subset.costs(posteriors.mean);
    const Calibration& used = linear ? linear->calibration : calibration;
    for (Index i = 0; i < table.rows(); ++i) {
        for (Index k = 0; k < table.columns(); ++k)
            table(i, k) = static_cast<float>(used.log_odds(table(i, k), unseen_weight[chosen[k]]));
    }
    return table;
}

// A shared variance is isotropic, which classifies best; a density needs one for each unit.
gmm::Mixture Prior::mixture() const {
    gmm::Mixture result(gmm::Covariance::diag, classes.size(), statistics.width());
    const auto total = static_cast<double>(std::reduce(rows.begin(), rows.end()));
    const auto pooled = statistics.pooled_variances(seen_classes());
    std::ranges::copy(gaussians.mean.values(), result.means.values().begin());
    for (Index c = 0; c < classes.size(); ++c) {
        result.weights[c] = static_cast<double>(rows[c]) / total;
        for (Index j = 0; j < statistics.width(); ++j)
            result.variance(c, j) = linear || kernel_params.gp_target != GpTarget::means
                                        ? std::exp(gaussians.log_variance(c, j))
                                        : pooled[j];
    }
    return result;
}

void Prior::save(Record& record) const {
    record.erase("prior");
    classes.save(record);
    Record own{{{"baseline", static_cast<double>(gaussians.baseline)},
                {"scaling_power", kernel_params.scaling_power},
                {"rbf_gamma", kernel_params.rbf_gamma},
                {"nugget", kernel_params.nugget},
                {"gp_target", name_of(kernel_params.gp_target)}},
               {{"means", Array::of(gaussians.mean.view())},
                {"log_variances", Array::of(gaussians.log_variance.view())},
                {"unseen_weight", Array::of(unseen_weight)},
                {"statistics/count", Array::of(statistics.count)},
                {"statistics/mean", Array::of(statistics.mean.view())},
                {"statistics/scatter", Array::of(statistics.scatter.view())}}};
    own.values.merge(save_calibration(calibration).values);
    if (linear) {
        own.put("linear", save_calibration(linear->calibration));
        own.arrays["linear/weights"] = Array::of(linear->weights.view());
        own.arrays["linear/bias"] = Array::of(linear->bias);
    }
    record.put("prior", own);
    record.arrays["seen"] = Array::of(seen);
    record.arrays["class_rows"] = Array::of(rows);
    record.values["seen_classes"] = std::ssize(seen_classes());
    record.values["unseen_classes"] = classes.size() - std::ssize(seen_classes());
}

Prior Prior::load(const Record& record) {
    const Record own = record.group("prior");
    Prior prior;
    prior.classes = Classes::load(record);
    const Index count = prior.classes.size();
    const Index units = record.integer("latent");
    prior.seen = record.array("seen", {count}).to_vector<std::uint8_t>();
    prior.rows = record.array("class_rows", {count}).to_vector<Index>();
    if (prior.seen_classes().empty() || std::ranges::min(prior.rows) < 0 ||
        std::ranges::max(prior.rows) == 0)
        throw Error("no class has rows");
    prior.unseen_weight = own.numbers("unseen_weight", {count});
    prior.gaussians = {copy_of<float>(own.matrix("means", count, units).view()),
                       copy_of<float>(own.matrix("log_variances", count, units).view()),
                       static_cast<float>(own.number("baseline"))};
    prior.statistics.count = own.numbers("statistics/count", {count});
    prior.statistics.mean = own.matrix("statistics/mean", count, units);
    prior.statistics.scatter = own.matrix("statistics/scatter", count, units);
    prior.kernel_params = {own.number("scaling_power"), own.number("rbf_gamma"),
                           own.number("nugget"), own.choice<GpTarget>("gp_target")};
    prior.calibration = load_calibration(own);
    if (own.arrays.contains("linear/weights")) {
        prior.linear = {own.matrix("linear/weights", prior.classes.schema.width(), 2 * units),
                        own.numbers("linear/bias", {2 * units}),
                        load_calibration(own.group("linear"))};
    }
    return prior;
}

}  // namespace latent::zsl
