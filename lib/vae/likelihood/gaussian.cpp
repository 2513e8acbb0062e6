#include <cmath>
#include <numbers>

#include "preprocess/encoding/encoding_choice.hpp"
#include "table/views.hpp"
#include "vae/likelihood/categorical.hpp"
#include "vae/likelihood/family.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vae/likelihood/gaussian.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::vae::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// ½ Σ log(2π·v) + (x − m)²/v, with v = floor + exp(gain·s). The means m are the run's outputs.
float gaussian_loss(const ObservedRun run, const float* s, float* by_s, float gain,
                    const float* floor) {
    const Index width = std::ssize(run.targets);
    const float weight = run.gradient.weight;
    auto total = splat(0.F);
    for_each_vector<float>(width, [&](Index j, Index count) HWY_ATTR {
        const auto exponent =
            hn::Clamp(load(s + j, count) * splat(gain), splat(-max_exponent), splat(max_exponent));
        const auto excess = hn::Exp(tag<float>, exponent);
        const auto variance = load(floor + j, count) + excess;  // 1 in unused lanes, which so add 0
        const auto precision = splat(1.F) / variance;
        const auto error = load(run.outputs + j, count) - load(&run.targets[j], count);
        const auto squared_z = error * error * precision;
        total += hn::Log(tag<float>, variance) + squared_z;
        if (!by_s) return;
        store(splat(weight) * error * precision, run.gradient.by_outputs + j, count);
        store(splat(weight * gain / 2) * (splat(1.F) - squared_z) * excess * precision, by_s + j,
              count);
    });
    return (sum<float>(total) +
            static_cast<float>(width) * std::log(2 * std::numbers::pi_v<float>)) /
           2;
}

}  // namespace
}  // namespace latent::vae::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::vae {
namespace {

HWY_EXPORT(gaussian_loss);

/// In scaled units: the variance that rounding adds, and no less than a thousandth, or the model
/// would spend its capacity on columns that are constant or nearly so.
std::vector<double> noise_floor(const Summary& summary, const Scaling& scaling) {
    std::vector<double> floor;
    for (const ColumnSummary& column : summary.columns) {
        const double scale = scaling.scale[floor.size()];
        floor.push_back(std::clamp(column.rounding_variance() / (scale * scale), 1e-3, 1.0));
    }
    return floor;
}

/// Independent Gaussians about the decoder's output, with variance floor + exp(s) in scaled units.
/// s is learnt for each column, or is a second half of the decoder's output.
class Gaussian : public Likelihood {
public:
    Gaussian(const Scaling& target_scaling, Variance variance, const std::vector<double>& floor,
             float initial_s = -1)
        : Likelihood(target_scaling, ColumnType::continuous, variance == Variance::row ? 2 : 1),
          by_row_(variance == Variance::row),
          gain_(by_row_ ? 1 : parameter_gain),
          initial_(initial_s / gain_),
          floor_(floor.begin(), floor.end()) {
        initial_outputs.resize(width());
        initial_outputs.resize(outputs.count, initial_);
    }

    static std::shared_ptr<Likelihood> load(const Record& record, Index width) {
        return std::make_shared<Gaussian>(Scaling::load(record.group("target_scaling"), width),
                                          record.choice<Variance>("variance"),
                                          record.numbers("likelihood/variance_floor", {width}));
    }

    void declare(nn::Parameters& parameters) override {
        if (by_row_) return;
        column_parameters = parameters.add("likelihood/noise", {width()});
        fill(parameters[column_parameters], initial_);
    }

    void generate(const nn::Parameters& parameters, std::span<const float> decoded, Random* noise,
                  std::span<float> row) const override {
        const float* s = by_row_ ? &decoded[width()] : parameters[column_parameters].data;
        std::ranges::fill(row, 0);
        if (noise) noise->fill_normal(row);
        for (Index j = 0; j < width(); ++j) {
            row[j] = decoded[j] +
                     row[j] * std::sqrt(floor_[j] + std::exp(std::min(gain_ * s[j], max_exponent)));
        }
    }

    void save(Record& record) const override {
        record.values["variance"] = name_of(by_row_ ? Variance::row : Variance::column);
        record.arrays["likelihood/variance_floor"] = Array::of(floor_);
    }

private:
    float run_loss(const nn::Parameters& parameters, const ObservedRun& run) const override {
        const float* s =
            by_row_ ? run.outputs + width() : &parameters[column_parameters](0, run.first);
        float* by_s = run.gradient.by_parameters;
        if (by_s && by_row_) by_s = run.gradient.by_outputs + width();
        return HWY_DYNAMIC_DISPATCH(gaussian_loss)(run, s, by_s, gain_, &floor_[run.first]);
    }

    bool by_row_;
    float gain_;
    float initial_;  // of the parameters or outputs that give s
    std::vector<float> floor_;
};

/// The continuous parts of the columns of `table`.
Table continuous_table(const Table& table, const Encoding& encoding) {
    const auto parts = [encoding](const Array& block, Index /*first*/) {
        return Array::of(encoding.continuous_parts(block.to_matrix()).view());
    };
    return {transformed(table.values, Type::float64, encoding.dimensions(), parts),
            {take(table.schema.columns, encoding.continuous_columns())}};
}

/// The encoder takes every column as a number, and its atoms like any other values.
Scaling transformed_scaling(const Table& table, Encoding encoding) {
    std::vector<Transform> transforms;
    for (ColumnEncoding& column : encoding.columns) {
        column = {.transform = column.transform};
        transforms.push_back(column.transform);
    }
    const Table numbers = continuous_table(table, encoding);
    Scaling scaling =
        standardising(*numbers.values, summarise(numbers, MissingPolicy::allow), false);
    scaling.transforms = transforms;
    return scaling;
}

Family::Design encoded_design(const Table& table, const Summary& summary, Variance variance,
                              const EncodingOptions& options) {
    const auto gaussian = [&](const Summary& own, const Scaling& scaling) {
        return std::make_shared<Gaussian>(scaling, variance, noise_floor(own, scaling));
    };
    Encoding encoding =
        choose_encoding(table, summary, first_indices(table.schema.width()), options);
    if (encoding.is_identity()) {
        const Scaling both = standard_scaling(table, summary);
        return {{gaussian(summary, both)}, both};
    }
    encoding.implications.clear();  // a network learns them
    Family::Design design{{}, transformed_scaling(table, encoding), encoding};
    if (encoding.dimensions() > 0) {
        const Table parts = continuous_table(table, encoding);
        const Summary own = summarise(parts, MissingPolicy::allow);
        design.likelihoods.push_back(gaussian(own, standardising(*parts.values, own, false)));
    }
    if (!encoding.levels().empty())
        design.likelihoods.push_back(categorical_likelihood(encoding, summary.sample));
    return design;
}

bool is_narrow(const Table& table) {
    return table.schema.image_shape.empty() &&
           !is_wide(table.schema, first_indices(table.schema.width()));
}

}  // namespace

const Family gaussian_family{
    .name = "gaussian",
    .description =
        "Each column is standardised, so units do not matter, and its noise variance is learnt. "
        "The ELBO is in the data's own units.",
    .is_gaussian = true,
    .suits = [](const Table& /*table*/, const Summary& /*summary*/) -> std::string {
        return "neither counts nor pixels from 0 to 1 or 255";
    },
    .design =
        [](const Table& table, const Summary& summary, const Family::Options& options) {
            return encoded_design(table, summary, options.variance, {false, options.transform});
        },
    .load = Gaussian::load};

const Family mixed_family{
    .name = "mixed",
    .description =
        "Each column gets a likelihood for its type, as in gmm-fit(1): a softmax for categories, "
        "flags and ratings; else a Gaussian, after a transform if it is skewed, and with a "
        "probability of its own for a spike of equal values. Samples keep to each column's range "
        "and rounding.",
    .is_gaussian = true,
    .default_for = "other tables of up to 64 numeric columns",
    .suits = [](const Table& table, const Summary& /*summary*/) -> std::string {
        return is_narrow(table) ? "a table of few columns" : "";
    },
    .design =
        [](const Table& table, const Summary& summary, const Family::Options& options) {
            return encoded_design(table, summary, options.variance,
                                  {is_narrow(table), options.transform});
        },
    .load = Gaussian::load};

std::shared_ptr<Likelihood> fixed_variance_gaussian(const Scaling& scaling,
                                                    const std::vector<double>& variances) {
    // exp(s) then adds nothing to the floor, and has no gradient.
    return std::make_shared<Gaussian>(scaling, Variance::column, variances, -max_exponent);
}

}  // namespace latent::vae
#endif
