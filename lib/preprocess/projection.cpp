#include "preprocess/projection.hpp"

#include <cmath>
#include <numbers>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "math/stats/pca.hpp"
#include "parallel/parallel_for.hpp"

namespace latent {
namespace {

constexpr int subspace_iterations = 5;
/// Relative to a scaled column's variance. Less is float32 rounding, as in a table of low rank.
constexpr double min_projected_variance = 1e-8;
/// Products are made in whole tiles, so that a row's bits depend neither on its block nor on
/// threads.
constexpr Index projection_tile = 64;

/// Centres and scales a row into `out`, with 0 for a missing value.
template <class T>
void standardise(const Projection& projection, std::span<const double> row, std::span<T> out) {
    for (std::size_t j = 0; j < row.size(); ++j) {
        const double value = (row[j] - projection.centre[j]) / projection.scale[j];
        out[j] = std::isnan(value) ? 0 : static_cast<T>(value);
    }
}

/// Columns are standardised, except that none is scaled up beyond the median one: a column that
/// hardly varies, such as a pixel at the edge, is mostly noise.
void set_centre_and_scale(const Matrix<double>& sample, Projection& projection) {
    const auto values = as_eigen(sample).array();
    const auto observed = values.isFinite();
    const auto counts = observed.cast<double>().colwise().sum().max(1).eval();
    const auto centre = (observed.select(values, 0).colwise().sum() / counts).eval();
    const auto squares = observed.select(values.rowwise() - centre, 0).square().colwise().sum();
    const auto deviations = (squares / counts).sqrt().eval();
    projection.centre.assign(centre.begin(), centre.end());

    std::vector<double> sorted(deviations.begin(), deviations.end());
    std::erase(sorted, 0);
    std::ranges::sort(sorted);
    const double median = sorted.empty() ? 1 : sorted[sorted.size() / 2];
    for (const double deviation : deviations)
        projection.scale.push_back(std::max(deviation, median));
}

}  // namespace

Projection Projection::fit(const Matrix<double>& sample, Index count) {
    Projection projection;
    set_centre_and_scale(sample, projection);
    Matrix<float> scaled(sample.rows(), sample.columns());
    for (Index i = 0; i < sample.rows(); ++i) standardise(projection, sample.row(i), scaled.row(i));
    const auto rows = static_cast<double>(sample.rows());
    double residual = as_eigen(scaled).cast<double>().squaredNorm() / rows;
    // On one thread, since the bits of these products depend on the number of threads.
    run_as_task([&] {
        projection.axes =
            copy_of<double>(principal_axes(scaled, count, subspace_iterations).view());
    });

    const Matrix<double> scores = projection.scores(sample);
    std::vector<Index> kept;
    for (Index j = 0; j < count; ++j) {
        const double variance = as_eigen(scores).col(j).squaredNorm() / rows;
        if (j > 0 && variance < min_projected_variance) continue;
        kept.push_back(j);
        residual -= variance;
    }
    projection.axes = take(projection.axes, kept);
    projection.noise_variance =
        std::max(residual / static_cast<double>(sample.columns() - std::ssize(kept)),
                 min_projected_variance);
    return projection;
}

Matrix<double> Projection::scores(const Matrix<double>& rows,
                                  std::span<double> log_densities) const {
    const Index width = rows.columns();
    const double log_peak = -std::log(2 * std::numbers::pi * noise_variance) / 2;
    std::vector<double> log_scales(width);
    as_eigen(log_scales) = as_eigen(scale).array().log();
    Matrix<double> result(rows.rows(), components());
    parallel_for(divide_up(rows.rows(), projection_tile), [&](Index task) {
        const Index first = task * projection_tile;
        const Index count = std::min(projection_tile, rows.rows() - first);
        Matrix<double> tile(projection_tile, width);
        for (Index i = 0; i < count; ++i) standardise(*this, rows.row(first + i), tile.row(i));
        const Matrix<double> projected = product(tile, axes, Transpose::right);
        as_eigen(result).middleRows(first, count) = as_eigen(projected).topRows(count);
        for (Index i = 0; !log_densities.empty() && i < count; ++i) {
            const double residual =
                dot(tile.row(i), tile.row(i)) - dot(projected.row(i), projected.row(i));
            double& total = log_densities[first + i];
            total -= std::max(residual, 0.0) / noise_variance / 2 +
                     static_cast<double>(components()) * log_peak;
            for (Index j = 0; j < width; ++j)
                total += std::isnan(rows(first + i, j)) ? 0 : log_peak - log_scales[j];
        }
    });
    return result;
}

Matrix<double> Projection::rows(MatrixView<const double> scores) const {
    Matrix<double> result = product(scores, axes);
    as_eigen(result).array().rowwise() *= as_eigen(scale).array();
    as_eigen(result).rowwise() += as_eigen(centre);
    return result;
}

Record Projection::save() const {
    return {{{"noise_variance", noise_variance}},
            {{"centre", Array::of(centre)},
             {"scale", Array::of(scale)},
             {"axes", Array::of(axes.view())}}};
}

Projection Projection::load(const Record& record, Index width) {
    Projection projection{
        record.numbers("centre", {width}), record.numbers("scale", {width}),
        record.matrix("axes", record.array("axes", {Record::any, width}).rows(), width),
        record.number("noise_variance")};
    if (projection.axes.values().empty() || !(projection.noise_variance > 0) ||
        std::ranges::min(projection.scale) <= 0)
        throw Error("the projection needs an axis, and positive scales and noise");
    return projection;
}

}  // namespace latent
