#pragma once

#include <vector>

#include "preprocess/summary.hpp"

namespace latent {

/// An affine map of each column, fitted in training: x → (x − centre) / scale.
struct Scaling {
    std::vector<double> centre;
    std::vector<double> scale;
    /// Clip bounds, so that an outlier neither dominates training nor sets the scale.
    std::vector<double> lower;
    std::vector<double> upper;
    /// If positive, the values are counts, and go through log_normalise() before all else.
    double typical_total = 0;

    /// Scales `out.rows` rows of `block`, from row `first` on.
    void apply(const Array& block, Index first, MatrixView<float> out, bool clipped = true) const;
    /// The inverse map, within the clip bounds.
    void undo(MatrixView<const float> scaled, MatrixView<double> out) const;

    void serialize(auto& archive) { archive(centre, scale, lower, upper, typical_total); }
    Record save() const;
    static Scaling load(const Record& record, Index width);
};

/// Gives each column mean 0 and variance 1. With `common_scale`, for pixels, the columns keep their
/// relative sizes and the mean variance is 1.
Scaling standardising(const RowSource& source, const Summary& summary, bool common_scale);

/// Maps [0, top] to [0, 1].
Scaling unit_interval(Index width, double top);

}  // namespace latent
