#pragma once

#include "zsl/model/prior.hpp"

namespace latent::zsl {

struct Examples {
    Table table;
    std::vector<Index> labels;  ///< the index of each row's class
    Rows unlabeled{};           ///< with the same columns; may be null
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
