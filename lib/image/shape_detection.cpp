#include "image/shape_detection.hpp"

#include <cmath>

#include "math/eigen.hpp"
#include "math/random.hpp"

namespace latent {

Shape detect_image_shape(const Table& table) {
    constexpr Index min_side = 8;
    constexpr Index sample_rows = 256;
    // Adjacent pixels must differ clearly less than distant ones; for noise the ratio is 1.
    constexpr double max_adjacent_ratio = 0.85;
    const Shape& given = table.schema.image_shape;
    if (!given.empty()) return std::min(given[0], given[1]) >= min_side ? given : Shape();
    const Index width = table.schema.width();
    const Index side = std::lround(std::sqrt(width));
    if (side < min_side || side * side != width) return {};
    const auto sample =
        take(*table.values, Random(0, "shape").subset(table.values->rows(), sample_rows));
    // Each row has the one before subtracted, which removes what all rows share.
    const Index n = sample.rows() - 1;
    const Eigen::MatrixXd x = as_eigen(sample).bottomRows(n) - as_eigen(sample).topRows(n);
    const auto variation = [&](Index lag) {
        return (x.leftCols(width - side) - x.middleCols(lag, width - side)).cwiseAbs().sum();
    };
    const double adjacent = std::max(variation(1), variation(side));
    return adjacent < max_adjacent_ratio * variation(side / 2) ? Shape{side, side, 1} : Shape();
}

}  // namespace latent
