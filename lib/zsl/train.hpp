#pragma once

#include "zsl/model/options.hpp"

namespace latent::zsl {

struct Examples {
    Table table;
    std::vector<Index> labels;  ///< the number of each row's class
    Rows unlabeled{};           ///< with the same columns; may be null
};

/// Trains a model in which the classes with rows are the seen ones, and gives it as a stage.
Record train(const Examples& examples, Classes classes, Options& options, Progress& progress);

/// Adds the evidence of further rows to `prior`, which comes from `stage`, and gives the new stage.
/// The encoder is left alone, so nothing is forgotten.
Record few_shot_update(Record stage, Prior prior, const Examples& examples, const Options& options,
                       Progress& progress);

}  // namespace latent::zsl
