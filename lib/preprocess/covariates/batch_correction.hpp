#pragma once

#include "preprocess/covariates/covariates.hpp"

namespace latent {

/// Removes the effects of covariates from points. It is a mixture of regressions, as in Harmony
/// (Korsunsky and others, 2019): each term shifts each soft cluster by its own amount, which is
/// shrunk towards the term's overall shift. A point's correction depends on no other point.
class BatchCorrection {
public:
    struct Sample {
        MatrixView<const float> points;  ///< [N×D]
        MatrixView<const float> design;  ///< their sparse one
    };

    /// Does nothing.
    BatchCorrection() = default;
    BatchCorrection(const Sample& sample, const Covariates& covariates);

    /// Fits the terms that `covariates` have gained, and leaves the clusters and the other terms.
    void extend(const Sample& sample, const Covariates& covariates);

    void apply(std::span<float> point, std::span<const float> design) const;

    Record save() const;
    static BatchCorrection load(const Record& record, Index width, Index terms);

private:
    Index clusters() const { return centres_.columns(); }
    /// Sets the `responsibilities` of a corrected point, and returns its least squared distance.
    float assign(std::span<const float> corrected, std::span<float> responsibilities) const;
    /// Subtracts a row's shifts from `point`; the overall ones if there are no `responsibilities`.
    void subtract(std::span<float> point, std::span<const float> design,
                  std::span<const float> responsibilities) const;
    Matrix<float> start_terms(const Sample& sample, const Covariates& covariates);
    void start_clusters(const Matrix<float>& corrected);
    /// Fits the terms from `first_term` on; if those are all, the clusters too.
    void run_em(const Sample& sample, Matrix<float> corrected, Index first_term);
    /// Calls `add(i, k, residual)` for each point i in each of its clusters k.
    void for_each_residual(const Sample& sample, const Matrix<float>& responsibilities,
                           Callback<void(Index, Index, std::span<const float>)> add) const;
    void update_shifts(const Sample& sample, const Matrix<float>& responsibilities, Index covariate,
                       Index first_term);
    void update_centres(const Sample& sample, const Matrix<float>& responsibilities);

    Matrix<float> centres_;  // [D×K]
    float temperature_ = 1;
    Matrix<float> overall_;  // [terms × D]
    Matrix<float> shifts_;   // [terms·K × D]
};

}  // namespace latent
