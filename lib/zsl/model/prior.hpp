#pragma once

#include "base/progress.hpp"
#include "gmm/model/mixture.hpp"
#include "vae/model.hpp"
#include "zsl/model/class_regression.hpp"
#include "zsl/model/classes.hpp"

namespace latent::zsl {

enum class Candidates { all, unseen, seen };
inline Strings names(Candidates /*tag*/) {
    return {"all", "unseen", "seen"};
}

/// The published prior: the means and then the log-variances are linear in the scaled attributes.
struct LinearPrior {
    Matrix<double> weights;  ///< [A × 2J]
    std::vector<double> bias;
    Calibration calibration;
};

/// The scaled attributes, with a mean square of 1 over the columns.
Matrix<double> linear_prior_inputs(const Matrix<double>& attributes, std::span<const Index> seen);

/// Encodes each row, and adds its code to the class of its label. Ranks share the rows.
void add_code_statistics(const vae::Model& model, const RowSource& rows,
                         std::span<const Index> labels, ClassStatistics& statistics);

/// p(z|class) for every class, and all that is needed to predict it for a new class.
struct Prior {
    std::vector<Index> seen_classes() const;
    /// In the user's order.
    std::vector<Index> candidates(Candidates which) const;

    ClassRegression regression() const {
        return {classes.attributes, seen_classes(), statistics, kernel_params};
    }
    /// Sets `gaussians` from the attributes and the statistics.
    void predict_gaussians();
    /// Adds the new classes of `table` as unseen ones. The others stay as they are.
    void add_classes(const store::Document& table);
    /// Warns of classes that cannot be told apart.
    void warn_of_duplicates(Progress& progress) const;

    /// Each row's log-probability for each of the `chosen` classes, up to a constant.
    Matrix<float> log_odds(const density::DiagonalGaussians& posteriors,
                           std::span<const Index> chosen) const;

    /// The classes as a model of the codes, weighted by their labelled rows.
    gmm::Mixture mixture() const;

    void save(Record& record) const;
    static Prior load(const Record& record);

    Classes classes;
    std::vector<std::uint8_t> seen;     ///< [C] whether the encoder was trained on it
    std::vector<Index> rows;            ///< [C] labelled rows
    std::vector<double> unseen_weight;  ///< [C] see Calibration::log_odds()
    Gaussians gaussians;

    ClassStatistics statistics;
    KernelParams kernel_params;
    Calibration calibration;
    std::optional<LinearPrior> linear;  ///< if set, it is used in place of the three above
};

}  // namespace latent::zsl
