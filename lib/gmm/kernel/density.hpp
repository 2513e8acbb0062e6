#pragma once

#include <variant>

#include "gmm/model/mixture.hpp"

namespace latent::gmm {

/// A mixture's categorical columns, precomputed for both kernels. Rows are padded to vectors.
template <class T>
struct CategoryTable {
    explicit CategoryTable(const Mixture& mixture);

    Index columns;
    std::vector<T> levels;   ///< as in Categories  [C]
    std::vector<T> offsets;  ///< [C]
    /// A row for each level, and one of zeros for missing values; a column for each component, and
    /// one for any noise.
    Matrix<T> log_probabilities;
    Matrix<double> rounding_errors;  ///< of those  [K × total levels]
};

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
    Index width() const { return dimensions() + categories.columns; }

    bool has_matrices;
    bool wide;            ///< matrices so large that BLAS multiplies by them faster than the kernel
    Matrix<T> centres;    ///< [K×D]
    Matrix<T> offsets;    ///< [K×D]
    Matrix<T> whitening;  ///< W, which is lower triangular [K×D²], or its diagonal [K×D]
    std::vector<T> constants;
    std::vector<double> constant_errors;  ///< the rounding error of each constant
    /// Responsibilities up to this are left out of a component's statistics.
    std::vector<T> cutoffs;
    std::optional<T> noise;           ///< its log density
    std::vector<T> noise_log_widths;  ///< of its box  [D]
    CategoryTable<T> categories;
};

using AnyDensity = std::variant<Density<float>, Density<double>>;

AnyDensity make_density(const Mixture& mixture, Type arithmetic, double truncation = 0);

/// For the kernel for missing values. Matrices have a column per component, padded to vectors.
struct MissingDataDensity {
    explicit MissingDataDensity(const Mixture& mixture);

    Index components;
    bool has_matrices;
    std::optional<Noise> noise;
    Matrix<double> means;       ///< [D×K]
    Matrix<double> precisions;  ///< [D²×K], or without matrices the variances [D×K]
    Matrix<double> whitening;   ///< the lower triangle of W, with WᵀW = Σ⁻¹; or its diagonal
    Matrix<double> log_peaks;   ///< of each column's own density, without matrices  [D×K]
    Matrix<double> constants;   ///< log π − ½ log det 2πΣ  [1×K]
    CategoryTable<double> categories;
};

}  // namespace latent::gmm
