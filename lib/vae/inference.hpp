#pragma once

#include <optional>

#include "density/pairwise_kl.hpp"
#include "vae/model.hpp"

/// Inference with a trained model, in float32. A row's result depends on no other row.
namespace latent::vae {

struct Encoded {
    density::DiagonalGaussians posteriors() const { return {mean, log_variance}; }
    /// A row's ELBO against the standard prior.
    double elbo(const density::LatentSpec& latent_spec, Index row) const;

    Matrix<float> mean;          ///< [N×J]
    Matrix<float> log_variance;  ///< [N×J]
    /// E log p(x|z) [N], in the data's own units; empty unless asked for.
    std::vector<double> reconstruction;
    /// The same for counts, but made independent of the row's total; else empty.
    std::vector<double> depth_adjusted{};
    std::vector<Index> empty_rows{};  ///< with nothing to encode; see encode_incomplete()
};

/// The expectation is estimated from one antithetic pair of samples of z. They are seeded by a hash
/// of the row's values, so that they differ between rows, but not with a row's position.
Encoded encode(const Model& model, const Array& rows, bool with_reconstruction);

/// The same for the given rows, a block at a time, but without `depth_adjusted`.
Encoded encode(const Model& model, const RowSource& source, std::span<const Index> rows,
               bool with_reconstruction);

/// The same without the reconstruction, a block at a time. Ranks share the work.
Encoded encode(const Model& model, const RowSource& rows);

/// The rows themselves, or for a model that binarizes, one draw of their pixels.
Rows as_modelled(const Model& model, const Rows& rows, Index seed);

/// Where the noise of decoded rows comes from: row i uses Random(seed, purpose, 0, first + i).
struct Noise {
    Index seed;
    std::string purpose;
    Index first;
};

/// The expected rows for the given codes, or drawn ones, in the data's own units. The sparse
/// `design` of the covariates has a row for each code, or one for all.  [N×J] → [N×D]
Matrix<double> decode(const Model& model, const Array& codes, MatrixView<const float> design,
                      const std::optional<Noise>& noise);

}  // namespace latent::vae
