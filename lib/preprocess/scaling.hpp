#pragma once

#include <vector>

#include "preprocess/library_size.hpp"
#include "preprocess/transform.hpp"

namespace latent {

/// An affine map of each column, fitted in training: x → (x − centre) / scale.
struct Scaling {
    std::vector<double> centre;
    std::vector<double> scale;
    /// Clip bounds, so that an outlier neither dominates training nor sets the scale.
    std::vector<double> lower;
    std::vector<double> upper;
    /// Before all else, counts are log-normalised; or else each column has any of the `transforms`.
    LibrarySize library_size{};
    std::vector<Transform> transforms{};

    bool is_of_counts() const { return library_size.typical_total > 0; }

    /// Scales `out.rows` rows of `block`, from row `first` on. Further columns are ignored.
    void apply(const Array& block, Index first, MatrixView<float> out, bool clipped = true) const;
    /// The inverse map, within the clip bounds.
    void undo(MatrixView<const float> scaled, MatrixView<double> out) const;

    void serialize(auto& archive) {
        archive(centre, scale, lower, upper, library_size, transforms);
    }
    /// Without the transforms, which a model has in its Encoding.
    Record save() const;
    static Scaling load(const Record& record, Index width);
};

/// Sets the missing values of a scaled row to 0, and returns their columns.
std::vector<Index> zero_missing(std::span<float> row);

/// Gives each column mean 0 and variance 1. With `common_scale`, for pixels, the columns keep their
/// relative sizes and the mean variance is 1.
Scaling standardising(const RowSource& source, const Summary& summary, bool common_scale);

/// Leaves values from 0 to `top` as they are.
Scaling identity_scaling(Index width, double top);

/// Maps [0, top] to [0, 1].
Scaling unit_interval(Index width, double top);

/// A lazy view of log(1 + count / size factor).
Rows log_normalised(const Rows& counts, const LibrarySize& library_size);

}  // namespace latent
