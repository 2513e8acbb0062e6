#pragma once

#include "preprocess/encoding/encoding.hpp"
#include "vae/likelihood/likelihood.hpp"

namespace latent::vae {

/// Where a Gaussian's variance comes from: a parameter for each column, or the decoder.
enum class Variance { column, row };
inline Strings names(Variance /*tag*/) {
    return {"column", "row"};
}

/// A kind of likelihood: all that the library and the manual know of it.
struct Family {
    struct Options {
        Variance variance = Variance::column;
        /// For every continuous column. If empty, each skewed column gets its own.
        std::optional<Transform> transform = Transform();
    };
    struct Design {
        Likelihoods likelihoods;
        Scaling input_scaling;  ///< the encoder's
        Encoding encoding{};    ///< without columns if the likelihoods take the table's own
    };

    const char* name;
    const char* description;            ///< for the manual
    bool is_gaussian = false;           ///< whether it takes its Options, and categorical columns
    const char* default_for = nullptr;  ///< the tables that `suits` accepts, in a few words
    const char* advice = "";            ///< ends the message that reports that choice
    /// What the values are, for that message; empty if they do not suit it.
    std::string (*suits)(const Table& table, const Summary& summary) = nullptr;

    Design (*design)(const Table& table, const Summary& summary, const Options& options);
    /// That of the `width` targets that are not categorical.
    std::shared_ptr<Likelihood> (*load)(const Record& record, Index width);
};

extern const Family bernoulli_family;
extern const Family gaussian_family;
extern const Family mixed_family;
extern const Family negative_binomial_family;

/// All of them. By default a table gets the first that suits it, and the last suits any.
std::span<const Family* const> families();

/// A family as options and files give it: a position among the sorted names.
enum class FamilyName {};
Strings names(FamilyName tag);
const Family& family_named(FamilyName name);

/// A Gaussian whose columns have these variances, in scaled units, and keep them in training.
std::shared_ptr<Likelihood> fixed_variance_gaussian(const Scaling& scaling,
                                                    const std::vector<double>& variances);

/// Standardised columns. Pixels, and values that are all 0 or 1, share one scale.
Scaling standard_scaling(const Table& table, const Summary& summary);

/// Log-normalised counts. They share one scale, or the rarest columns, which are mostly noise,
/// would weigh as much as the others.
Scaling logarithmic_scaling(const Table& table, const LibrarySize& library_size);

}  // namespace latent::vae
