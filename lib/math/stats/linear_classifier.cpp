#include "math/stats/linear_classifier.hpp"

#include <cmath>
#include <numeric>

#include "math/lbfgs.hpp"
#include "math/product/float_product.hpp"
#include "math/product/matmul.hpp"
#include "math/softmax.hpp"
#include "parallel/parallel_for.hpp"

namespace latent {
namespace {

/// So weak that it only keeps the bias of a class without rows finite.
constexpr double bias_penalty = 0.01;
/// The logits of so many rows stay in the cache, even for thousands of classes.
constexpr Index regression_block_rows = 512;

/// Gives the cross-entropy. Passes its gradient by the logits to `use`, with each block of rows.
double cross_entropy(
    const LinearClassifier& classifier, MatrixView<const float> rows, std::span<const Index> labels,
    Callback<void(MatrixView<const float> block, MatrixView<const float> errors)> use) {
    std::vector<double> losses(rows.rows);
    Matrix<float> errors;
    for (Index start = 0; start < rows.rows; start += regression_block_rows) {
        const auto block =
            rows.row_range(start, std::min(regression_block_rows, rows.rows - start));
        errors.reshape(block.rows, classifier.weights.rows());
        multiply(block, transposed(Factor(classifier.weights)), errors, Precision::float32,
                 {.bias = classifier.bias});
        parallel_ranges(block.rows, 64, [&](Index first, Index count) {
            for (Index i = first; i < first + count; ++i) {
                float& own = errors(i, labels[start + i]);
                const float logit = own;
                const float log_total = softmax(errors.row(i));
                // The difference cancels if the probability is near 1.
                losses[start + i] = own > 0 ? -std::log(double{own}) : log_total - logit;
                own -= 1;
            }
        });
        use(block, errors);
    }
    return std::reduce(losses.begin(), losses.end());
}

/// The diagonal of the Hessian for one class, with p(1 − p) averaged over the rows and classes.
Eigen::RowVectorXd curvatures(const LinearClassifier& classifier, const Matrix<float>& rows,
                              std::span<const Index> labels) {
    Eigen::RowVectorXf variances = Eigen::RowVectorXf::Zero(classifier.weights.rows());
    cross_entropy(classifier, rows, labels, [&](auto /*block*/, auto errors) {
        for (Index i = 0; i < errors.rows; ++i) {
            const auto sizes = as_eigen(errors.row(i)).array().abs();
            variances.array() += sizes * (1 - sizes);
        }
    });
    Eigen::RowVectorXd squares = Eigen::RowVectorXd::Zero(rows.columns() + 1);
    for (Index i = 0; i < rows.rows(); ++i)
        squares.head(rows.columns()) += as_eigen(rows.row(i)).cast<double>().cwiseAbs2();
    squares[rows.columns()] = static_cast<double>(rows.rows());
    return squares * variances.mean() / static_cast<double>(rows.rows());
}

}  // namespace

Matrix<float> LinearClassifier::logits(MatrixView<const float> rows) const {
    Matrix<float> result(rows.rows, weights.rows());
    multiply(rows, transposed(Factor(weights)), result, Precision::float32, {.bias = bias});
    return result;
}

Record LinearClassifier::save() const {
    return {{}, {{"weights", Array::of(weights.view())}, {"bias", Array::of(bias)}}};
}

LinearClassifier LinearClassifier::load(const Record& record, Index classes, Index width) {
    const auto bias = record.numbers("bias", {classes});
    return {copy_of<float>(record.matrix("weights", classes, width).view()),
            {bias.begin(), bias.end()}};
}

// The parameters are a matrix with a row for each class: its weights, and then its bias.
LinearClassifier logistic_regression(const Matrix<float>& rows, std::span<const Index> labels,
                                     double penalty, LinearClassifier start) {
    LinearClassifier classifier = std::move(start);
    const Index width = rows.columns();
    Eigen::RowVectorXd penalties = Eigen::RowVectorXd::Constant(width + 1, penalty);
    penalties[width] = bias_penalty;
    const auto set = [&](const Eigen::MatrixXd& parameters) {
        as_eigen(classifier.weights) = parameters.leftCols(width).cast<float>();
        as_eigen(classifier.bias) = parameters.col(width).cast<float>();
    };
    const auto loss = [&](const Eigen::MatrixXd& parameters, Eigen::MatrixXd& gradient) {
        set(parameters);
        Matrix<double> by_weights(parameters.rows(), width);
        gradient = parameters * penalties.asDiagonal();
        const double penalty_value = gradient.cwiseProduct(parameters).sum() / 2;
        const double value = cross_entropy(classifier, rows, labels, [&](auto block, auto errors) {
            as_eigen(by_weights.values()) +=
                as_eigen(product(errors, block, Transpose::left).values()).template cast<double>();
            Eigen::RowVectorXf by_bias = Eigen::RowVectorXf::Zero(errors.columns);
            for (Index i = 0; i < errors.rows; ++i) by_bias += as_eigen(errors.row(i));
            gradient.col(width) += by_bias.cast<double>();
        });
        gradient.leftCols(width) += as_eigen(by_weights);
        return value + penalty_value;
    };
    Eigen::MatrixXd first(classifier.weights.rows(), width + 1);
    first << as_eigen(classifier.weights).cast<double>(),
        as_eigen(classifier.bias).transpose().cast<double>();
    const Eigen::RowVectorXd hessian = curvatures(classifier, rows, labels) + penalties;
    set(minimise_by_lbfgs(loss, first, hessian.replicate(first.rows(), 1)));
    return classifier;
}

}  // namespace latent
