#include "zsl/linear/linear_vae.hpp"

#include <cmath>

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

/// Both sides are centred. With codes · B orthonormal, the weights are B · (codes · B)ᵀ · targets.
Regression least_squares(const Matrix<double>& codes, const Matrix<float>& targets) {
    Matrix<double> basis = cross_product(codes);
    const auto eigenvalues = eigen_decompose(basis);
    Index degrees = codes.rows() - 1;
    for (Index k = 0; k < basis.rows(); ++k) {
        const bool in_range = eigenvalues[k] > rank_tolerance * eigenvalues.back();
        for (double& value : basis.row(k)) value *= in_range ? 1 / std::sqrt(eigenvalues[k]) : 0;
        degrees -= in_range;
    }
    const Matrix<double> orthonormal = product(codes, basis, Transpose::right);
    Regression result{{codes.columns(), targets.columns()}, std::vector<double>(targets.columns())};
    constexpr Index width = 256;
    parallel_for(divide_up(targets.columns(), width), [&](Index part) {
        const Index first = part * width;
        const auto block = copy_of<double>(
            targets.view().column_range(first, std::min(width, targets.columns() - first)));
        const Matrix<double> explained = product(orthonormal, block, Transpose::left);
        const Matrix<double> weights = product(basis, explained, Transpose::left);
        for (Index d = 0; d < block.columns(); ++d) {
            double error = 0;
            for (Index i = 0; i < block.rows(); ++i) error += block(i, d) * block(i, d);
            for (Index j = 0; j < weights.rows(); ++j) {
                error -= explained(j, d) * explained(j, d);
                result.weights(j, first + d) = weights(j, d);
            }
            result.variances[first + d] =
                degrees > 0
                    ? std::max(error / static_cast<double>(degrees), least_residual_variance)
                    : 1;
        }
    });
    return result;
}

}  // namespace

vae::Model linear_vae(const Table& table, const Summary& summary, const Features& features,
                      const Matrix<float>& map, const std::vector<double>& variances) {
    const Index units = map.columns();
    const Index width = table.schema.width();
    const Scaling scaling = standardising(*table.values, summary, false);
    Matrix<float> targets(table.values->rows(), width);
    scaling.apply(table.values->block(0, targets.rows()), 0, targets);
    const Regression decoder =
        least_squares(copy_of<double>(mapped(features.values, map).view()), targets);

    auto model =
        vae::Model::dense(table.schema, features.scaling, density::LatentSpec::independent(units),
                          {}, {vae::fixed_variance_gaussian(scaling, decoder.variances)});
    nn::Parameters& parameters = model.parameters;
    Array::of(decoder.weights.view()).read(0, model.decoder->network.head().weights(parameters));
    const Array encoder = features.axes.rows() == 0
                              ? Array::of(map.view())
                              : Array::of(product(copy_of<double>(features.axes.view()),
                                                  copy_of<double>(map.view()), Transpose::left)
                                              .view());
    encoder.read(0, model.encoder.head().weights(parameters).column_range(0, units));
    for (Index j = 0; j < units; ++j) {
        double precision = 1 / variances[j];
        for (Index d = 0; d < width; ++d)
            precision += decoder.weights(j, d) * decoder.weights(j, d) / decoder.variances[d];
        model.encoder.head().bias(parameters)[units + j] =
            vae::output_for_log_variance(static_cast<float>(-std::log(precision)));
    }
    return model;
}

}  // namespace latent::zsl
