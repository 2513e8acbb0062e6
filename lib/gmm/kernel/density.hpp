#pragma once

#include <variant>

#include "gmm/model/mixture.hpp"

namespace latent::gmm {

template <class T>
constexpr Index widest_vector = 64 / sizeof(T);

/// A mixture's categorical columns, precomputed for the kernel. Rows are padded to vectors.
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

/// What the conditional distributions of missing values need, for a vector of components: each
/// matrix has a column per lane. Each of the D columns is measured in a unit that gives the
/// precision matrix P a unit diagonal.
template <class T>
struct PrecisionStrip {
    PrecisionStrip(Index dimensions, bool matrices);

    Matrix<T> centres;
    Matrix<T> units;
    Matrix<T> inverse_units;
    Matrix<T> log_widths;  ///< log (√2π · unit)
    Matrix<T> precisions;  ///< D² rows, if there are matrices
};

struct DensityOptions {
    /// The statistics may omit up to this fraction of a component's mass, or 16 epsilon of the
    /// arithmetic if that is more. They lose that much only if every row is just below the cutoff.
    double truncation = 0;
    bool incomplete = false;  ///< Gaussian values may be missing
};

/// A mixture's parameters, precomputed for the kernel that computes in T:
///
///     log (π N(x; μ, Σ)) = constant − ½ ‖W·(x − centre) + offset‖²,    WᵀW = Σ⁻¹
///
/// The centre is μ rounded to T, and the offset corrects for that rounding.
template <class T>
struct Density {
    Density(const Mixture& mixture, DensityOptions options);

    Index components() const { return centres.rows(); }
    Index dimensions() const { return centres.columns(); }
    Index width() const { return dimensions() + categories.columns; }

    bool has_matrices;
    bool is_linear = false;  ///< the log density is constant − ½ W·(x − centre) instead
    Matrix<T> centres;       ///< [K×D]
    Matrix<T> offsets;       ///< [K×D]
    Matrix<T> whitening;     ///< W, which is lower triangular [K×D²], or its diagonal [K×D]
    std::vector<T> constants;
    std::vector<double> constant_errors;  ///< the rounding error of each constant
    /// Responsibilities up to this are left out of a component's statistics.
    std::vector<T> cutoffs;
    std::optional<T> noise;           ///< its log density
    std::vector<T> noise_log_widths;  ///< of its box  [D]
    CategoryTable<T> categories;
    std::vector<PrecisionStrip<T>> strips;  ///< none, unless values may be missing
};

using AnyDensity = std::variant<Density<float>, Density<double>>;

AnyDensity make_density(const Mixture& mixture, Type arithmetic, DensityOptions options = {});

Matrix<double> centres_of(const AnyDensity& density);

/// Gives the components of a diagonal density the log densities height + slope·(x − mean).
/// [K], [K×D], [K×D]
void make_linear(AnyDensity& density, std::span<const double> heights, const Matrix<double>& slopes,
                 const Matrix<double>& means);

}  // namespace latent::gmm
