#pragma once

#include <variant>

#include "gmm/kernel/sufficient_statistics.hpp"
#include "gmm/model/observations.hpp"

/// The E-step kernel for complete rows, on the calling thread. Rows are processed in tiles, so no
/// N×K array is made.
namespace latent::gmm {

/// A mixture's parameters, precomputed for the kernel that computes in T:
///
///     log (π N(x; μ, Σ)) = constant − ½ ‖W·(x − centre) + offset‖²,    WᵀW = Σ⁻¹
///
/// The centre is μ rounded to T, and the offset corrects for that rounding.
template <class T>
struct Density {
    /// The statistics may omit up to the fraction `truncation` of a component's mass, or 16 epsilon
    /// of T if that is more. They lose that much only if every row is just below the cutoff.
    Density(const Mixture& mixture, double truncation);

    Index components() const { return centres.rows(); }
    Index dimensions() const { return centres.columns(); }

    bool has_matrices;
    bool wide;            ///< matrices so large that BLAS multiplies by them faster than the kernel
    Matrix<T> centres;    ///< [K×D]
    Matrix<T> offsets;    ///< [K×D]
    Matrix<T> whitening;  ///< W, which is lower triangular [K×D²], or its diagonal [K×D]
    std::vector<T> constants;
    std::vector<double> constant_errors;  ///< the rounding error of each constant
    /// Responsibilities up to this are left out of a component's statistics.
    std::vector<T> cutoffs;
    std::optional<T> noise;  ///< its log density
};

using AnyDensity = std::variant<Density<float>, Density<double>>;

AnyDensity make_density(const Mixture& mixture, Type arithmetic, double truncation = 0);

/// Computes responsibilities and adds the sufficient statistics, about the density's centres. They
/// are summed in its type over a few hundred rows at most, and from there on in float64.
void add_rows(const AnyDensity& density, const Array& rows, const RowSupervision& supervision,
              SufficientStats& stats);

/// Responsibilities and log-likelihoods only.  [N×D] → [N×K], [N]
void score_rows(const AnyDensity& density, const Array& rows, MatrixView<double> responsibilities,
                std::span<double> log_likelihoods);

}  // namespace latent::gmm
