#pragma once

#include "vae/model.hpp"

namespace latent::vade {

/// The features by which rows are compared.
struct KnnFeatures {
    void serialize(auto& archive) { archive(codes, pca, combined); }

    Matrix<float> codes;
    Matrix<float> pca;  ///< of the encoder's inputs or, for images, of their HOG features
    /// Both side by side, for the kNN graph. Codes shrink the space between clusters, and PCA is
    /// linear; together they give fewer false neighbours than codes alone.
    Matrix<float> combined;
};

/// `codes` are those of `rows`. `image_shape` is empty unless the rows are to be treated as images.
KnnFeatures knn_features(const vae::Model& model, const Rows& rows, const Matrix<float>& codes,
                         const Shape& image_shape, Index seed);

}  // namespace latent::vade
