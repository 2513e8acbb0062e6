#pragma once

#include "math/product/float_product.hpp"
#include "preprocess/scaling.hpp"
#include "zsl/model/options.hpp"
#include "zsl/validation/cross_validation.hpp"

namespace latent::zsl {

/// Those that make sense for a table.
std::vector<Normalisation> possible_normalisations(const Summary& summary);

/// A table normalised, centred and, if it is wider than `width`, reduced by PCA.
struct Features {
    Features() = default;
    Features(const Table& table, const Summary& summary, Normalisation normalisation, Index width);

    /// The shrinkage LDA of a fold's training rows.  → [J×J]
    Matrix<float> lda(const ClassCrossValidation& cv, const Fold& fold, double shrinkage) const;
    void serialize(auto& archive) { archive(scaling, axes, values); }

    Scaling scaling;
    Matrix<float> axes;    ///< [J×D]; empty without PCA
    Matrix<float> values;  ///< [N×J]
};

}  // namespace latent::zsl
