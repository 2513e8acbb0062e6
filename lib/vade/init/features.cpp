#include "vade/init/features.hpp"

#include "image/hog.hpp"
#include "math/all_gather.hpp"
#include "math/eigen.hpp"
#include "math/product/matmul.hpp"
#include "math/random.hpp"
#include "math/stats/pca.hpp"
#include "table/views.hpp"

namespace latent::vade {
namespace {

constexpr Index max_components = 64;
constexpr Index min_components = 10;
constexpr Index rows_per_component = 30;      // with fewer, a component is mostly noise
constexpr Index max_pca_values = 20'000'000;  // in the sample that it is fitted to: 80 MB
/// Rows are low-dimensional if so many components hold that share of their variance.
constexpr Index few_components = 8;
constexpr double most_variance = 0.9;
constexpr Index max_dequantised_columns = 32;
constexpr double share_of_spacing = 0.9;  // the noise in a column that is on no grid

/// PCA, fitted to a sample. `extract` gives the `width` features of a block of rows.
Features principal_components(const RowSource& rows, Index width,
                              Callback<void(const Array&, MatrixView<float>)> extract) {
    const auto chosen =
        Random(0, "components")
            .subset(rows.rows(), std::clamp<Index>(max_pca_values / width, 512, 8192));
    Matrix<float> features(std::ssize(chosen), width);
    const Index step = block_rows(rows.columns());
    for (Index first = 0; first < features.rows(); first += step) {
        const Index size = std::min(step, features.rows() - first);
        extract(gathered(rows, std::span(chosen).subspan(first, size)),
                features.view().row_range(first, size));
    }
    const Eigen::RowVectorXf mean = as_eigen(features).colwise().mean();
    const Index count =
        std::clamp(rows.rows() / rows_per_component, min_components, max_components);
    const Matrix<float> axes = principal_axes(features, std::min(count, width), 8);
    const auto leading = as_eigen(axes).topRows(std::min(few_components, width));
    const double explained = (as_eigen(features) * leading.transpose()).squaredNorm();
    const bool high_dimensional = explained < most_variance * as_eigen(features).squaredNorm();

    const IndexRange own = own_rows(rows);
    Matrix<float> components(own.count, axes.rows());
    for_each_own_block(rows, [&](Index first, const Array& block) {
        features.reshape(block.rows(), width);
        extract(block, features);
        as_eigen(features).rowwise() -= mean;
        multiply(features, transposed(axes.view()),
                 components.view().row_range(first - own.first, block.rows()), Precision::float32);
    });
    return {all_gather(std::move(components)), high_dimensional};
}

/// Adds uniform noise as wide as each column's rounding step. In a few columns of ratings or flags,
/// each combination of values would otherwise be disconnected in the kNN graph. A column that is on
/// no grid gets a little less than its spacing, in case its few values do mark the clusters.
/// A column is also shrunk until a step is at most one deviation, or a rare flag would outweigh
/// all.
Rows dequantise(const Rows& rows, const Schema& schema, Index seed) {
    const Summary summary = summarise({with_columns(rows, first_indices(schema.width())), schema},
                                      MissingPolicy::allow);
    Matrix<double> values = rows->all().to_matrix();
    for (Index i = 0; i < values.rows(); ++i) {
        Random random(seed, "unround", 0, i);
        for (Index j = 0; j < schema.width(); ++j) {
            if (schema.is_categorical(j)) continue;
            const ColumnSummary& column = summary.columns[j];
            const double step =
                column.step > 0 ? column.step : share_of_spacing * column.typical_spacing;
            const double noisy = values(i, j) + step * (random.uniform() - 0.5);
            const double shrunk = step > column.deviation ? column.deviation / step : 1;
            values(i, j) = std::lerp(column.mean, noisy, shrunk);
        }
    }
    return rows_of(Array::of(values.view()));
}

/// Neighbouring cells and orientations are correlated, so the first components would count the same
/// strokes many times. Whitening undoes that (Hariharan, Malik and Ramanan, 2012).
Features whitened_hog(const RowSource& images, const Shape& shape) {
    Features features = principal_components(
        images, hog_size(shape),
        [&](const Array& block, MatrixView<float> out) { hog_features(block, shape, out); });
    if (!features.high_dimensional) return features;
    for (auto column : as_eigen(features.points).colwise()) column.normalize();
    return features;
}

}  // namespace

Features features_of(const vae::Preprocessing& steps, const Rows& rows, const Shape& image_shape,
                     Index seed) {
    if (!image_shape.empty()) return whitened_hog(*rows, image_shape);
    const bool narrow =
        steps.schema.width() <= max_dequantised_columns && !steps.scaling.is_of_counts();
    const auto extract = [&](const Array& block, MatrixView<float> out) {
        Matrix<float> inputs(block.rows(), steps.width());
        steps.apply(block, 0, inputs);
        as_eigen(out) = as_eigen(inputs).leftCols(out.columns);
    };
    return principal_components(narrow ? *dequantise(rows, steps.schema, seed) : *rows,
                                steps.value_width(), extract);
}

}  // namespace latent::vade
