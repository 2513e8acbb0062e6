#pragma once

#include "table/table.hpp"

namespace latent::zsl {

/// A rehearsal of the real task. Some classes play the unseen ones, and a fifth of the rows of the
/// others are held out with them.
struct Fold {
    std::vector<Index> seen;      ///< classes
    std::vector<Index> training;  ///< rows, ascending
    std::vector<Index> test;      ///< rows
};

/// The position of each label among the `seen` classes, which ascend. That of any other label means
/// nothing.
std::vector<Index> numbered_among(std::span<const Index> seen, std::vector<Index> labels);

/// The training rows on which choices are made. It knows the seen classes alone, numbered from 0.
struct ClassCrossValidation {
    /// If there are more than `most_rows`, the largest classes are thinned, and the rest are in
    /// memory. Without that limit, they are held as the budget allows, and there is only one fold.
    ClassCrossValidation(const Table& all, const std::vector<Index>& all_labels,
                         Matrix<double> seen_attributes, std::optional<Index> most_rows,
                         Index seed);

    Index classes() const { return attributes.rows(); }
    /// All classes and rows for training, and none for a test.
    Fold whole() const;

    Table table;
    std::vector<Index> labels;
    Matrix<double> attributes;
    std::vector<Fold> folds;  ///< none with fewer than three classes
};

}  // namespace latent::zsl
