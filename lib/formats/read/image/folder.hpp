#pragma once

#include "base/progress.hpp"
#include "formats/annotated_array.hpp"
#include "formats/options.hpp"

namespace latent::formats {

/// The PNG and JPEG files in and below a folder, in the order of their paths, each decoded when its
/// row is read. File names become "name", and subfolders "label".  → [N × H × W × C]
AnnotatedArray read_image_folder(const std::string& folder, const ReadOptions& options,
                                 Progress& progress);

}  // namespace latent::formats
