#pragma once

#include "preprocess/scaling.hpp"

namespace latent::zsl {

/// How the columns are made comparable.
enum class Normalisation { standard, common, logarithmic };
inline Strings names(Normalisation /*tag*/) {
    return {"standard", "common", "logarithmic"};
}

/// The choices that make sense for a table.
std::vector<Normalisation> possible_normalisations(const Summary& summary);

/// A table scaled, centred and, if it is wider than `width`, turned to its principal axes.
struct Features {
    Features() = default;
    Features(const Table& table, const Summary& summary, Normalisation units, Index width);

    void serialize(auto& archive) { archive(scaling, axes, values); }

    Scaling scaling;
    Matrix<float> axes;    ///< [J×D]; empty if the columns are kept
    Matrix<float> values;  ///< [N×J]
};

/// rows · map
Matrix<float> mapped(const Matrix<float>& rows, const Matrix<float>& map);

/// A map [J×J] after which rows vary about equally in every direction within their classes. Its
/// first outputs are those that part the classes most. `shrinkage` times the mean variance is added
/// in every direction, lest the quiet ones count too much; with 0, each column is only scaled.
Matrix<float> shrinkage_lda(const Matrix<float>& rows, std::span<const Index> labels, Index classes,
                            double shrinkage);

}  // namespace latent::zsl
