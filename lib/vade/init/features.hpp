#pragma once

#include "vae/preprocessing.hpp"

namespace latent::vade {

/// The points by which rows are compared.
struct Features {
    void serialize(auto& archive) { archive(points, high_dimensional); }

    Matrix<float> points;  ///< principal components, the largest first
    /// A few components do not hold most of the variance. Distances are then mostly noise, and
    /// densities cannot be estimated.
    bool high_dimensional = false;
};

/// Of the encoder's inputs or, given an `image_shape`, of the rows' HOG features.
Features features_of(const vae::Preprocessing& steps, const Rows& rows, const Shape& image_shape,
                     Index seed);

}  // namespace latent::vade
