#pragma once

#include "table/table.hpp"
#include "table/views.hpp"
#include "zsl/model/class_regression.hpp"

namespace latent::zsl {

/// Some classes are held out as unseen ones, and with them a fifth of the rows of the others.
struct Fold {
    std::vector<Index> seen;      ///< classes
    std::vector<Index> training;  ///< rows, ascending
    std::vector<Index> test;      ///< rows
};

/// The position of each label among the `seen` classes, which ascend; arbitrary for other labels.
std::vector<Index> numbered_among(std::span<const Index> seen, std::vector<Index> labels);

/// The rows and folds of class-wise cross-validation. Only the seen classes count, from 0.
struct ClassCrossValidation {
    /// Subsamples the largest classes to `most_rows` in all, and holds those in memory. Without a
    /// limit, the rows are cached as the memory budget allows, and there is only one fold.
    ClassCrossValidation(const Table& all, const std::vector<Index>& all_labels,
                         Matrix<double> seen_attributes, std::optional<Index> most_rows,
                         Index seed);

    Index classes() const { return attributes.rows(); }
    Index rows() const { return std::ssize(labels); }
    /// All classes and rows for training, and none for a test.
    Fold whole() const { return {first_indices(classes()), first_indices(rows()), {}}; }

    Table table;
    std::vector<Index> labels;
    Matrix<double> attributes;
    std::vector<Fold> folds;  ///< none with fewer than three classes
};

/// The cost of every class for each of a fold's test rows.  [N×C]
using FoldCosts = Matrix<float>;

/// A fold after encoding.
struct FoldCodes {
    FoldCodes() = default;
    /// `codes` has all rows of `cv`.
    FoldCodes(const ClassCrossValidation& cv, const Fold& fold, const Matrix<float>& codes);

    /// Under the Gaussian process that the training rows give.
    FoldCosts costs(const ClassCrossValidation& cv, const Fold& fold,
                    const KernelParams& kernel) const;
    void serialize(auto& archive) { archive(statistics, test); }

    ClassStatistics statistics;  ///< of the training rows
    Matrix<float> test;
};

/// The result over all folds. Accuracies are means over the classes.
struct CvScore {
    double score() const { return (unseen_accuracy + harmonic_mean) / 2; }
    /// The one-standard-error rule, on the paired accuracies of the held-out classes.
    bool clearly_beats(const CvScore& other) const;
    std::string describe() const {
        return fmt::format("accuracy {:.3f}, harmonic mean {:.3f}", unseen_accuracy, harmonic_mean);
    }
    void serialize(auto& archive) {
        archive(unseen_accuracy, harmonic_mean, calibration, class_accuracies);
    }

    double unseen_accuracy = 0;  ///< among the held-out classes alone
    double harmonic_mean = 0;    ///< of seen and unseen accuracy among all, with the calibration
    Calibration calibration{};
    std::vector<double> class_accuracies{};  ///< of each held-out class, among those alone
};

}  // namespace latent::zsl
