#pragma once

#include "math/record.hpp"
#include "table/annotations.hpp"

namespace latent {

/// The annotations that a model is conditioned on, such as batches. As in a regression, a number is
/// one term of the design matrix, and a category has a term for each level.
///
/// The design is sparse. Its rows have two columns for each covariate: the number of the row's
/// term, and that term's value. The value is 1 for a level, a standardised number, or 0 if it is
/// missing.
struct Covariates {
    struct Term {
        Index covariate;
        std::string level;     ///< empty for a number
        double mean;           ///< in training; for a level, the share of the rows
        double deviation = 1;  ///< of a number
    };

    /// For all the `columns`. Text, a few whole numbers and the `categorical` ones are categories.
    static Covariates of(const Annotations& columns, const Strings& categorical);

    Index size() const { return std::ssize(names); }
    bool empty() const { return names.empty(); }
    Index sparse_width() const { return 2 * size(); }
    /// Empty for a number.
    Strings levels(Index covariate) const;
    std::string describe() const;

    /// Appends a term for each level in `rows` that it lacks, and returns their names. A category
    /// that is absent from `rows` counts as one new level.
    Strings add_levels(const Annotations& rows, Index count);

    /// The design of some of the `rows`. An unknown level is missing.  → [N × sparse_width]
    Array sparse_design(const Annotations& rows, IndexRange range) const;
    /// One row of it with a column for each term. What is missing, or is a level that was added
    /// after training, also has the training means.
    void expand(std::span<const float> sparse, std::span<float> dense) const;

    /// Refuses a value that is not a level, or not a number, as that covariate needs.
    void require_value(Index covariate, const std::string& value) const;
    /// That many rows with one such value.
    Rows constant(Index covariate, const std::string& value, Index count) const;
    /// For new rows: a level by its share of the training rows, or the mean of a number.
    Rows draw(Index covariate, Index seed, IndexRange rows) const;

    void save(Record& stage) const;
    static Covariates load(const Record& stage);

    Strings names;
    std::vector<Term> terms;
    Index trained_terms = 0;  ///< the first ones; add_levels() made the others
};

/// Those of all the `stages`.
Strings covariate_names(std::span<const Record> stages);

/// A row's term of one covariate, and its value.
struct DesignEntry {
    DesignEntry(std::span<const float> sparse, Index covariate)
        : term(static_cast<Index>(sparse[2 * covariate])), value(sparse[2 * covariate + 1]) {}

    Index term;
    float value;
};

/// About `size` rows of a sparse design, among those with a term from `first_term` on. Every term
/// has a fair number of its rows among them.
std::vector<Index> sample_by_terms(MatrixView<const float> design, Index size,
                                   Index first_term = 0);

}  // namespace latent
