#include "preprocess/scaling.hpp"

#include <cmath>

#include "math/exact_sums.hpp"
#include "table/views.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "preprocess/scaling.cpp"
#include <hwy/foreach_target.h>

#include "math/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace latent::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// In float64, since float32 would lose a small spread on a large offset. The compiler vectorises
/// the loop for each instruction set.
template <class T>
HWY_NOINLINE void scale_row(const T* HWY_RESTRICT from, const Scaling& scaling,
                            const double* factor, bool clipped, float* HWY_RESTRICT to) {
    constexpr double largest = 1e15;  // its square fits float32
    const double* centre = scaling.centre.data();
    const double* lower = scaling.lower.data();
    const double* upper = scaling.upper.data();
    for (Index j = 0, width = std::ssize(scaling.centre); j < width; ++j) {
        auto value = static_cast<double>(from[j]);
        if (clipped) value = std::min(std::max(value, lower[j]), upper[j]);
        value = (value - centre[j]) * factor[j];
        to[j] = static_cast<float>(clipped ? value : std::min(std::max(value, -largest), largest));
    }
}

/// log(1 + count / size factor)
template <class T>
void log_normalise(std::span<T> counts, double size_factor, float* out) {
    const auto inverse = splat(static_cast<float>(1 / size_factor));
    std::ranges::transform(counts, out, [](T count) { return static_cast<float>(count); });
    for_each_vector<float>(std::ssize(counts), [&](Index j, Index count) HWY_ATTR {
        const auto x = load(out + j, count);
        const auto logarithm =
            hn::Log(tag<float>, hn::MulAdd(hn::Max(x, splat(0.F)), inverse, splat(1.F)));
        store(hn::IfThenElse(hn::IsNaN(x), x, logarithm), out + j, count);
    });
}

void scale_rows(const Scaling& scaling, const Array& block, Index first, MatrixView<float> out,
                bool clipped) {
    thread_local std::vector<double> factors;
    thread_local std::vector<float> logarithms;
    thread_local std::vector<double> mapped;
    factors.resize(out.columns);
    logarithms.resize(out.columns);
    for (Index j = 0; j < out.columns; ++j) factors[j] = 1 / scaling.scale[j];
    block.visit_numbers([&](auto values) {
        for (Index i = 0; i < out.rows; ++i) {
            const auto row = values.row(first + i).first(out.columns);
            if (scaling.is_of_counts()) {
                log_normalise(row, scaling.library_size.size_factor(row), logarithms.data());
                scale_row(logarithms.data(), scaling, factors.data(), clipped, &out(i, 0));
            } else if (!scaling.transforms.empty()) {
                mapped.resize(out.columns);
                for (Index j = 0; j < out.columns; ++j)
                    mapped[j] = scaling.transforms[j](static_cast<double>(row[j]));
                scale_row(mapped.data(), scaling, factors.data(), clipped, &out(i, 0));
            } else {
                scale_row(row.data(), scaling, factors.data(), clipped, &out(i, 0));
            }
        }
    });
}

}  // namespace
}  // namespace latent::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace latent {

HWY_EXPORT(scale_rows);

void Scaling::apply(const Array& block, Index first, MatrixView<float> out, bool clipped) const {
    HWY_DYNAMIC_DISPATCH(scale_rows)(*this, block, first, out, clipped);
}

void Scaling::undo(MatrixView<const float> scaled, MatrixView<double> out) const {
    for (Index i = 0; i < out.rows; ++i) {
        for (Index j = 0; j < out.columns; ++j)
            out(i, j) = std::clamp(centre[j] + scale[j] * scaled(i, j), lower[j], upper[j]);
    }
}

Rows log_normalised(const Rows& counts, const LibrarySize& library_size) {
    Scaling scaling = identity_scaling(counts->columns(), HUGE_VAL);
    scaling.library_size = library_size;
    const auto normalise = [scaling](const Array& block, Index /*first*/) {
        const Array result(Type::float32, block.shape());
        scaling.apply(block, 0, result.matrix<float>());
        return result;
    };
    return transformed(counts, Type::float32, counts->columns(), normalise);
}

Record Scaling::save() const {
    Record record{{},
                  {{"centre", Array::of(centre)},
                   {"scale", Array::of(scale)},
                   {"lower", Array::of(lower)},
                   {"upper", Array::of(upper)}}};
    if (is_of_counts()) record.values["typical_total"] = library_size.typical_total;
    if (!library_size.shares.empty()) record.arrays["shares"] = Array::of(library_size.shares);
    return record;
}

Scaling Scaling::load(const Record& record, Index width) {
    Scaling scaling{record.numbers("centre", {width}), record.numbers("scale", {width}),
                    record.numbers("lower", {width}), record.numbers("upper", {width})};
    if (record.values.contains("typical_total"))
        scaling.library_size.typical_total = record.number("typical_total");
    if (record.arrays.contains("shares"))
        scaling.library_size.shares = record.numbers("shares", {width});
    return scaling;
}

std::vector<Index> zero_missing(std::span<float> row) {
    int count = 0;  // first, in a loop that the compiler vectorises
    for (const float value : row) count += std::isnan(value) ? 1 : 0;
    std::vector<Index> columns;
    for (Index j = 0; std::ssize(columns) < count; ++j) {
        if (!std::isnan(row[j])) continue;
        columns.push_back(j);
        row[j] = 0;
    }
    return columns;
}

Scaling standardising(const RowSource& source, const Summary& summary, bool common_scale) {
    Scaling scaling;
    std::vector<Index> with_outliers;
    for (const ColumnSummary& column : summary.columns) {
        scaling.lower.push_back(column.low - column.outlier_margin());
        scaling.upper.push_back(column.high + column.outlier_margin());
        if (column.minimum < scaling.lower.back() || column.maximum > scaling.upper.back())
            with_outliers.push_back(std::ssize(scaling.centre));
        scaling.centre.push_back(column.mean);
        scaling.scale.push_back(column.deviation);
    }

    // Columns with outliers are measured again, after clipping.
    ExactSums moments(2 * source.columns());
    const auto add = [&](Index /*first*/, const Array& block) {
        const Matrix<double> rows = block.to_matrix();
        for (Index i = 0; i < rows.rows(); ++i) {
            for (const Index j : with_outliers) {
                if (std::isnan(rows(i, j))) continue;
                const double value = std::clamp(rows(i, j), scaling.lower[j], scaling.upper[j]) -
                                     summary.columns[j].low;
                moments.add(2 * j, value);
                moments.add(2 * j + 1, value * value);
            }
        }
    };
    if (!with_outliers.empty()) for_each_own_block(source, add);
    moments.add_other_ranks();
    for (const Index j : with_outliers) {
        const auto count = static_cast<double>(summary.columns[j].values);
        const double mean = moments[2 * j] / count;
        scaling.centre[j] = summary.columns[j].low + mean;
        scaling.scale[j] = std::sqrt(moments[2 * j + 1] / count - mean * mean);
    }

    double variance = 0;
    for (const double scale : scaling.scale) variance += scale * scale;
    const double common = std::sqrt(variance / static_cast<double>(source.columns()));
    for (double& scale : scaling.scale) {
        if (common_scale) scale = common;
        if (scale == 0) scale = 1;
    }
    return scaling;
}

Scaling identity_scaling(Index width, double top) {
    Scaling scaling = unit_interval(width, top);
    std::ranges::fill(scaling.scale, 1);
    return scaling;
}

Scaling unit_interval(Index width, double top) {
    const std::vector<double> zeros(width, 0);
    const std::vector<double> tops(width, top);
    return {zeros, tops, zeros, tops};
}

}  // namespace latent
#endif
