#pragma once

#include "base/progress.hpp"
#include "gmm/mixture.hpp"
#include "store/document.hpp"

/// What a picture of rows shows.
namespace latent::plot {

/// `input` with the model's stages, and with their results for its rows.
store::Document with_results(store::Document input, const store::Document& model,
                             Progress& progress);

/// Some columns of numbers, and the document's mixture if it is over all of them.
struct Space {
    /// The embedding, or else the data.
    static Space of(const store::Document& document);
    /// These columns, which may also be entries of /rows.
    static Space of(const store::Document& document, const Strings& columns);

    Table table;
    std::optional<gmm::Mixture> mixture{};
};

/// An entry of /rows, or a column of the embedding or the data. `option` is for the message.
Annotation find_column(const store::Document& document, const std::string& name,
                       std::string_view option);

/// The column `by`, unless that is "none". If it is empty: the results, or else the labels, or else
/// the first text that makes a few groups.
std::optional<Annotation> find_grouping(const store::Document& document, const std::string& by);

}  // namespace latent::plot
