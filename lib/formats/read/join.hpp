#pragma once

#include "base/choice.hpp"
#include "base/progress.hpp"
#include "store/document.hpp"

namespace latent::formats {

/// Which columns stacked tables keep: those that all have, or those that any has.
enum class Join { inner, outer };
inline Strings names(Join /*tag*/) {
    return {"inner", "outer"};
}

/// Gives all `parts` the same columns, in order of first appearance, so that they stack. A column
/// that a part lacks is missing in its rows.
void join_columns(std::vector<store::Document>& parts, Join kind, Progress& progress);

}  // namespace latent::formats
