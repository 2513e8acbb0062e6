#pragma once

#include "report/report.hpp"
#include "store/document.hpp"

namespace latent {

/// What a file holds and how it was made; latent-info(1) lists the keys.
Report report_contents(const store::Document& document);

}  // namespace latent
