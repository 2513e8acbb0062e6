#pragma once

#include "vae/model.hpp"

namespace latent::vade {

/// The forms in which rows are compared.
struct KnnFeatures {
    void serialize(auto& archive) { archive(codes, components, joined); }

    Matrix<float> codes;
    /// The leading principal components of the scaled rows or, for images, of their edges.
    Matrix<float> components;
    /// Both side by side, for finding neighbours. A code squeezes the gaps between clusters and the
    /// components know nothing of curves; together they make fewer false neighbours than codes
    /// alone.
    Matrix<float> joined;
};

/// `codes` are those of `rows`. `image_shape` is empty unless the rows are to be treated as images.
KnnFeatures knn_features(const vae::Model& model, const Rows& rows, const Matrix<float>& codes,
                         const Shape& image_shape, Index seed);

}  // namespace latent::vade
