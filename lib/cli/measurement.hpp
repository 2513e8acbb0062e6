#pragma once

#include <map>
#include <set>

#include "cli/runtime/context.hpp"
#include "report/decomposition.hpp"

/// From the inputs of elbo-decompose to the terms of their ELBO.
namespace latent::cli {

struct MeasureOptions {
    elbo::Options elbo;
    std::string groups;
    bool per_dimension = false;
};

/// What a likelihood is of. Two models are compared row by row only if this is the same.
struct Observed {
    bool operator==(const Observed&) const = default;

    std::vector<Index> rows;
    std::set<std::string> columns;
    bool binarized = false;
    std::map<ColumnType, Index> targets{};  ///< how many have a likelihood of each type
};

struct Measurement {
    Decomposition terms;
    Strings history;
    Observed observed{};
};

/// The terms that need only the posteriors, which `input` holds.
Measurement measure_embedding(store::Document& input, const MeasureOptions& options,
                              const Context& context, Progress& progress);

/// All terms, of the model in `source` on the rows of `input`.
Measurement measure_rows(const store::Document& source, store::Document input,
                         const MeasureOptions& options, const Context& context, Progress& progress);

}  // namespace latent::cli
