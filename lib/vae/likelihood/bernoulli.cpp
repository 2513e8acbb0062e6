#include <cmath>

#include "vae/likelihood/family.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vae/likelihood/bernoulli.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::vae::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// Σ softplus(l) − x·l, with softplus(l) = max(l, 0) + log(1 + e^−|l|); its gradient is σ(l) − x.
/// The logarithm is taken of products of up to eight factors, each at most 2.
float bernoulli_loss(const ObservedRun run) {
    const auto zero = splat(0.F);
    const auto one = splat(1.F);
    auto total = zero;
    auto product = one;
    for_each_vector<float>(std::ssize(run.targets), [&](Index j, Index count) HWY_ATTR {
        const auto logit = load(run.outputs + j, count);
        const auto x = load(&run.targets[j], count);
        const auto tail =
            exp_of_negative<float>(hn::Max(hn::Neg(hn::Abs(logit)), splat(-max_exponent)));
        total += hn::NegMulAdd(x, logit, hn::Max(logit, zero));
        product *= one + hn::IfThenElseZero(hn::FirstN(tag<float>, count), tail);
        if (j / lanes<float> % 8 == 7) {
            total += hn::Log(tag<float>, product);
            product = one;
        }
        if (!run.gradient.by_outputs) return;
        const auto probability = hn::IfThenElse(logit > zero, one, tail) / (one + tail);
        store((probability - x) * splat(run.gradient.weight), run.gradient.by_outputs + j, count);
    });
    return sum<float>(total + hn::Log(tag<float>, product));
}

}  // namespace
}  // namespace latent::vae::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::vae {
namespace {

HWY_EXPORT(bernoulli_loss);

/// Values may lie this far outside [0, 1], such as 1.0000001 after rounding.
constexpr double tolerance = 1e-5;

/// The value of white, 1 or 255, if the table is made of pixels.
std::optional<double> white_level(const Table& table, const Summary& summary) {
    const auto& columns = summary.columns;
    const double least = std::ranges::min(columns, {}, &ColumnSummary::minimum).minimum;
    const double most = std::ranges::max(columns, {}, &ColumnSummary::maximum).maximum;
    const double white = most < 1 + tolerance ? 1 : 255;
    if (least < -tolerance || most > 255) return {};
    if (!table.schema.image_shape.empty())
        return most >= white / 2 ? std::optional(white) : std::nullopt;

    // Without an image shape it takes many columns, a quarter of which nearly reach white, and
    // bytes or values of which a fifth are black or white.
    constexpr std::size_t least_pixels = 64;
    const auto bright = std::ranges::count_if(
        columns, [&](const auto& column) { return column.maximum >= 0.9 * white; });
    const auto sample = summary.sample.values();
    const auto at_ends =
        std::ranges::count_if(sample, [&](double value) { return value <= 0 || value >= white; });
    const bool pixels = columns.size() >= least_pixels && 4 * bright >= std::ssize(columns) &&
                        (white == 1 || std::ranges::all_of(columns, &ColumnSummary::whole)) &&
                        (table.values->type() == Type::uint8 || 5 * at_ends >= std::ssize(sample));
    return pixels ? std::optional(white) : std::nullopt;
}

bool is_binary(const Summary& summary) {
    return std::ranges::all_of(summary.columns, [](const auto& column) {
        return column.whole && column.minimum >= 0 && column.maximum <= 1;
    });
}

/// Cross-entropy on values that its scaling takes to [0, 1]; the decoder gives logits. Rows are
/// drawn as 0 and 1 if the data was `binary`, and otherwise as grey levels without noise.
class Bernoulli : public Likelihood {
public:
    Bernoulli(const Scaling& target_scaling, bool binary)
        : Likelihood(target_scaling, ColumnType::binary), binary_(binary) {}

    static std::string suits(const Table& table, const Summary& summary) {
        if (is_binary(summary)) return "all 0 or 1";
        const auto white = white_level(table, summary);
        return white ? fmt::format("pixels from 0 to {}", *white) : "";
    }

    static Family::Design design(const Table& table, const Summary& summary,
                                 const Family::Options& /*options*/) {
        const double white = white_level(table, summary).value_or(1);
        const auto likelihood = std::make_shared<Bernoulli>(
            unit_interval(table.schema.width(), white), is_binary(summary));
        for (const ColumnSummary& column : summary.columns) {
            const double mean = std::clamp(column.mean / white, 1e-3, 1 - 1e-3);
            likelihood->initial_outputs.push_back(static_cast<float>(std::log(mean / (1 - mean))));
        }
        return {{likelihood}, standard_scaling(table, summary)};
    }

    static std::shared_ptr<Likelihood> load(const Record& record, Index width) {
        return std::make_shared<Bernoulli>(Scaling::load(record.group("target_scaling"), width),
                                           record.integer("binary") != 0);
    }

    void generate(const nn::Parameters& /*parameters*/, std::span<const float> decoded,
                  Random* noise, std::span<float> row) const override {
        for (Index j = 0; j < width(); ++j) {
            row[j] = 1 / (1 + std::exp(-decoded[j]));
            if (noise && binary_) row[j] = noise->uniform() < row[j] ? 1 : 0;
        }
    }

    void check(const Array& block, Index first, const Schema& schema) const override {
        const double top = scaling.scale[0];
        const double slack = tolerance * top;
        const auto is_invalid = [&](double value) { return value < -slack || value > top + slack; };
        refuse_invalid(block, first, schema, is_invalid, [&](double value, const auto& found) {
            const auto* hint = ", or mark pixels of 0 to 255 with latent-import --image-shape";
            return Error("--likelihood bernoulli needs values in [0, {}], but {}; try gaussian{}",
                         top, found, top == 1 && value > 1 ? hint : "");
        });
    }

    void save(Record& record) const override { record.values["binary"] = Index{binary_ ? 1 : 0}; }

private:
    float run_loss(const nn::Parameters& /*parameters*/, const ObservedRun& run) const override {
        return HWY_DYNAMIC_DISPATCH(bernoulli_loss)(run);
    }

    bool binary_;
};

}  // namespace

const Family bernoulli_family{
    .name = "bernoulli",
    .description =
        "Cross-entropy on values from 0 to 1, or pixels from 0 to 255. On grey levels it is not a "
        "density, so the ELBO cannot be compared with a Gaussian one.",
    .default_for = "pixels and for 0/1 data",
    .suits = Bernoulli::suits,
    .design = Bernoulli::design,
    .load = Bernoulli::load};

}  // namespace latent::vae
#endif
