#pragma once

#include <variant>

#include "base/progress.hpp"
#include "gmm/model/mixture.hpp"
#include "vae/model.hpp"
#include "zsl/model/class_regression.hpp"
#include "zsl/model/classes.hpp"
#include "zsl/model/shared_space.hpp"

namespace latent::zsl {

enum class Candidates { all, unseen, seen };
inline Strings names(Candidates /*tag*/) {
    return {"all", "unseen", "seen"};
}

/// The published prior: the means and then the log-variances are linear in the scaled attributes.
struct LinearPrior {
    Matrix<double> weights;  ///< [A × 2J]
    std::vector<double> bias;
    /// For the Gaussian process that replaces this prior in a few-shot update.
    Calibration gp_calibration;
};

/// The prior when descriptions lie in the rows' own space.
struct SharedPrior {
    SharedSpace space;
    LinearClassifier classifier{};  ///< that the space predicts
};

/// What predicts the classes: a Gaussian process on their attributes, one of the two above, or
/// logistic regression if they have no descriptions.
using Predictor = std::variant<KernelParams, LinearPrior, SharedPrior, LinearClassifier>;

/// The scaled attributes, with a mean square of 1 over the columns.
Matrix<double> linear_prior_inputs(const Matrix<double>& attributes, std::span<const Index> seen);

/// Encodes each row, and adds its code to the class of its label, if any. Ranks share the rows.
void add_code_statistics(const vae::Model& model, const RowSource& rows,
                         std::span<const Index> labels, ClassStatistics& statistics);

/// p(z|class) for every class, and all that is needed to predict it for a new class.
struct Prior {
    /// The classes with labelled `rows` are the seen ones. It has no statistics yet.
    static Prior untrained(Classes classes, std::vector<Index> rows);

    std::vector<Index> seen_classes() const;
    /// In the user's order.
    std::vector<Index> candidates(Candidates which) const;

    template <class Kind>
    bool is() const {
        return std::holds_alternative<Kind>(predictor);
    }
    /// The predictor's, which classifies in place of the Gaussians; null if it has none.
    const LinearClassifier* classifier() const;
    /// The predictor must be a Gaussian process.
    ClassRegression regression() const {
        return {classes.attributes, seen_classes(), statistics, std::get<KernelParams>(predictor)};
    }
    /// Sets `gaussians`, and a shared space's classifier, from the attributes and the statistics.
    void predict_classes();
    /// Adds the new classes of `table` as unseen ones. The others stay as they are.
    void add_classes(const store::Document& table);
    /// Warns of classes that cannot be told apart.
    void warn_of_duplicates(Progress& progress) const;

    /// Each row's log-probability for each of the `chosen` classes, up to a constant.
    Matrix<float> log_odds(const density::DiagonalGaussians& posteriors,
                           std::span<const Index> chosen) const;
    /// For each row, whether it is like the rows of any of them. It needs the cost limits.
    std::vector<bool> fits_any(const density::DiagonalGaussians& posteriors,
                               std::span<const Index> chosen) const;

    /// The classes as a model of the codes, weighted by their rows.
    gmm::Mixture mixture() const;

    void save(Record& record) const;
    static Prior load(const Record& record);

    Classes classes;
    std::vector<std::uint8_t> seen;     ///< [C] whether the encoder was trained on its labels
    std::vector<Index> rows;            ///< [C] labelled rows
    std::vector<double> unseen_weight;  ///< [C] see Calibration::log_odds()
    ClassStatistics statistics;
    Predictor predictor;
    Gaussians gaussians;
    Calibration calibration;
};

}  // namespace latent::zsl
