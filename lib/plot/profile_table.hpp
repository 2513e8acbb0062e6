#pragma once

#include <vector>

#include "base/text.hpp"

namespace latent::plot {

/// What latent-profile has printed, as far as a picture needs it.
struct ProfileTable {
    /// A number that is undefined is NaN.
    struct Row {
        std::string cluster;
        std::string column;
        double inside;
        double auc;
        double nonzero_inside;  ///< defined only for counts
    };

    static ProfileTable read(const std::string& name);

    std::string name;
    std::vector<Row> rows{};
};

}  // namespace latent::plot
