#include "vade/init/knn_features.hpp"

#include <cmath>

#include "image/hog.hpp"
#include "math/all_gather.hpp"
#include "math/matmul.hpp"
#include "math/random.hpp"
#include "math/stats/pca.hpp"
#include "neighbors/knn.hpp"
#include "vae/inference.hpp"

namespace latent::vade {
namespace {

constexpr Index most_components = 32;

/// The axes come from a sample. `describe` gives the `width` features of a block of rows.
Matrix<float> principal_components(const RowSource& rows, Index width,
                                   Callback<void(const Array&, MatrixView<float>)> describe) {
    const auto chosen = Random(0, "components")
                            .subset(rows.rows(), std::clamp<Index>(20'000'000 / width, 512, 8192));
    Matrix<float> features(std::ssize(chosen), width);
    describe(gathered(rows, chosen), features);
    const Matrix<float> axes = principal_axes(features, std::min(most_components, width));

    const IndexRange own = own_rows(rows);
    Matrix<float> components(own.count, axes.rows());
    for_each_own_block(rows, [&](Index first, const Array& block) {
        features.reshape(block.rows(), width);
        describe(block, features);
        multiply(features, transposed(axes.view()),
                 components.view().row_range(first - own.first, block.rows()), Precision::float32);
    });
    return all_gather(std::move(components));
}

/// The rows with each value spread over the interval from which it was rounded. In a few columns of
/// ratings or flags, each combination of values would otherwise be an island. A column that is on
/// no grid keeps a narrow gap, in case its few values do mark the clusters.
Rows unrounded(const Rows& rows, const Schema& schema, Index seed) {
    const Summary summary = summarise({rows, schema});
    Matrix<double> values = rows->all().to_matrix();
    for (Index i = 0; i < values.rows(); ++i) {
        Random random(seed, "unround", 0, i);
        for (Index j = 0; j < values.columns(); ++j) {
            const ColumnSummary& column = summary.columns[j];
            values(i, j) += (column.step > 0 ? column.step : 0.9 * column.typical_spacing) *
                            (random.uniform() - 0.5);
        }
    }
    return rows_of(Array::of(values.view()));
}

/// The mean distance between near points, and that between any two.
struct Spacing {
    explicit Spacing(const Matrix<float>& points) {
        const auto sample = take(points, Random(0, "spacing").subset(points.rows(), 4096));
        const Index count = sample.rows();
        const auto found = neighbors::nearest(sample, std::min<Index>(10, count - 1));
        for (const auto& each : found.values())
            near += std::sqrt(each.squared_distance) / static_cast<double>(found.values().size());
        Random random(0, "pairs");
        for (Index i = 0; i < count; ++i) {
            const Index other = (i + 1 + random.below(count - 1)) % count;
            double square = 0;
            for (Index j = 0; j < sample.columns(); ++j)
                square += std::pow(sample(i, j) - sample(other, j), 2);
            far += std::sqrt(square) / static_cast<double>(count);
        }
    }

    double near = 1e-20;
    double far = 1e-20;
};

/// The codes count half as much as the components among near rows, and never more among far ones: a
/// code of one or two units would else string the rows into a chain that is cheap to cut anywhere.
Matrix<float> join(const Matrix<float>& codes, const Matrix<float>& components) {
    const Spacing own(codes);
    const Spacing other(components);
    const double factor = std::min(other.near / own.near, other.far / own.far) / 2;
    Matrix<float> joined(codes.rows(), codes.columns() + components.columns());
    for (Index i = 0; i < codes.rows(); ++i) {
        for (Index j = 0; j < codes.columns(); ++j)
            joined(i, j) = static_cast<float>(factor * codes(i, j));
        std::ranges::copy(components.row(i), &joined(i, codes.columns()));
    }
    return joined;
}

}  // namespace

KnnFeatures knn_features(const vae::Model& model, const Rows& rows, const Matrix<float>& codes,
                         const Shape& image_shape, Index seed) {
    const bool images = !image_shape.empty();
    const bool narrow =
        rows->columns() <= most_components && model.input_scaling.typical_total == 0;
    const Rows values = narrow ? unrounded(rows, model.schema, seed) : rows;
    KnnFeatures features;
    features.codes = narrow ? encode(model, *values).mean : codes;
    features.components =
        principal_components(*values, images ? hog_size(image_shape) : rows->columns(),
                             [&](const Array& block, MatrixView<float> out) {
                                 images ? hog_features(block, 0, image_shape, out)
                                        : model.input_scaling.apply(block, 0, out);
                             });
    features.joined = join(features.codes, features.components);
    return features;
}

}  // namespace latent::vade
