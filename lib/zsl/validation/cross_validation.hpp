#pragma once

#include "table/table.hpp"
#include "table/views.hpp"
#include "zsl/model/class_regression.hpp"
#include "zsl/model/examples.hpp"

namespace latent::zsl {

/// Some classes are held out as unseen ones, and with them a fifth of the rows of the others.
struct Fold {
    /// For each of so many classes, 1 if it is held out and otherwise 0.
    std::vector<std::uint8_t> unseen_among(Index classes) const;

    std::vector<Index> seen;      ///< classes
    std::vector<Index> training;  ///< rows, ascending
    std::vector<Index> test;      ///< rows
};

/// The position of each label among the `seen` classes, which ascend; `no_label` for other labels.
std::vector<Index> numbered_among(std::span<const Index> seen, std::vector<Index> labels);

/// A search for hyperparameters has a sample of so many classes: logistic regression is quadratic
/// in them, and the Gaussian process cubic.
constexpr Index most_searched_classes = 512;

struct FoldPlan {
    /// A fifth of the classes, if that leaves two for a regression.
    static std::optional<Index> usual_held_out(Index classes);
    /// For the subsample to which a linear encoder is fitted.
    static Index usual_most_rows(const Schema& schema);

    /// The classes that a fold holds out; with 0, only rows. Without it there are no folds.
    std::optional<Index> held_out;
    /// The largest classes are subsampled to this many rows in all, which are held in memory.
    /// Without it the rows are cached as the memory budget allows, and there is only one fold.
    std::optional<Index> most_rows;
    Index seed;
};

/// The cost of every class for each of a fold's test rows.  [N×C]
using FoldCosts = Matrix<float>;

/// The rows and folds of class-wise cross-validation. Only the `seen` classes count, from 0.
struct ClassCrossValidation {
    ClassCrossValidation(const Examples& examples, const Matrix<double>& all_attributes,
                         std::span<const Index> seen, const FoldPlan& plan);

    Index classes() const { return attributes.rows(); }
    Index rows() const { return std::ssize(labels); }
    /// How many classes each fold holds out.
    Index held_out() const { return folds.empty() ? 0 : classes() - std::ssize(folds[0].seen); }
    /// All classes and rows for training, and none for a test.
    Fold whole() const { return {first_indices(classes()), first_indices(rows()), {}}; }
    /// The variance of each column of `codes` within the classes.
    std::vector<double> pooled_variances(const Matrix<float>& codes) const {
        return ClassStatistics(codes, labels, classes()).pooled_variances(first_indices(classes()));
    }
    /// Those of all folds, in parallel.
    std::vector<FoldCosts> costs(Callback<FoldCosts(Index number, const Fold&)> of_fold) const;
    /// The rows of a random `count` of the classes, in new folds of the same kind.
    ClassCrossValidation sample_of_classes(Index count, Index seed) const;

    Table table;
    std::vector<Index> labels;
    Matrix<double> attributes;
    std::vector<Fold> folds;
};

/// The nearest seen class to a test row, and the nearest unseen one.
struct NearestClasses {
    /// From the row's `costs`, and Fold::unseen_among().
    NearestClasses(std::span<const float> costs, std::span<const std::uint8_t> unseen);

    std::array<Index, 2> classes{};
    std::array<float, 2> cost;
};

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

/// The mean difference between paired accuracies.
struct PairedGain {
    PairedGain(std::span<const double> accuracies, std::span<const double> baseline);

    double mean;
    double standard_error;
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

/// Prints the score of the folds, if there are any, and adds it to `stage`.
void report_score(const CvScore& score, const ClassCrossValidation& cv, Record& stage,
                  Progress& progress);

}  // namespace latent::zsl
