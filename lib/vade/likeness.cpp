#include "vade/likeness.hpp"

#include <cmath>

#include "math/matmul.hpp"
#include "math/principal_axes.hpp"
#include "math/random.hpp"
#include "neighbors/nearest.hpp"
#include "table/edges.hpp"

namespace latent::vade {
namespace {

/// The axes come from a sample. `read` gives the features of rows from `first` on.
Matrix<float> principal_components(Index rows, Index width,
                                   Callback<void(Index first, MatrixView<float>)> read) {
    const auto chosen =
        Random(0, "components").subset(rows, std::clamp<Index>(20'000'000 / width, 512, 8192));
    Matrix<float> features(std::ssize(chosen), width);
    for (Index i = 0; i < features.rows(); ++i) read(chosen[i], features.view().row_range(i, 1));
    const Matrix<float> axes = principal_axes(features, std::min<Index>(32, width));
    Matrix<float> components(rows, axes.rows());
    for (Index first = 0; first < rows; first += features.rows()) {
        const auto block = features.view().row_range(0, std::min(features.rows(), rows - first));
        read(first, block);
        multiply(block, transposed(axes.view()), components.view().row_range(first, block.rows),
                 Precision::float32);
    }
    return components;
}

/// Copies points, scaled so that near ones are `spacing` apart on average.
void copy_spaced(const Matrix<float>& points, double spacing, MatrixView<float> out) {
    const auto chosen = Random(0, "spacing").subset(points.rows(), 4096);
    Matrix<float> sample(std::ssize(chosen), points.columns());
    for (Index i = 0; i < sample.rows(); ++i)
        std::ranges::copy(points.row(chosen[i]), &sample(i, 0));
    const auto found = neighbors::nearest(sample, std::min<Index>(10, sample.rows() - 1));
    double total = 0;
    for (const auto& each : found.values()) total += std::sqrt(each.squared_distance);
    const double factor =
        total > 0 ? spacing * static_cast<double>(found.values().size()) / total : 1;
    for (Index i = 0; i < out.rows; ++i) {
        for (Index j = 0; j < out.columns; ++j)
            out(i, j) = static_cast<float>(factor * points(i, j));
    }
}

}  // namespace

Matrix<float> describe_rows(const Array& rows, const Scaling& scaling, const Shape& image_shape,
                            const Matrix<float>& codes) {
    const bool images = !image_shape.empty();
    const Matrix<float> components =
        principal_components(rows.rows(), images ? edge_features(image_shape) : rows.columns(),
                             [&](Index first, MatrixView<float> out) {
                                 images ? describe_edges(rows, first, image_shape, out)
                                        : scaling.apply(rows, first, out);
                             });
    Matrix<float> points(rows.rows(), codes.columns() + components.columns());
    copy_spaced(codes, 0.5, points.view().column_range(0, codes.columns()));
    copy_spaced(components, 1, points.view().column_range(codes.columns(), components.columns()));
    return points;
}

}  // namespace latent::vade
