#pragma once

#include "plot/draw/style.hpp"

namespace latent::plot {

enum class Scale { linear, log, arcsinh };
inline Strings names(Scale /*tag*/) {
    return {"linear", "log", "arcsinh"};
}

/// A Style as the command line gives it.
struct StyleOptions {
    struct AxisOptions {
        Strings limits;  ///< two numbers, or "auto"
        Scale scale = Scale::linear;
    };

    /// A UsageError if they make no sense. The pixels of a bitmap are smaller than those of CSS.
    Style style(bool for_bitmap) const;

    std::string title;
    std::string size;
    AxisOptions x;
    AxisOptions y;
    double cofactor = 5;  ///< as is usual in mass cytometry
    Strings legend;
};

}  // namespace latent::plot
