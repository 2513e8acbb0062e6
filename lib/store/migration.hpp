#pragma once

#include "store/document.hpp"

namespace latent::store {

/// Brings a document that was read from a file of format 1 to format 2. No other code knows
/// format 1.
void migrate_format_1(Document& document);

}  // namespace latent::store
