#pragma once

#include "gmm/model/mixture.hpp"

namespace latent::gmm {

/// An empirical prior that shrinks each component towards the components' average. Its strengths
/// are numbers of pseudo-observations. Since the average moves, EM with it need not raise the
/// likelihood.
struct Prior {
    /// Shrinks the M-step's estimates before they are normalised: the weights are masses, and the
    /// levels' probabilities are counts. A component without mass stays without.
    void shrink(Mixture& estimates) const;

    /// The free parameters of a mixture fitted to `rows`, with each component's own covariance
    /// counting only as far as it is not shrunk. A categorical column costs BIC no more than it
    /// gains, since the components could share its probabilities (Marbac and Sedki 2017). The
    /// `counts` are those of SufficientStats.
    double effective_parameters(const Mixture& mixture, const Matrix<double>& counts,
                                double rows) const;

    double covariance_rows = 0;  ///< in each component, with the pooled covariance
    /// Or this share of an average component's rows, if that is more (Friedman 1989): no cluster is
    /// quite Gaussian, however large. A far tighter component than the rest gets less of it.
    double covariance_share = 0;
    double diagonal_rows = 0;  ///< in the pooled covariance, without correlations
    double category_rows = 0;  ///< in each component, with the levels' overall frequencies
    double level_rows = 0;     ///< the same, for each level of the column
    double weight_rows = 0;    ///< in each component, for its weight
    std::vector<double> added_variance{};  ///< to every diagonal; [D] or empty
};

}  // namespace latent::gmm
