#pragma once

#include "zsl/model/prior.hpp"

namespace latent::zsl {

struct Examples {
    /// The numbers of the rows of `table` that have a label, or that have none; at most a random
    /// `most`.
    std::vector<Index> row_numbers(bool labelled, std::optional<Index> most = {},
                                   Index seed = 0) const;
    /// The rows of `table` that have no label, and then the further rows; null if there are none.
    Rows unlabeled() const;
    bool has_unlabeled() const { return further_rows || std::ranges::count(labels, no_label) > 0; }
    /// The number of rows with each label.
    std::vector<Index> class_sizes(Index classes) const;

    Table table;
    std::vector<Index> labels;  ///< the index of each row's class, or `no_label`
    Rows further_rows{};        ///< without labels, and with the same columns; may be null
};

/// An Error if too many classes could have rows, or if the unlabelled rows have no candidate.
void check_class_counts(const Prior& prior, const Examples& examples, Candidates unlabeled_classes);

/// Identifies the labelled rows, whatever their file is called and in whatever order they come.
std::string split_hash(const Examples& examples, const Classes& classes);

/// The unlabelled rows that are not training rows as well. If they are said to be of unseen
/// classes, such a row is an Error.
Rows without_training_rows(const Rows& unlabeled, const RowSource& training, Candidates classes,
                           Progress& progress);

}  // namespace latent::zsl
