#include "zsl/linear/linear_vae.hpp"

#include <cmath>

#include "math/linear_algebra.hpp"
#include "parallel/parallel_for.hpp"
#include "vae/likelihood/family.hpp"

namespace latent::zsl {
namespace {

struct Regression {
    Matrix<double> weights;      ///< [J×D]
    std::vector<double> errors;  ///< [D] the variance that is left
};

/// Both sides are centred. With codes · B orthonormal, the weights are B · (codes · B)ᵀ · targets.
Regression regress(const Matrix<double>& codes, const Matrix<float>& targets) {
    Matrix<double> basis = cross_product(codes);
    const auto energies = eigen_decompose(basis);
    Index freedom = codes.rows() - 1;
    for (Index k = 0; k < basis.rows(); ++k) {
        const bool real = energies[k] > 1e-12 * energies.back();
        for (double& value : basis.row(k)) value *= real ? 1 / std::sqrt(energies[k]) : 0;
        freedom -= real;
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
            result.errors[first + d] =
                freedom > 0 ? std::max(error / static_cast<double>(freedom), 1e-6) : 1;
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
        regress(copy_of<double>(mapped(features.values, map).view()), targets);

    auto model =
        vae::Model::dense(table.schema, features.scaling, density::LatentSpec::independent(units),
                          {}, {vae::fixed_variance_gaussian(scaling, decoder.errors)});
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
            precision += decoder.weights(j, d) * decoder.weights(j, d) / decoder.errors[d];
        model.encoder.head().bias(parameters)[units + j] =
            vae::output_for_log_variance(static_cast<float>(-std::log(precision)));
    }
    return model;
}

}  // namespace latent::zsl
