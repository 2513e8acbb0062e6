#include "math/stats/disclosure.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace latent {

void round_outward(double& low, double& high) {
    if (low >= high) return;
    // An irrational step keeps the grid off the round numbers that people record, but for 0.
    const double step = std::ldexp(std::numbers::sqrt2, std::ilogb((high - low) / 10));
    constexpr double slack = 1e-9;  // an end that is on the grid stays there
    low = step * std::floor(low / step + slack);
    high = step * std::ceil(high / step - slack);
}

double roundest_between(double low, double high) {
    if (low >= high) return low;
    if (low <= 0 && high >= 0) return 0;
    double step = std::ldexp(1.0, std::ilogb(std::max(-low, high)));
    while (step * std::ceil(low / step) > high) step /= 2;
    return step * std::ceil(low / step);
}

}  // namespace latent
