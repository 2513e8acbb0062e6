#pragma once

#include "table/row_source.hpp"
#include "vae/loss/loss.hpp"

namespace latent::vae {

/// How a trained model uses its latent units, measured on up to 8,192 rows.
struct Units {
    double total_kl() const;

    std::vector<double> kl;  ///< the mean for each unit
    Index active = 0;
    double elbo = 0;  ///< the mean per row
};

/// Makes each idle normal unit N(0, 1), unless all are idle, if the `loss` has kept such units near
/// that. Otherwise the decoder is used to other values, and the units are only measured.
///
/// An idle unit's mean is a faint, arbitrary function of the row. A later stage that is blind to
/// scale, as a mixture is, would take it as seriously as the units that matter.
Units retire_idle_units(Model& model, const RowSource& data, const LossOptions& loss);

}  // namespace latent::vae
