#pragma once

#include <optional>

#include "base/progress.hpp"
#include "formats/annotated_array.hpp"
#include "store/io/input.hpp"

/// The zero-shot benchmarks of Xian, Lampert, Schiele and Akata, which are two MATLAB files.
/// res101.mat has `features`, a column for each image, and `labels`. att_splits.mat has `att`, a
/// column for each class, `allclasses_names`, and lists of images. Everything counts from 1.
namespace latent::formats {

/// The images as rows, with the annotations "label" and "split". `splits` names the second file.
AnnotatedArray read_benchmark(const store::Input& input, const std::string& splits);

/// The classes as rows, with their names as "label"; nothing if the input is any other file.
std::optional<AnnotatedArray> read_benchmark_classes(const store::Input& input, Progress& progress);

}  // namespace latent::formats
