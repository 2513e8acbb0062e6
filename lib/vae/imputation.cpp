#include "vae/imputation.hpp"

#include <cmath>

#include "math/eigen.hpp"
#include "parallel/parallel_for.hpp"
#include "preprocess/missing_values.hpp"
#include "preprocess/row_hashes.hpp"

namespace latent::vae {
namespace {

constexpr Index imputation_draws = 128;
constexpr Index reconstruction_draws = 4;
constexpr int refinement_rounds = 10;

/// `rows`, which include the covariates, with their missing values decoded from the `codes`.
Array completed(const Model& model, Matrix<double> rows, const Matrix<float>& codes,
                const std::optional<Noise>& noise = {}) {
    const Index width = model.schema().width();
    const auto design = copy_of<float>(rows.view().column_range(width, rows.columns() - width));
    const Matrix<double> decoded = decode(model, Array::of(codes.view()), design, noise);
    const LibrarySize& library_size = model.preprocessing.scaling.library_size;
    for (Index i = 0; i < rows.rows(); ++i) {
        const auto row = rows.row(i).first(width);
        const double size = model.is_of_counts() ? library_size.size_factor(row) : 1;
        for (Index j = 0; j < width; ++j) {
            if (std::isnan(row[j])) row[j] = size * decoded(i, j);
        }
    }
    return Array::of(rows.view());
}

/// Copies of the row `values`, with missing values drawn from the posterior of row `i` of
/// `encoded`.
Array drawn_completions(const Model& model, std::span<const double> values, const Encoded& encoded,
                        Index i, Index count) {
    std::vector<float> hashed(values.begin(), values.end());
    const auto seed = static_cast<Index>(row_hash(hashed));
    Matrix<float> codes(count, encoded.mean.columns());
    as_eigen(codes).rowwise() = as_eigen(encoded.mean).row(i);
    Random random(seed, "missing codes");
    for (Index m = 0; m < count; ++m) {
        for (const Index j : model.posterior.normal_units())
            codes(m, j) +=
                std::exp(encoded.log_variance(i, j) / 2) * static_cast<float>(random.normal());
    }
    Matrix<double> copies(count, std::ssize(values));
    as_eigen(copies).rowwise() = as_eigen(values);
    return completed(model, std::move(copies), codes, Noise{seed, "missing values", 0});
}

/// The numbers of some rows of a block.
struct IncompleteRows {
    IncompleteRows(const Model& model, const Array& rows) {
        rows.visit_numbers([&](auto values) {
            for (Index i = 0; i < values.rows; ++i) {
                const auto row = values.row(i).first(model.schema().width());
                if (is_empty_row(row, model.is_of_counts())) empty.push_back(i);
                if (std::ranges::any_of(row, [](auto x) { return std::isnan(x); }))
                    incomplete.push_back(i);
            }
        });
    }

    std::vector<Index> incomplete;
    std::vector<Index> empty;
};

/// An encoder that has no flags for missing values takes them for average ones. So they are decoded
/// and the row is encoded again, several times (after Rezende and others, 2014).
void refine(const Model& model, const Matrix<double>& rows, std::span<const Index> incomplete,
            Encoded& encoded) {
    const Matrix<double> own = take(rows, incomplete);
    Encoded refined{take(encoded.mean, incomplete), take(encoded.log_variance, incomplete), {}};
    for (int round = 0; round < refinement_rounds; ++round)
        refined = encode(model, completed(model, own, refined.mean), false);
    for (Index at = 0; const Index i : incomplete) {
        as_eigen(encoded.mean).row(i) = as_eigen(refined.mean).row(at);
        as_eigen(encoded.log_variance).row(i) = as_eigen(refined.log_variance).row(at++);
    }
}

double commonest_level(const Matrix<double>& draws, Index column, Index levels) {
    std::vector<Index> votes(levels);
    for (Index m = 0; m < draws.rows(); ++m) ++votes[static_cast<Index>(draws(m, column))];
    return static_cast<double>(std::ranges::max_element(votes) - votes.begin());
}

}  // namespace

Encoded encode_incomplete(const Model& model, const Array& rows) {
    Encoded encoded = encode(model, rows, true);
    const IncompleteRows which(model, rows);
    // The inputs and the anomaly score of counts allow for missing ones as they are.
    if (!which.incomplete.empty() && encoded.depth_adjusted.empty()) {
        const Matrix<double> values = rows.to_matrix();
        if (!model.preprocessing.flags_missing) refine(model, values, which.incomplete, encoded);
        parallel_for(std::ssize(which.incomplete), [&](Index at) {
            const Index i = which.incomplete[at];
            const Array draws =
                drawn_completions(model, values.row(i), encoded, i, reconstruction_draws);
            const auto complete = encode(model, draws, true).reconstruction;
            encoded.reconstruction[i] = as_eigen(complete).mean();
        });
    }
    encoded.empty_rows = which.empty;
    for (const Index i : which.empty) {
        std::ranges::fill(encoded.mean.row(i), 0);
        std::ranges::fill(encoded.log_variance.row(i), 0);
    }
    return encoded;
}

Matrix<double> imputed(const Model& model, const Array& rows, const Encoded& encoded) {
    const Schema& schema = model.schema();
    const Matrix<double> given = rows.to_matrix();
    const auto incomplete = IncompleteRows(model, rows).incomplete;
    // A transform or an atom makes the decoder's expected row another than the mean of its draws.
    const bool drawn = !model.preprocessing.encoding.is_identity();
    Matrix<double> result = drawn ? given : completed(model, given, encoded.mean).to_matrix();
    parallel_for(std::ssize(incomplete), [&](Index at) {
        const Index i = incomplete[at];
        Matrix<double> draws;
        if (drawn)
            draws =
                drawn_completions(model, given.row(i), encoded, i, imputation_draws).to_matrix();
        for (Index j = 0; j < schema.width(); ++j) {
            if (!std::isnan(given(i, j))) continue;
            if (drawn)
                result(i, j) = schema.is_categorical(j)
                                   ? commonest_level(draws, j, schema.level_count(j))
                                   : as_eigen(draws).col(j).mean();
            if (!model.support.empty()) result(i, j) = model.support[j].imputed(result(i, j));
        }
    });
    return copy_of<double>(result.view().column_range(0, schema.width()));
}

}  // namespace latent::vae
