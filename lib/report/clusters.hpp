#pragma once

#include "report/report.hpp"
#include "store/document.hpp"

namespace latent {

/// If the last stage of the model has clusters: their sizes, and the columns of the data in which
/// each stands highest above the others.
void add_clusters(const store::Document& document, Report& report);

}  // namespace latent
