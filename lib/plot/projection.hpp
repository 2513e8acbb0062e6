#pragma once

#include "gmm/model/mixture.hpp"
#include "plot/draw/drawing.hpp"
#include "table/table.hpp"

namespace latent::plot {

/// From a table's columns to a plane: two columns as they are, and more by principal components.
class Projection {
public:
    explicit Projection(const Table& table);

    /// Not drawable if the row has a missing value.
    Point operator()(std::span<const double> row) const;
    /// The ellipse that holds 95% of a component in that plane.
    std::vector<Point> contour(const gmm::Mixture& mixture, Index k) const;

    Strings titles;  ///< [2]
    double variance_share = 1;

private:
    std::vector<double> centre_;  ///< [D]
    Matrix<double> axes_;         ///< [2×D]
};

/// Whether two principal components show a table well enough to be its default layout.
bool pca_suffices(const Table& table);

}  // namespace latent::plot
