#include <cmath>

#include "zsl/model/prior.hpp"

namespace latent::zsl {
namespace {

Record save_calibration(const Calibration& calibration) {
    Record record{{{"unseen_bias", calibration.unseen_bias},
                   {"variance_scale", calibration.variance_scale},
                   {"temperature", calibration.temperature}},
                  {}};
    if (const auto& limits = calibration.cost_limits)
        record.values.insert({{"seen_limit", (*limits)[0]}, {"unseen_limit", (*limits)[1]}});
    return record;
}

Calibration load_calibration(const Record& record) {
    Calibration loaded{record.number("unseen_bias"), record.number("variance_scale"),
                       record.number("temperature")};
    if (!std::isfinite(loaded.unseen_bias) || !(loaded.variance_scale >= 1) ||
        !(loaded.temperature > 0))
        throw Error("the calibration is out of range");
    if (record.values.contains("seen_limit"))
        loaded.cost_limits = {record.number("seen_limit"), record.number("unseen_limit")};
    return loaded;
}

Record save_kernel(const KernelParams& kernel) {
    return {{{"scaling_power", kernel.scaling_power},
             {"rbf_gamma", kernel.rbf_gamma},
             {"nugget", kernel.nugget},
             {"gp_target", name_of(kernel.gp_target)}},
            {}};
}

// Beside a linear prior, the top level describes the Gaussian process that would replace it.
void save_predictor(const Prior& prior, Record& own) {
    const auto* linear = std::get_if<LinearPrior>(&prior.predictor);
    own.values.merge(save_calibration(linear ? linear->gp_calibration : prior.calibration).values);
    if (linear) {
        own.values.merge(save_kernel({}).values);
        own.put("linear", save_calibration(prior.calibration));
        own.arrays["linear/weights"] = Array::of(linear->weights.view());
        own.arrays["linear/bias"] = Array::of(linear->bias);
    }
    if (const auto* kernel = std::get_if<KernelParams>(&prior.predictor))
        own.values.merge(save_kernel(*kernel).values);
    if (const auto* shared = std::get_if<SharedPrior>(&prior.predictor))
        own.put("shared_space", shared->space.save());
    if (const auto* classifier = prior.classifier()) own.put("classifier", classifier->save());
}

Predictor load_predictor(const Record& own, const Classes& classes, Index units) {
    const Index width = classes.schema.width();
    const auto classifier = [&] {
        return LinearClassifier::load(own.group("classifier"), classes.size(), units);
    };
    if (!classes.are_described()) return classifier();
    if (own.arrays.contains("shared_space/axes"))
        return SharedPrior{SharedSpace::load(own.group("shared_space"), width, units),
                           classifier()};
    if (own.arrays.contains("linear/weights"))
        return LinearPrior{own.matrix("linear/weights", width, 2 * units),
                           own.numbers("linear/bias", {2 * units}), load_calibration(own)};
    return KernelParams{own.number("scaling_power"), own.number("rbf_gamma"), own.number("nugget"),
                        own.choice<GpTarget>("gp_target")};
}

/// In a shared space, pseudo-labelled ones are enough.
bool has_rows(const Prior& prior) {
    if (prior.rows.empty() || std::ranges::min(prior.rows) < 0) return false;
    if (prior.is<SharedPrior>()) return !prior.statistics.classes_above(0).empty();
    return !prior.seen_classes().empty() && std::ranges::max(prior.rows) > 0;
}

}  // namespace

void Prior::save(Record& record) const {
    record.erase("prior");
    classes.save(record);
    Record own{{{"baseline", static_cast<double>(gaussians.baseline)}},
               {{"means", Array::of(gaussians.mean.view())},
                {"log_variances", Array::of(gaussians.log_variance.view())},
                {"unseen_weight", Array::of(unseen_weight)},
                {"statistics/count", Array::of(statistics.count)},
                {"statistics/mean", Array::of(statistics.mean.view())},
                {"statistics/scatter", Array::of(statistics.scatter.view())}}};
    save_predictor(*this, own);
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
    prior.unseen_weight = own.numbers("unseen_weight", {count});
    prior.gaussians = {copy_of<float>(own.matrix("means", count, units).view()),
                       copy_of<float>(own.matrix("log_variances", count, units).view()),
                       static_cast<float>(own.number("baseline"))};
    prior.statistics.count = own.numbers("statistics/count", {count});
    prior.statistics.mean = own.matrix("statistics/mean", count, units);
    prior.statistics.scatter = own.matrix("statistics/scatter", count, units);
    prior.predictor = load_predictor(own, prior.classes, units);
    prior.calibration = load_calibration(prior.is<LinearPrior>() ? own.group("linear") : own);
    if (!has_rows(prior)) throw Error("no class has rows");
    return prior;
}

}  // namespace latent::zsl
