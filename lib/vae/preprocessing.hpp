#pragma once

#include "preprocess/covariates/batch_correction.hpp"
#include "preprocess/encoding/encoding.hpp"
#include "preprocess/scaling.hpp"

namespace latent::vae {

/// From rows to the encoder's inputs. A row has the columns of the schema, and then the sparse
/// design of the covariates. The steps are:
///  1. the features: scaled columns, and indicators for the categorical ones; 0 if missing;
///  2. if there are `axes`, their principal components;
///  3. if there are covariates, the batch correction;
///  4. with `flags_missing`, for each column a further input that is 1 if its value is missing.
struct Preprocessing {
    Index row_width() const { return schema.width() + covariates.sparse_width(); }
    Index feature_width() const;
    /// The number of inputs that describe a row's values: all but those of step 4.
    Index value_width() const { return axes.rows() > 0 ? axes.rows() : feature_width(); }
    Index width() const { return value_width() + (flags_missing ? schema.width() : 0); }

    /// For `out.rows` rows of `block`, from row `first` on. Without `corrected`, it skips step 3.
    void apply(const Array& block, Index first, MatrixView<float> out, bool corrected = true) const;
    /// The covariates' part of some rows.
    Matrix<float> sparse_design(const Array& block, IndexRange rows) const;

    /// Fits steps 2 and 3 to a `sample` of the rows.
    void fit_components(const Array& sample);
    /// Extends step 3 to levels that were added to the covariates, of which `sample` has rows.
    void extend_correction(const Array& sample);

    void save(Record& record) const;
    static Preprocessing load(const Record& record);

    Schema schema;
    Scaling scaling;
    Encoding encoding{};  ///< for the decoder's targets; without columns if they are the table's
    Covariates covariates{};
    bool flags_missing = false;
    Matrix<float> axes{};  ///< [components × features], scaled to give a mean variance of 1
    BatchCorrection correction{};
};

}  // namespace latent::vae
