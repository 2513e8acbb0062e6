#include "vade/init/knn_features.hpp"

#include <cmath>

#include "image/hog.hpp"
#include "math/all_gather.hpp"
#include "math/eigen.hpp"
#include "math/matmul.hpp"
#include "math/random.hpp"
#include "math/stats/pca.hpp"
#include "neighbors/knn.hpp"
#include "table/views.hpp"
#include "vae/inference.hpp"

namespace latent::vade {
namespace {

constexpr Index max_components = 32;
constexpr Index max_pca_values = 20'000'000;  // in the sample that it is fitted to: 80 MB

/// PCA, fitted to a sample. `extract` gives the `width` features of a block of rows.
Matrix<float> principal_components(const RowSource& rows, Index width,
                                   Callback<void(const Array&, MatrixView<float>)> extract) {
    const auto chosen =
        Random(0, "components")
            .subset(rows.rows(), std::clamp<Index>(max_pca_values / width, 512, 8192));
    Matrix<float> features(std::ssize(chosen), width);
    extract(gathered(rows, chosen), features);
    const Matrix<float> axes = principal_axes(features, std::min(max_components, width));

    const IndexRange own = own_rows(rows);
    Matrix<float> components(own.count, axes.rows());
    for_each_own_block(rows, [&](Index first, const Array& block) {
        features.reshape(block.rows(), width);
        extract(block, features);
        multiply(features, transposed(axes.view()),
                 components.view().row_range(first - own.first, block.rows()), Precision::float32);
    });
    return all_gather(std::move(components));
}

/// Adds uniform noise as wide as each column's rounding step. In a few columns of ratings or flags,
/// each combination of values would otherwise be disconnected in the kNN graph. A column that is on
/// no grid gets a little less than its spacing, in case its few values do mark the clusters.
Rows dequantise(const Rows& rows, const Schema& schema, Index seed) {
    const Summary summary = summarise({with_columns(rows, first_indices(schema.width())), schema},
                                      MissingPolicy::allow);
    Matrix<double> values = rows->all().to_matrix();
    for (Index i = 0; i < values.rows(); ++i) {
        Random random(seed, "unround", 0, i);
        for (Index j = 0; j < schema.width(); ++j) {
            if (schema.is_categorical(j)) continue;
            const ColumnSummary& column = summary.columns[j];
            values(i, j) += (column.step > 0 ? column.step : 0.9 * column.typical_spacing) *
                            (random.uniform() - 0.5);
        }
    }
    return rows_of(Array::of(values.view()));
}

/// The mean distance between nearest neighbours, and that between random pairs.
struct MeanDistances {
    explicit MeanDistances(const Matrix<float>& points) {
        const auto sample = take(points, Random(0, "spacing").subset(points.rows(), 4096));
        const Index count = sample.rows();
        const auto found = neighbors::exact_knn(sample, std::min<Index>(10, count - 1));
        for (const auto& each : found.values())
            near += std::sqrt(each.squared_distance) / static_cast<double>(found.values().size());
        Random random(0, "pairs");
        for (Index i = 0; i < count; ++i) {
            const Index other = (i + 1 + random.below(count - 1)) % count;
            const auto delta = as_eigen(sample.row(i)) - as_eigen(sample.row(other));
            far += delta.cast<double>().norm() / static_cast<double>(count);
        }
    }

    double near = 1e-20;
    double far = 1e-20;
};

/// Distances in the codes are scaled to at most half of those in the PCA, both near and far. A code
/// of one or two units would otherwise string the rows into a chain that is cheap to cut anywhere.
Matrix<float> concatenate(const Matrix<float>& codes, const Matrix<float>& pca) {
    const MeanDistances own(codes);
    const MeanDistances other(pca);
    const double factor = std::min(other.near / own.near, other.far / own.far) / 2;
    Matrix<float> combined(codes.rows(), codes.columns() + pca.columns());
    as_eigen(combined) << (factor * as_eigen(codes).cast<double>()).cast<float>(), as_eigen(pca);
    return combined;
}

}  // namespace

KnnFeatures knn_features(const vae::Model& model, const Rows& rows, const Matrix<float>& codes,
                         const Shape& image_shape, Index seed) {
    const bool images = !image_shape.empty();
    const bool narrow = model.schema().width() <= max_components && !model.is_of_counts();
    const Rows values = narrow ? dequantise(rows, model.schema(), seed) : rows;
    KnnFeatures features;
    features.codes = narrow ? encode(model, *values).mean : codes;
    const auto extract = [&](const Array& block, MatrixView<float> out) {
        if (images) return hog_features(block, image_shape, out);
        Matrix<float> inputs(block.rows(), model.preprocessing.width());
        model.preprocessing.apply(block, 0, inputs);
        as_eigen(out) = as_eigen(inputs).leftCols(out.columns);
    };
    const Index width = images ? hog_size(image_shape) : model.preprocessing.value_width();
    features.pca = principal_components(*values, width, extract);
    features.combined = concatenate(features.codes, features.pca);
    return features;
}

}  // namespace latent::vade
