#pragma once

#include "zsl/train.hpp"

/// A class's mean code decodes to its mean row, so a class of one or two rows gives them away.
namespace latent::zsl {

/// The examples without the rows of such classes. They must go before training: codes are centred,
/// so the mean of one class follows from those of all others.
Examples without_small_classes(Examples examples, const Classes& classes, Progress& progress);

/// Forgets the unlabelled rows of each unseen class that drew only one or two. An Error if a class
/// has so few labelled ones.
void forget_small_classes(Record& stage);

}  // namespace latent::zsl
