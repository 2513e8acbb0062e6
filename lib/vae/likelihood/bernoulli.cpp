#include <cmath>

#include "vae/design.hpp"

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
float bernoulli_row(std::span<const float> logits, const float* target, float weight,
                    float* gradient) {
    const auto zero = splat(0.F);
    const auto one = splat(1.F);
    auto total = zero;
    auto product = one;
    for_each_vector<float>(std::ssize(logits), [&](Index j, Index count) HWY_ATTR {
        const auto logit = load(&logits[j], count);
        const auto x = load(target + j, count);
        const auto tail = exp_of_negative<float>(hn::Max(hn::Neg(hn::Abs(logit)), splat(-40.F)));
        total += hn::NegMulAdd(x, logit, hn::Max(logit, zero));
        product *= one + hn::IfThenElseZero(hn::FirstN(tag<float>, count), tail);
        if (j / lanes<float> % 8 == 7) {
            total += hn::Log(tag<float>, product);
            product = one;
        }
        if (!gradient) return;
        const auto probability = hn::IfThenElse(logit > zero, one, tail) / (one + tail);
        store((probability - x) * splat(weight), gradient + j, count);
    });
    return sum<float>(total + hn::Log(tag<float>, product));
}

}  // namespace
}  // namespace latent::vae::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent::vae {
namespace {

HWY_EXPORT(bernoulli_row);

/// The value of white, 1 or 255, if the table is made of pixels.
std::optional<double> white_level(const Table& table, const Summary& summary) {
    const auto& columns = summary.columns;
    const double least = std::ranges::min(columns, {}, &ColumnSummary::minimum).minimum;
    const double most = std::ranges::max(columns, {}, &ColumnSummary::maximum).maximum;
    const double white = most < 1.00001 ? 1 : 255;
    if (least < -1e-5 || most > 255) return {};
    if (!table.schema.image_shape.empty())
        return most >= white / 2 ? std::optional(white) : std::nullopt;

    // Unmarked, it takes many columns that reach white, and bytes or values that pile up at the
    // ends.
    const auto bright = std::ranges::count_if(
        columns, [&](const auto& column) { return column.maximum >= 0.9 * white; });
    const auto sample = summary.sample.values();
    const auto at_ends =
        std::ranges::count_if(sample, [&](double value) { return value <= 0 || value >= white; });
    const bool pixels = columns.size() >= 64 && 4 * bright >= std::ssize(columns) &&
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
        : Likelihood(target_scaling), binary_(binary) {}

    static std::optional<Family::Reason> suits(const Table& table, const Summary& summary) {
        if (is_binary(summary)) return Family::Reason{"all 0 or 1"};
        if (const auto white = white_level(table, summary))
            return Family::Reason{fmt::format("pixels from 0 to {}", *white)};
        return {};
    }

    static Family::Design design(const Table& table, const Summary& summary,
                                 const DesignOptions& /*options*/) {
        const auto unit =
            unit_interval(table.schema.width(), white_level(table, summary).value_or(1));
        return {std::make_unique<Bernoulli>(unit, is_binary(summary)),
                usual_scaling(table, summary)};
    }

    static std::unique_ptr<Likelihood> load(const Record& record, const Scaling& target_scaling) {
        return std::make_unique<Bernoulli>(target_scaling, record.integer("binary") != 0);
    }

    Index outputs() const override { return width(); }

    void initialise(nn::Parameters& /*parameters*/, std::span<float> bias,
                    const Summary& summary) const override {
        for (Index j = 0; j < width(); ++j) {
            const double mean =
                std::clamp(summary.columns[j].mean / scaling.scale[j], 1e-3, 1 - 1e-3);
            bias[j] = static_cast<float>(std::log(mean / (1 - mean)));
        }
    }

    void generate(const nn::Parameters& /*parameters*/, std::span<const float> output,
                  Random* noise, std::span<float> row) const override {
        for (Index j = 0; j < width(); ++j) {
            row[j] = 1 / (1 + std::exp(-output[j]));
            if (noise && binary_) row[j] = noise->uniform() < row[j] ? 1 : 0;
        }
    }

    void check(const Array& block, Index first, const Schema& schema) const override {
        const double top = scaling.scale[0];
        const double slack = 1e-5 * top;  // for values such as 1.0000001
        const auto misfit = find_misfit(block, first, schema, [&](double value) {
            return value < -slack || value > top + slack;
        });
        if (!misfit) return;
        throw Error("--likelihood bernoulli needs values in [0, {}], but {}; try gaussian{}", top,
                    misfit->text,
                    top == 1 && misfit->value > 1
                        ? ", or mark pixels of 0 to 255 with latent-import --image-shape"
                        : "");
    }

    void save(Record& record) const override {
        record.values.insert(
            {{"likelihood", bernoulli_family.name}, {"binary", Index{binary_ ? 1 : 0}}});
    }

private:
    float loss(const nn::Parameters& /*parameters*/, std::span<const float> output,
               std::span<const float> target, float weight, float* gradient) const override {
        return HWY_DYNAMIC_DISPATCH(bernoulli_row)(output, target.data(), weight, gradient);
    }

    bool binary_;
};

}  // namespace

const Family bernoulli_family{
    .name = "bernoulli",
    .description =
        "Cross-entropy on values from 0 to 1; pixels from 0 to 255 are divided by 255. Other "
        "values are refused. On grey levels this is not a density, so the ELBO cannot be compared "
        "with a Gaussian one.",
    .default_for = "pixels and for 0/1 data",
    .rule =
        "Pixels lie in [0, 1] or [0, 255]. Rows with an image shape are pixels if they reach half "
        "of that range. Other tables need 64 columns, a quarter of which reach 90% of it; whole "
        "numbers if the range is 255; and to be stored as bytes or have a fifth of their values at "
        "its ends.",
    .suits = Bernoulli::suits,
    .design = Bernoulli::design,
    .load = Bernoulli::load};

}  // namespace latent::vae
#endif
