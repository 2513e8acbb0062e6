#pragma once

#include "gmm/model/mixture.hpp"

namespace latent::gmm {

/// A mixture made ready for the kernel that computes in T:
///
///     log (π N(x; μ, Σ)) = constant − ½ ‖W·(x − centre) + offset‖²,    WᵀW = Σ⁻¹
///
/// The centre is μ rounded to T, and the offset makes up for that rounding.
template <class T>
struct Density {
    /// The sums may leave out the part `neglect` of a component's mass, or 16 roundings of T if
    /// that
    /// is more. They would lose that much only if every row were just below the limit.
    explicit Density(const Mixture& mixture, double neglect = 0);

    Index components() const { return centres.rows(); }
    Index dimensions() const { return centres.columns(); }

    bool has_matrices;
    bool wide;            ///< matrices so large that BLAS multiplies by them faster than the kernel
    Matrix<T> centres;    ///< [K×D]
    Matrix<T> offsets;    ///< [K×D]
    Matrix<T> whitening;  ///< W, which is lower triangular [K×D²], or its diagonal [K×D]
    std::vector<T> constants;
    std::vector<double> constant_errors;  ///< what rounding took from each constant
    /// Responsibilities up to this are left out of a component's sums.
    std::vector<T> negligible;
    std::optional<T> noise;  ///< its log density
};

}  // namespace latent::gmm
