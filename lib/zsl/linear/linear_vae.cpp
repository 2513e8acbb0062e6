#include "zsl/linear/linear_vae.hpp"

#include <cmath>

#include "math/eigen.hpp"
#include "math/linear_algebra.hpp"
#include "parallel/parallel_for.hpp"
#include "vae/likelihood/family.hpp"

namespace latent::zsl {
namespace {

constexpr double rank_tolerance = 1e-12;          // of an eigenvalue, relative to the largest
constexpr double least_residual_variance = 1e-6;  // the fit is exact if no column was dropped

struct Regression {
    Matrix<double> weights;         ///< [J×D]
    std::vector<double> variances;  ///< [D] of the residuals
};

/// leftᵀ · right in float64, to which only a block of rows is converted at a time.
Matrix<double> inner_products(MatrixView<const float> left, MatrixView<const float> right) {
    constexpr Index step = 1024;
    Matrix<double> sums(left.columns, right.columns);
    for (Index first = 0; first < left.rows; first += step) {
        const auto block = [&](MatrixView<const float> all) {
            return copy_of<double>(all.row_range(first, std::min(step, all.rows - first)));
        };
        add_scaled(sums.values(), 1, product(block(left), block(right), Transpose::left).values());
    }
    return sums;
}

/// Both sides are centred. With codes · B orthonormal, the weights are B · Bᵀ · codesᵀ · targets.
Regression least_squares(const Matrix<float>& codes, const Matrix<float>& targets) {
    Matrix<double> basis = inner_products(codes, codes);
    const auto eigenvalues = eigen_decompose(basis);
    Index degrees = codes.rows() - 1;
    for (Index k = 0; k < basis.rows(); ++k) {
        const bool in_range = eigenvalues[k] > rank_tolerance * eigenvalues.back();
        for (double& value : basis.row(k)) value *= in_range ? 1 / std::sqrt(eigenvalues[k]) : 0;
        degrees -= in_range;
    }
    Regression result{{codes.columns(), targets.columns()},
                      std::vector<double>(targets.columns(), 1)};
    constexpr Index width = 256;
    parallel_for(divide_up(targets.columns(), width), [&](Index part) {
        const Index first = part * width;
        const auto block =
            targets.view().column_range(first, std::min(width, targets.columns() - first));
        const Matrix<double> explained = product(basis, inner_products(codes, block));
        const Matrix<double> weights = product(basis, explained, Transpose::left);
        as_eigen(result.weights).middleCols(first, block.columns) = as_eigen(weights);
        if (degrees <= 0) return;
        Eigen::RowVectorXd errors = -as_eigen(explained).colwise().squaredNorm();
        for (Index i = 0; i < block.rows; ++i)
            errors += as_eigen(block.row(i)).cast<double>().cwiseAbs2();
        as_eigen(result.variances).segment(first, block.columns) =
            (errors / static_cast<double>(degrees)).cwiseMax(least_residual_variance);
    });
    return result;
}

}  // namespace

vae::Model linear_vae(const ClassCrossValidation& cv, const Summary& summary,
                      const Features& features, const Matrix<float>& map) {
    const Table& table = cv.table;
    const Index units = map.columns();
    const Matrix<float> codes = product(features.values, map);
    const auto variances = cv.pooled_variances(codes);
    const Scaling scaling = standardising(*table.values, summary, false);
    Matrix<float> targets(table.values->rows(), table.schema.width());
    scaling.apply(table.values->block(0, targets.rows()), 0, targets);
    const Regression decoder = least_squares(codes, targets);

    auto model =
        vae::Model::dense({table.schema, features.scaling}, density::LatentSpec::independent(units),
                          {}, {vae::fixed_variance_gaussian(scaling, decoder.variances)});
    nn::Parameters& parameters = model.parameters;
    as_eigen(model.decoder->network.head().weights(parameters)) =
        as_eigen(decoder.weights).cast<float>();
    Matrix<double> encoder = copy_of<double>(map.view());
    if (features.axes.rows() > 0)
        encoder = product(copy_of<double>(features.axes.view()), encoder, Transpose::left);
    as_eigen(model.encoder.head().weights(parameters)).leftCols(units) =
        as_eigen(encoder).cast<float>();
    for (Index j = 0; j < units; ++j) {
        const auto weights = as_eigen(decoder.weights.row(j)).array();
        const double precision =
            1 / variances[j] + (weights.square() / as_eigen(decoder.variances).array()).sum();
        model.encoder.head().bias(parameters)[units + j] =
            vae::output_for_log_variance(static_cast<float>(-std::log(precision)));
    }
    return model;
}

}  // namespace latent::zsl
