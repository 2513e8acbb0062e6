#pragma once

#include <vector>

#include "math/matrix.hpp"

namespace latent {

/// Gaussian-process regression (Rasmussen and Williams 2006) of J outputs on a fixed set of points,
/// which are named by their row numbers. The outputs share the kernel
/// s·exp(−rbf_gamma·d²) + nugget·δ and its amplitude, and each has its own constant mean.
class GaussianProcess {
public:
    struct OutputPrior {
        std::vector<double> mean;     ///< [J]
        double amplitude = 0;         ///< multiplies the kernel
        Matrix<float> leave_one_out;  ///< [N×J] each training point as the others predict it
    };
    struct Observations {
        std::vector<Index> points;
        std::vector<double> precisions;  ///< [N] of their noise
        Matrix<double> values;           ///< [N×J]
    };

    /// s gives unit variance among the `training` points, so a nugget suits any rbf_gamma.
    GaussianProcess(Matrix<double> points, std::span<const Index> training, double rbf_gamma,
                    double nugget);

    Matrix<double> inverse_kernel(std::span<const Index> training) const;
    /// Fits noise-free `values` at the points whose inverse kernel is given.  [N×N], [N×J]
    static OutputPrior fit(const Matrix<double>& inverse, Matrix<double> values);
    Matrix<float> posterior_mean(const OutputPrior& prior, Observations observed,
                                 std::span<const Index> at) const;

private:
    Matrix<double> kernel(std::span<const Index> rows, std::span<const Index> columns) const;

    Matrix<double> points_;
    double rbf_gamma_;
    double nugget_;
    double scale_ = 1;
};

}  // namespace latent
