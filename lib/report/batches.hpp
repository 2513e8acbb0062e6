#pragma once

#include "base/progress.hpp"
#include "report/report.hpp"
#include "store/document.hpp"

namespace latent {

/// How well the embedding mixes the batches in the entry `batch` of /rows, within the classes in
/// the entry `truth`. If `truth` is empty, all rows are one class.
Report report_batch_mixing(const store::Document& document, const std::string& batch,
                           const std::string& truth, Progress& progress);

}  // namespace latent
